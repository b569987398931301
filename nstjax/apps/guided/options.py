"""The options of the methods that steer Gatys's optimisation."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from nstjax.apps.options import Labelled, Share, StyleLabelled
from nstjax.methods.base import Controls
from nstjax.methods.gatys.options import ENCODER, GatysOptions
from nstjax.options import Weight

Eyes = tuple[Share, Share, Share, Share]


class SemanticOptions(Labelled, GatysOptions):
    pass


class DoodleOptions(StyleLabelled, GatysOptions):
    start: Literal["analogy", "recolored", "noise"] = Field(  # type: ignore[assignment]
        default="analogy", description="the first image: patches of the style, or its colours"
    )


class PortraitOptions(GatysOptions):
    eyes: Eyes | None = Field(
        default=None, description="x and y of the left eye, then the right, from 0 to 1; else found"
    )
    style_eyes: Eyes | None = Field(default=None, description="the same in STYLE")
    gains: tuple[Weight, Weight] = Field(default=(0.7, 5), description="least and most of a gain")

    @model_validator(mode="after")
    def _eyes_are_pairs(self) -> "PortraitOptions":
        if (self.eyes is None) != (self.style_eyes is None):
            raise ValueError("--eyes and --style-eyes: give both, or neither")
        if any(eyes and eyes[2] - eyes[0] < 0.01 for eyes in (self.eyes, self.style_eyes)):
            raise ValueError("--eyes and --style-eyes: the eye on the picture's left comes first")
        if self.gains[0] > self.gains[1]:
            raise ValueError("--gains: the least comes first")
        return self


class AttributeOptions(Controls):
    steps: int = Field(default=40, ge=1, le=10**6, description="evaluations of the loss")
    neighbors: int = Field(
        default=100, ge=1, le=1000, description="of each folder's pictures, the most like CONTENT"
    )
    view_size: int = Field(
        default=200, ge=48, le=2048, description="longer side at which the change is made"
    )
    layers: tuple[str, ...] = Field(
        default=("relu3_1", "relu4_1", "relu5_1"), min_length=1, description="of VGG, to move in"
    )
    tv_weight: Weight = Field(default=10.0, description="of the total variation, which smooths")
    encoder: Literal["vgg16", "vgg19"] | Path = ENCODER
