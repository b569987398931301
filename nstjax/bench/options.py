"""The options of `compare`, which are also those of a sweep's scoring. Free of JAX."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import pydantic
from pydantic import Field

from nstjax.files.model import RUN_MODEL
from nstjax.methods import METHODS, find_method
from nstjax.options import Options, parse_seeds, seeds_as_text

Metric = Literal["resnet", "vgg", "ssim", "lpips", "sifid", "artfid", "noise", "warping"]
Ranking = Literal[
    "overall_resnet",
    "overall_vgg",
    "content_resnet",
    "content_vgg",
    "style_resnet",
    "style_vgg",
    "ssim",
    "lpips",
    "sifid",
    "seconds",
]


def _weights(name: str) -> Any:
    return Field(default=name, union_mode="left_to_right", description=f"{name}, or a file")


class CompareOptions(Options):
    size: int = Field(default=512, ge=32, le=4096, description="longer side of every picture")
    square: bool = Field(default=True, description="use each picture's central square")
    photos: int | None = Field(default=None, ge=1, description="an even sample of so many")
    styles: int | None = Field(default=None, ge=1, description="the same, of the styles")
    common: bool = Field(default=False, description="only the pairs that every entry can paint")
    seeds: str = Field(default="0", description="each paints every pair, such as 0-2")
    metrics: tuple[Metric, ...] = Field(
        default=(), description="resnet, vgg, ssim, lpips, sifid, artfid, noise, warping; else all"
    )
    rank_by: Ranking | None = Field(default=None, description="a score; else the first overall one")
    video: Path | None = Field(default=None, description="a clip for the warping error; else a pan")
    encoder: Literal["vgg16", "vgg19"] | Path = _weights("vgg16")
    resnet: Literal["resnet50"] | Path = _weights("resnet50")
    extractor: Literal["inception"] | Path = _weights("inception")
    lpips: Literal["equal"] | Path | None = Field(
        default=None,
        union_mode="left_to_right",
        description="a file of LPIPS heads, or equal; else those of the lpips package",
    )

    _as_text = pydantic.field_validator("seeds", mode="before")(seeds_as_text)

    @property
    def seed_list(self) -> list[int]:
        return list(dict.fromkeys(parse_seeds(self.seeds)))

    @pydantic.model_validator(mode="after")
    def _make_sense(self) -> "CompareOptions":
        parse_seeds(self.seeds)
        needed = (self.rank_by or "seconds").rpartition("_")[2]
        if self.metrics and needed not in (*self.metrics, "seconds"):
            raise ValueError(f"--rank-by {self.rank_by}: needs {needed} among --metrics")
        return self


def is_generator(given: Any, has_style: bool) -> bool:
    """Whether `evaluate` is to measure a generator, and not an entry that paints."""
    if given is None:
        return not has_style
    if not isinstance(given, str | Path):
        return not isinstance(given, Mapping)
    if isinstance(given, str) and given in METHODS:
        return not METHODS[given].presets
    is_model = Path(given).is_file() or Path(given, RUN_MODEL).is_file()
    return not (find_method(None, given).painter if is_model else has_style)
