"""The architecture, the recipe and the presets. A to F are the rows of the paper's first table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import jax
import jax.numpy as jnp
import pydantic
from pydantic import Field

from nstjax.errors import InputError
from nstjax.methods.architecture import Architecture
from nstjax.methods.stylegan.schedule import steps_for
from nstjax.modules import untuned
from nstjax.modules.stylegan import Shape, StyleGenerator
from nstjax.modules.stylegan.generator import random_noise
from nstjax.options import Options, Weight, flag
from nstjax.train.options import TrainOptions

MOST_SAMPLES = 10**7


class GanDesign(Architecture):
    size: int = Field(default=32, ge=8, le=1024, description="side of the pictures: a power of 2")
    width: int = Field(
        default=32, ge=1, le=2048, description="channels at 32 px; halved as the side doubles"
    )
    widest: int = Field(default=224, ge=1, le=2048, description="most channels of any layer")
    latent: int = Field(default=128, ge=2, le=4096, description="length of z and of w")
    mapping_layers: int = Field(default=4, ge=0, le=64, description="between z and w")
    grey: bool = Field(default=False, description="one channel, for pictures without colour")
    blur: bool = Field(default=True, description="smooth where the size changes")
    adain: bool = Field(default=True, description="w sets each layer's style; else pixel norm")
    constant: bool = Field(default=True, description="start from a learnt constant, not from w")
    noise: bool = Field(default=True, description="add noise at every layer")

    @pydantic.model_validator(mode="after")
    def _can_be_built(self) -> "GanDesign":
        _check_power_of_two(self, "size")
        if self.constant and not self.adain:
            raise ValueError("--no-adain: needs --no-constant, or w would reach no layer")
        return self

    @property
    def shape(self) -> Shape:
        return Shape(self.size, self.width, self.widest, 1 if self.grey else 3, self.blur)

    def network(self, remat: bool = False) -> StyleGenerator:
        switches = self.adain, self.constant, self.noise, remat
        return StyleGenerator(self.shape, self.latent, self.mapping_layers, *switches)

    def variables(self, key: Any, styles: int) -> Any:
        """Beside the weights: the fixed noise, the mean w, and log2 of the size grown so far."""
        network, (for_weights, for_noise) = self.network(), jax.random.split(key)
        noise = random_noise(for_noise, network.layers)
        with untuned():
            params = network.init(for_weights, jnp.zeros((1, self.latent)), noise)["params"]
        return {
            "params": params,
            "noise": {f"layer{index}": one for index, one in enumerate(noise)},
            "state": {"mean_w": network.mean_w(params), "level": jnp.log2(self.size).round()},
        }

    def blank_code(self, styles: int) -> Any:
        """The names are of attributes, and the codes their directions in W."""
        return jnp.zeros(self.latent)

    def model_type(self) -> type[Any]:
        from nstjax.methods.stylegan.model import GanModel

        return GanModel

    def check_styles(self, names: Sequence[str], method: str) -> None:
        if names:
            raise InputError(f"--style: {method} takes none; its pictures are the --content")


class ExtractorOptions(Options):
    extractor: Literal["inception", "pixels"] | Path = Field(
        default="inception",
        union_mode="left_to_right",
        description="of FID's features: inception, a file of its weights, or pixels",
    )
    extractor_size: int = Field(
        default=299, ge=75, le=1024, description="side at which Inception sees the pictures"
    )


class GanOptions(GanDesign, ExtractorOptions, TrainOptions):
    """The defaults are the `compact` recipe, where `COMPACT` does not say otherwise."""

    # The best checkpoint is judged against the held-out pictures, so they may not change.
    RESUMABLE: ClassVar = TrainOptions.RESUMABLE - {"held_out"}

    held_out: Path | None = Field(default=None, description="real pictures for FID; else --content")
    loss: Literal["logistic", "wgan-gp"] = Field(
        default="logistic", description="non-saturating with R1, or Wasserstein with its penalty"
    )
    penalty: Weight = Field(default=0.5, description="R1's gamma, or WGAN-GP's lambda")
    penalty_every: int = Field(default=16, ge=1, le=1000, description="steps between R1's passes")
    mixing: float = Field(default=0.9, ge=0, le=1, description="share of fakes made from two z")
    flip: bool = Field(default=False, description="mirror half of the real pictures")
    half_life: int = Field(
        default=20_000, ge=1, le=10**9, description="of the generator's average, in pictures"
    )
    average: float = Field(
        default=0.05, ge=0, le=0.5, description="longest half-life, as a share of the run so far"
    )

    grow: bool = Field(default=False, description="start small, and fade each larger size in")
    first_size: int = Field(default=8, ge=4, le=1024, description="where growing starts")
    period: int = Field(
        default=20_000, ge=1, le=10**9, description="pictures in each fade, and between two"
    )
    double_below: int = Field(
        default=4, ge=4, le=1024, description="each halving of the side below this doubles --batch"
    )
    rate_boost: float = Field(
        default=1.0, ge=1, le=3, description="most that sizes from 128 px up multiply the rate by"
    )

    augment: bool = Field(default=True, description="as much as keeps the critic from overfitting")
    augment_target: float = Field(
        default=0.6, gt=-1, lt=1, description="mean sign of the real pictures' scores to aim at"
    )
    augment_period: int = Field(
        default=100_000, ge=1, le=10**9, description="fewest pictures from no augmenting to all"
    )

    score_samples: int = Field(
        default=2000, ge=2, le=MOST_SAMPLES, description="in each checkpoint's FID"
    )

    @pydantic.model_validator(mode="after")
    def _can_be_trained(self) -> "GanOptions":
        _check_power_of_two(self, "first_size")
        _check_power_of_two(self, "double_below")
        return self


def _check_power_of_two(options: Options, name: str) -> None:
    if (value := getattr(options, name)).bit_count() != 1:
        raise ValueError(f"{flag(name)}: should be a power of 2, not {value}")


COMPACT: dict[str, Any] = {
    "steps": 30_000,
    "batch": 16,
    "learning_rate": 5e-3,
    "momentum": 0,
    "log_every": 100,
    "save_every": 2500,
    "extractor_size": 107,
}

TINY: dict[str, Any] = COMPACT | {
    "size": 16,
    "width": 4,
    "widest": 16,
    "latent": 16,
    "mapping_layers": 2,
    "steps": 20,
    "batch": 8,
    "log_every": 1,
    "save_every": 10,
    "period": 32,
    "penalty_every": 1,
    "augment": False,
    "extractor": "pixels",
    "score_samples": 64,
}

_PAPER: dict[str, Any] = {
    "size": 1024,
    "width": 512,
    "widest": 512,
    "latent": 512,
    "mapping_layers": 8,
    "batch": 32,
    "learning_rate": 1e-3,
    "momentum": 0,
    "penalty": 10,
    "flip": True,
    "half_life": 10_000,
    "average": 0,
    "grow": True,
    "period": 600_000,
    "double_below": 64,
    "rate_boost": 3,
    "augment": False,
    "augment_period": 500_000,
    "score_samples": 50_000,
    "log_every": 100,
    "save_every": 10_000,
}


def _published(pictures: int, *changes: dict[str, Any]) -> GanOptions:
    options = GanOptions.of(_PAPER, *changes)
    return options.changed({"steps": steps_for(options, pictures)})


_F = {"penalty_every": 1}
_E = _F | {"mixing": 0}
_D = _E | {"noise": False}
_C = _D | {"constant": False}
_B = _C | {"adain": False, "mapping_layers": 0}
_A = _B | {"blur": False, "loss": "wgan-gp", "first_size": 4}

PRESETS = {
    "paper": _published(25_000_000),
    "compact": GanOptions.of(COMPACT),
    "tiny": GanOptions.of(TINY),
    "A": _published(12_000_000, _A),
    **{
        name: _published(25_000_000, changes)
        for name, changes in zip("BCDEF", (_B, _C, _D, _E, _F), strict=True)
    },
}
