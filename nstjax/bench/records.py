"""What was measured of one entry, with the protocol of each score."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import pydantic

from nstjax.files.atomic import write_atomically
from nstjax.files.versioned import Format
from nstjax.metrics.intervals import Estimate, estimate

FORMAT_VERSION = 1
RECORD = "scores.json"

HIGHER_IS_BETTER = {"ssim"}
_FORMAT = Format(
    "nstjax_record", FORMAT_VERSION, "record", "is no record of nstjax's scores; move it away"
)
_SIGNED = {"ssim", "behind_best", "last_loss"}


class Scored(pydantic.BaseModel, frozen=True):
    """One picture. `key` has the digests of its photo and style."""

    photo: str = ""
    style: str = ""
    key: tuple[str, str] = ("", "")
    seed: int = 0
    scores: dict[str, float]


class Record(pydantic.BaseModel, frozen=True):
    """`entry` says what painted. `totals` are of all pictures together."""

    nstjax_record: int = FORMAT_VERSION
    entry: dict[str, Any] = {}
    protocols: dict[str, dict[str, Any]]
    pictures: list[Scored]
    totals: dict[str, Estimate] = {}
    made_with: dict[str, str] = {}

    @property
    def keys(self) -> frozenset[tuple[str, str]]:
        return frozenset(picture.key for picture in self.pictures)

    @property
    def digest(self) -> str:
        """Of the pairs."""
        return hashlib.sha256(json.dumps(sorted(self.keys)).encode()).hexdigest()[:16]

    def on(self, keys: frozenset[tuple[str, str]]) -> "Record":
        """Of only those pairs."""
        if keys == self.keys:
            return self
        pictures = [picture for picture in self.pictures if picture.key in keys]
        return self.model_copy(update={"pictures": pictures, "totals": {}})

    def estimates(self) -> dict[str, Estimate]:
        """In the order of the protocols."""
        found = dict(self.totals)
        for name in self.protocols:
            if own := [picture for picture in self.pictures if name in picture.scores]:
                levels = [(*picture.key, picture.seed) for picture in own]
                found[name] = estimate([picture.scores[name] for picture in own], levels)
        return {name: found[name] for name in self.protocols if name in found}


def interval(score: str, found: Estimate) -> tuple[float, float] | None:
    if found.margin is None:
        return None
    lowest = -math.inf if score in _SIGNED else 0.0
    return max(found.mean - found.margin, lowest), found.mean + found.margin


def read_record(folder: Path) -> Record | None:
    path = folder / RECORD
    return _FORMAT.record(Record, path) if path.exists() else None


def write_record(folder: Path, record: Record) -> None:
    write_atomically(folder / RECORD, record.model_dump_json(indent=1).encode() + b"\n")
