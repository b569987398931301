"""Avatar-Net (Sheng and others, 2018): its decoder restores each picture as its own style."""

from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.lesson import Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.swap import AvatarNet
from nstjax.train.plan import Plan


class AvatarDesign(shared.BackboneDesign):
    patch: shared.Patch = Field(default=5, description="side of the patches, in cells; odd")
    patch_stride: int = shared.PATCH_STRIDE
    alpha: float = Field(default=0.8, ge=0, le=1, description="share of the swapped features")
    ridge: float = shared.RIDGE

    def network(self, styles: int) -> Generator:
        return AvatarNet(self.shape, 4, self.patch, self.patch_stride, self.alpha, self.ridge)

    @property
    def needs_style(self) -> bool:
        return False


class AvatarOptions(shared.RestoringOptions, AvatarDesign):
    pass


def plan(lesson: Lesson) -> Plan:
    return lessons.restoring_plan(lessons.started(lesson), [4], compared=(1, 2, 3, 4))


TRAINABLE = Trainable(
    AvatarDesign,
    {
        "paper": AvatarOptions.of(shared.PAPER, tv_weight=1.0, steps=120_000, pixel_weight=10),
        "compact": AvatarOptions.of(
            shared.RESTORING,
            shared.NARROW,
            size=64,
            style_size=64,
            steps=1500,
            patch=3,
            alpha=0.6,
            ridge=0.02,
        ),
        "tiny": AvatarOptions.of(shared.TINY_BACKBONE, patch=3, ridge=0.02),
    },
    plan,
)
