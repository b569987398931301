"""What every part of the benchmark is given, and what it gives back."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from experiments import ROOT

PHOTO, PAINTING = (ROOT / "docs/examples" / name for name in ("rocket.jpg", "starry_night.jpg"))


class Setup(NamedTuple):
    """`rate` is the machine's operations a second, in a large matrix product."""

    gpu: bool
    rate: float
    rounds: int
    peer_python: str
    microast: Path | None


class Row(NamedTuple):
    """`standing` is the measured ratio over its target: below 1 is a miss."""

    cells: dict[str, Any]
    standing: float | None = None
    wrong: bool = False


Job = Iterator[Row | None]
"""It yields None once it has compiled, beside other jobs; then it has the machine for its rows."""


def fitted(path: Path, size: tuple[int, int]) -> np.ndarray:
    """Cropped to that width and height, as uint8."""
    return np.asarray(ImageOps.fit(Image.open(path), size, Image.Resampling.LANCZOS))
