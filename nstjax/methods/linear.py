"""The linear transform (Li, Liu, Kautz and Yang, 2019), learnt inside a fixed autoencoder."""

import dataclasses

from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.anystyle.backbone import with_backbone
from nstjax.methods.feedforward.lesson import GENERATOR, Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.linear import LinearNet
from nstjax.train.plan import Plan


class LinearDesign(shared.BackboneDesign):
    level: int = Field(default=4, ge=3, le=4, description="of VGG, where the transform acts")
    matrix_side: int = Field(default=32, ge=1, le=64, description="channels that the matrices mix")

    def network(self, styles: int) -> Generator:
        return LinearNet(self.shape, self.level, self.matrix_side)


class LinearOptions(shared.RestoringOptions, LinearDesign):
    train_decoder: bool = Field(default=False, description="along with the transform")
    decoder_steps: int = Field(
        default=160_000, ge=1, le=10**8, description="to make a fixed one, if the backbone has none"
    )


def plan(lesson: Lesson) -> Plan:
    lesson, has_decoder = with_backbone(lesson)
    options = lesson.options
    if options.train_decoder:
        return lessons.pair_plan(lesson)
    if not has_decoder:
        restoring = lessons.restoring_plan(lesson, [options.level])
        trained = lesson.train_first("decoder", restoring, options.decoder_steps)[GENERATOR]
        params = lesson.start["params"] | {"decoder": trained["decoder"]}
        lesson = dataclasses.replace(lesson, start=lesson.start | {"params": params})
    return lessons.pair_plan(lesson, frozen=lambda path: path[0] in ("encoder", "decoder"))


TRAINABLE = Trainable(
    LinearDesign,
    {
        "paper": LinearOptions.of(
            shared.PAPER,
            smallest_crop=1.0,
            style_loss="gram",
            style_loss_weight=1.0,
            relative=True,
            steps=100_000,
            style_crop=1.0,
            decay="inverse",
            decay_steps=100_000,
        ),
        "compact": LinearOptions.of(
            shared.PAIRED, shared.NARROW, level=3, matrix_side=20, train_decoder=True
        ),
        "tiny": LinearOptions.of(shared.TINY_BACKBONE, level=3, matrix_side=4, train_decoder=True),
    },
    plan,
)
