"""Style Swap (Chen and Schmidt, 2016): an inverse network learns to decode swapped features too."""

from typing import Literal

from jax import Array
from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.lesson import Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.swap import StyleSwapNet, exemplar_code
from nstjax.train.plan import Plan


class StyleSwapDesign(shared.BackboneDesign):
    patch: shared.Patch = Field(default=3, description="side of the patches, in cells; odd")
    patch_stride: int = shared.PATCH_STRIDE
    padding: Literal["zeros", "reflect"] = Field(default="zeros", description="of the decoder")
    batch_norm: bool = Field(default=True, description="after the decoder's hidden layers")

    def network(self, styles: int) -> Generator:
        return StyleSwapNet(
            self.shape, 3, self.patch, self.patch_stride, self.padding, self.batch_norm
        )


class StyleSwapOptions(shared.RestoringOptions, StyleSwapDesign):
    pass


def plan(lesson: Lesson) -> Plan:
    def swapped(photos: Array, paintings: Array) -> Array:
        return lesson.network.apply({}, photos, exemplar_code(paintings), method="swapped")  # type: ignore[return-value]

    return lessons.restoring_plan(lessons.started(lesson), [3], more=swapped)


TRAINABLE = Trainable(
    StyleSwapDesign,
    {
        "paper": StyleSwapOptions.of(
            shared.PAPER,
            batch=2,
            learning_rate=1e-3,
            tv_weight=0.2,
            steps=80_000,
            decay="inverse",
            decay_steps=10_000,
            pixel_weight=0,
        ),
        "compact": StyleSwapOptions.of(
            shared.RESTORING,
            shared.NARROW,
            size=64,
            style_size=64,
            steps=1000,
            patch_stride=2,
            padding="reflect",
            batch_norm=False,
        ),
        "tiny": StyleSwapOptions.of(shared.TINY_BACKBONE),
    },
    plan,
)
