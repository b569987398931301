"""The options of every training run."""

from pathlib import Path
from typing import ClassVar, Literal

import pydantic
from pydantic import Field

from nstjax.options import Options


class TrainOptions(Options):
    # These leave every step's result as it is, so a run may be resumed with other values.
    RESUMABLE: ClassVar = frozenset(
        {"steps", "minutes", "log_every", "save_every", "shard", "remat", "held_out", "terms"}
    )

    steps: int = Field(
        default=2000, ge=1, le=10**8, description="when to stop; may be raised later"
    )
    minutes: float | None = Field(default=None, gt=0, description="stop sooner, after this long")
    batch: int = Field(default=4, ge=1, le=2**16, description="examples in a step, on all devices")
    size: int = Field(default=256, ge=8, le=8192, description="side of the examples")
    seed: int = Field(default=0, ge=0, lt=2**32, description="of the weights, data and noise")
    exclude: tuple[str, ...] = Field(default=(), description="patterns of files to leave out")
    smallest_crop: float = Field(
        default=1.0, gt=0, le=1, description="least share of a photo's shorter side in an example"
    )

    optimizer: Literal["adam", "muon"] = Field(default="adam", description="the update rule")
    learning_rate: float = Field(default=1e-3, gt=0, le=1e30, description="at its highest")
    momentum: float = Field(default=0.9, ge=0, lt=1, description="Adam's first beta, and Muon's")
    warmup: int = Field(default=0, ge=0, le=10**8, description="steps over which the rate rises")
    decay: Literal["none", "stairs", "inverse", "root"] = Field(
        default="none", description="a fifth off every --decay-steps; 1 / (1 + t / those); its root"
    )
    decay_steps: int = Field(default=1000, ge=1, le=10**8, description="the decay's time scale")
    average: float = Field(
        default=0.0, ge=0, le=0.5, description="the model averages about this last share of the run"
    )

    accumulate: int = Field(default=1, ge=1, description="parts of a batch, taken in turn")
    precision: Literal["mixed", "float32"] = Field(
        default="mixed", description="'mixed' convolves in bfloat16 on accelerators"
    )
    shard: bool = Field(default=False, description="split weights and optimiser state over devices")
    remat: bool = Field(default=False, description="recompute activations, to save memory")

    log_every: int = Field(default=50, ge=1, description="steps between rows of metrics")
    save_every: int = Field(default=500, ge=1, description="steps between checkpoints and samples")
    weights: Path | None = Field(default=None, description="a model or run to start from")
    held_out: Path | None = Field(default=None, description="a folder for samples and final losses")
    terms: str | None = Field(default=None, description="credits and licence, for the model's card")

    @pydantic.model_validator(mode="after")
    def _parts_are_equal(self) -> "TrainOptions":
        if self.batch % self.accumulate:
            raise ValueError(f"--batch {self.batch} must divide by --accumulate {self.accumulate}")
        return self
