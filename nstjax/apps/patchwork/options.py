"""The options of the methods that copy patches."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from nstjax.methods.base import Controls
from nstjax.methods.gatys.options import ENCODER
from nstjax.options import PictureOption


class QuiltingOptions(Controls):
    block: int | None = Field(
        default=None, ge=4, le=512, description="side of the first blocks; else to suit the style"
    )
    passes: int = Field(
        default=3, ge=1, le=6, description="of a transfer, each with blocks a third smaller"
    )
    fidelity: float = Field(
        default=0.5, ge=0, le=1, description="how much the content counts against the seams"
    )
    tolerance: float = Field(
        default=0.1, ge=0, le=10, description="how much worse than the best a block may fit"
    )


class AnalogiesOptions(Controls):
    source: PictureOption = Field(
        default=None, description="what STYLE was made from; else a smoothed STYLE"
    )
    channels: Literal["luminance", "color"] = Field(
        default="luminance", description="what is compared and copied"
    )
    coherence: float = Field(
        default=2.0, ge=0, le=25, description="preference for copying whole pieces"
    )
    fidelity: float = Field(
        default=0.7, ge=0.01, le=0.99, description="how much the content counts against the texture"
    )
    variety: float = Field(
        default=1.0, ge=0, le=100, description="penalty on using a patch again and again"
    )


class TextEffectsOptions(Controls):
    source: PictureOption = Field(default=None, description="the plain glyph that STYLE decorates")
    distance_weight: float = Field(
        default=1.0, ge=0, le=100, description="of a patch's distance from the strokes' skeleton"
    )
    variety: float = Field(
        default=1.0, ge=0, le=100, description="penalty on using a patch again and again"
    )


class DeepAnalogyOptions(Controls):
    fidelity: float = Field(
        default=0.8, ge=0, le=1, description="how much of the content's structure is kept"
    )
    tone: float = Field(
        default=0.2, ge=0, le=10, description="how much light is matched to light, and dark to dark"
    )
    photo: bool = Field(default=False, description="take only colour and light from the match")
    encoder: Literal["vgg16", "vgg19"] | Path = ENCODER
