"""Moving pictures, whatever they came from."""

import dataclasses
from collections.abc import Callable, Generator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from nstjax.picture import Picture, Size


class Timing(NamedTuple):
    """In seconds."""

    start: Fraction
    duration: Fraction

    @property
    def end(self) -> Fraction:
        return self.start + self.duration


Frames = Generator[tuple[Timing, Picture], None, None]


@dataclasses.dataclass(frozen=True)
class Clip:
    """`frames(size)` reads it anew, upright and in sRGB. It may reduce them as far as that size.

    Every timing is a multiple of `time_base`. `count` and `rate` are estimates.
    """

    name: str
    files: tuple[Path, ...]
    size: Size
    count: int
    rate: Fraction
    time_base: Fraction
    frames: Callable[[Size], Frames]
    plays: int = 0
    """How often an animation runs; 0 is for ever."""
    container: Path | None = None
    """Where any sound and subtitles are."""
