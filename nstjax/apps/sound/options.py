"""The options of `audio`, and its presets."""

from typing import Literal

from pydantic import Field

from nstjax.options import Options, Weight


class AudioOptions(Options):
    steps: int = Field(default=60, ge=1, le=10**6, description="evaluations of the loss")
    strength: float = Field(
        default=1.0, ge=0, le=100, description="how much style; 0 is the original"
    )
    content_weight: Weight = Field(default=0.3, description="0 synthesises a texture")
    seconds: float | None = Field(
        default=None, ge=0.1, le=600, description="of the result; else the content's length"
    )
    start: Literal["mosaic", "noise"] = Field(
        default="mosaic", description="the first sound: grains of the style, or faint noise"
    )
    filters: int = Field(default=1024, ge=1, le=8192, description="of the random convolution")
    rate: int = Field(default=22_050, ge=8000, le=48_000, description="samples a second")
    rounds: int = Field(default=60, ge=1, le=10_000, description="of the search for phases")
    seed: int = Field(default=0, ge=0, lt=2**32, description="of the filters and the noise")


PRESETS = {
    "default": AudioOptions(),
    "texture": AudioOptions(content_weight=0),
    "paper": AudioOptions(steps=300, start="noise", content_weight=0.05, filters=4096, rounds=500),
}
