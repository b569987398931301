"""WCT (Li and others, 2017): only the decoders train, and only to restore pictures."""

import pydantic
from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.lesson import Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.wct import WctNet
from nstjax.train.plan import Plan


class WctDesign(shared.BackboneDesign):
    decoders: shared.Levels = Field(default=(5, 4, 3, 2, 1), description="levels that have one")
    levels: shared.Levels | None = Field(default=None, description="to paint with; else all")
    alpha: float = Field(default=0.6, ge=0, le=1, description="share of each transform")
    ridge: float = shared.RIDGE
    detail: float = Field(
        default=0.0, ge=0, le=1, description="share of each decoder's own error that is put back"
    )

    @pydantic.model_validator(mode="after")
    def _levels_have_decoders(self) -> "WctDesign":
        if not set(self.levels or ()) <= set(self.decoders):
            raise ValueError(f"--levels: this model has {' '.join(map(str, self.decoders))}")
        return self

    def network(self, styles: int) -> Generator:
        held = tuple(sorted(set(self.decoders), reverse=True))
        levels = tuple(sorted(set(self.levels or held), reverse=True))
        return WctNet(self.shape, held[0], held, levels, self.alpha, self.ridge, self.detail)

    @property
    def needs_style(self) -> bool:
        return False


class WctOptions(shared.RestoringOptions, WctDesign):
    pass


def plan(lesson: Lesson) -> Plan:
    return lessons.restoring_plan(lessons.started(lesson), lesson.network.held)


TRAINABLE = Trainable(
    WctDesign,
    {
        "paper": WctOptions.of(shared.PAPER, steps=160_000),
        "compact": WctOptions.of(
            shared.RESTORING,
            shared.NARROW,
            size=64,
            style_size=64,
            steps=1500,
            backbone="distilled",
            ridge=0.02,
            detail=0.5,
        ),
        "tiny": WctOptions.of(shared.TINY_BACKBONE, decoders=(2, 1), ridge=0.02),
    },
    plan,
)
