"""The options of `generate`, `project`, `evaluate` and `directions`."""

from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import pydantic
from pydantic import Field

from nstjax.methods.stylegan.options import MOST_SAMPLES, ExtractorOptions
from nstjax.options import Options, Weight, parse_seeds, seeds_as_text

Metric = Literal["fid", "kid", "path-length", "separability"]
_SEED: Any = Field(default=0, ge=0, lt=2**32, description="of everything random")


class GenerateOptions(Options):
    seeds: str | None = Field(default=None, description="such as 0-7,12 (default: 0-7)")
    truncation: float = Field(
        default=1.0, ge=-10, le=10, description="0 is the mean picture; 1 the full variety"
    )
    truncation_layers: int | None = Field(
        default=None, ge=0, description="how many layers are truncated; else all"
    )
    noise: Literal["fixed", "random", "none"] = Field(
        default="fixed", description="the model's own, each seed's own, or none"
    )
    edit: str | None = Field(default=None, description="an attribute to move along")
    amount: float = Field(default=2.0, ge=-100, le=100, description="of --edit, in deviations")
    figure: Literal["grid", "mixing", "truncation", "noise", "variation", "edit"] | None = Field(
        default=None, description="one picture of all seeds"
    )
    mix_seeds: str | None = Field(
        default=None, description="the mixing figure's columns; else the later half of the seeds"
    )
    space: Literal["w", "z"] = Field(default="w", description="in which a video travels")
    frames: int = Field(default=30, ge=1, le=10_000, description="from one seed to the next")
    fps: Fraction = Field(default=Fraction(30), ge=0.01, le=1000, description="of a video")

    _as_text = pydantic.field_validator("seeds", "mix_seeds", mode="before")(seeds_as_text)

    @pydantic.model_validator(mode="after")
    def _make_sense(self) -> "GenerateOptions":
        for name in ("seeds", "mix_seeds"):
            if (text := getattr(self, name)) is not None:
                parse_seeds(text, name)
        if self.figure == "edit" and not self.edit:
            raise ValueError("--figure edit: needs --edit, the attribute to move along")
        if self.mix_seeds and self.figure != "mixing":
            raise ValueError("--mix-seeds: is for --figure mixing")
        return self


class LpipsOptions(Options):
    lpips: Literal["equal"] | Path | None = Field(
        default=None,
        union_mode="left_to_right",
        description="a file of LPIPS heads, or equal; else those of the lpips package",
    )
    encoder: Literal["vgg16"] | Path = Field(
        default="vgg16", union_mode="left_to_right", description="vgg16, or a file of its weights"
    )


class ProjectOptions(LpipsOptions):
    steps: int = Field(default=1000, ge=1, le=10**6, description="for each picture")
    space: Literal["w", "w+"] = Field(
        default="w", description="w+ has a w for each layer: it fits better, and edits worse"
    )
    fit_noise: bool = Field(default=True, description="find the noise too")
    pixel_weight: Weight = Field(default=10.0, description="of the squared error, beside LPIPS")
    seed: int = _SEED


class AttributeOptions(Options):
    samples: int | None = Field(
        default=None, ge=2, le=MOST_SAMPLES, description="pictures or pairs to draw"
    )
    classifier_steps: int = Field(
        default=2000, ge=1, le=10**8, description="of training the classifier of attributes"
    )
    seed: int = _SEED


class EvaluateOptions(AttributeOptions, LpipsOptions, ExtractorOptions):
    metrics: tuple[Metric, ...] = Field(
        default=(), description="fid, kid, path-length, separability; else all that have inputs"
    )
    mixed: int = Field(default=1, ge=1, le=4, description="latents in each picture of FID and KID")
    face_crop: bool = Field(
        default=False, description="path length sees the paper's crop of a face"
    )
