"""Where everything in the report's plots lies, in the pixels of their SVG."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nstjax.bench.standings import League, Result, Standing

WIDTH, HEIGHT = 720, 440
LEFT, RIGHT, TOP, BOTTOM = 64, WIDTH - 24, 44, HEIGHT - 48

_MOST_POINTS, _MOST_LABELS, _LONGEST_LABEL = 200, 40, 36
_LETTER = 6.4, 13
# From slow to quick, and readable on white.
SPEEDS = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [240, 190, 20]])


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ends: tuple[float, float]
    log: bool

    @classmethod
    def of(cls, title: str, values: Sequence[float], ends: tuple[float, float]) -> "Axis":
        """Logarithmic if the values span more than a decade."""
        log = 0 < 10 * min(values) < max(values)
        low, high = (math.log10(x) if log else x for x in (min(values), max(values)))
        room = 0.06 * (high - low) or 0.05 * abs(high) or 1
        return cls(title, low - room, high + room, ends, log)

    def at(self, value: float) -> float:
        value = math.log10(max(value, 1e-300)) if self.log else value
        return round(float(np.interp(value, (self.low, self.high), self.ends)), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        if self.log:
            powers = range(math.floor(self.low), math.ceil(self.high), math.ceil(span / 8))
            values = [m * 10.0**n for n in powers for m in ((1, 2, 5) if span < 3 else (1,))]
            values = [x for x in values if self.low <= math.log10(x) <= self.high]
        else:
            unit = 10.0 ** math.floor(math.log10(span / 7))
            unit *= next(m for m in (1, 2, 5, 10) if span / (m * unit) <= 7)
            steps = range(math.ceil(self.low / unit), math.floor(self.high / unit) + 1)
            values = [n * unit for n in steps]
        return [(self.at(value), f"{value:.7g}") for value in values]


class Dot(NamedTuple):
    """`box` holds the intervals: left, right, top and bottom."""

    standing: Standing
    x: float
    y: float
    box: tuple[float, ...]
    color: str
    is_guest: bool
    label: tuple[str, float, float] | None = None


class Scatter(NamedTuple):
    x: Axis
    y: Axis
    speed: Axis | None
    dots: list[Dot]


class Curves(NamedTuple):
    x: Axis
    y: Axis
    lines: list[tuple[Result, str]]


def scatter(league: League) -> Scatter | None:
    """Style against content, coloured by the time."""
    networks = (league.score.rpartition("_")[2], "resnet", "vgg")
    network = next((x for x in networks if f"style_{x}" in league.record.protocols), None)
    names = f"content_{network}", f"style_{network}"
    shown = [one for one in (*league.members, *league.guests) if names[0] in one.estimates]
    if not shown:
        return None
    x, y = (
        Axis.of(f"{name} (lower is closer)", [one.estimates[name].mean for one in shown], ends)
        for name, ends in zip(names, ((LEFT, RIGHT), (BOTTOM, TOP)), strict=True)
    )
    times = [one.estimates["seconds"].mean for one in shown if "seconds" in one.estimates]
    speed = None
    if times:  # Over a decade at least, so that noise does not look like a difference.
        middle = math.sqrt(min(times) * max(times))
        speed = Axis.of("seconds a picture", [*times, middle / 4, middle * 4], (RIGHT - 240, RIGHT))
    dots = []
    for index, one in enumerate(shown):
        (across, wide), (up, tall) = (one.estimates[name] for name in names)
        box = [x.at(across + side * (wide or 0)) for side in (-1, 1)]
        box += [y.at(up + side * (tall or 0)) for side in (1, -1)]
        color = "#888"
        if speed and "seconds" in one.estimates:
            share = np.interp(speed.at(one.estimates["seconds"].mean), speed.ends, (4, 0))
            color = "rgb({:.0f} {:.0f} {:.0f})".format(
                *(np.interp(share, range(5), c) for c in SPEEDS.T)
            )
        dots.append(
            Dot(one, x.at(across), y.at(up), tuple(box), color, index >= len(league.members))
        )
    return Scatter(x, y, speed, _labelled(dots))


def curves(results: Sequence[Result]) -> Curves | None:
    thinned = [(result, _thinned(result.curve)) for result in results if result.curve]
    if not thinned:
        return None
    steps, losses = np.concatenate([points for _, points in thinned]).T
    # A trial on its way to diverging would flatten all the others.
    sound = [points[:, 1] for result, points in thinned if result.record]
    x = Axis.of("step", [0, steps.max()], (LEFT, RIGHT))
    y = Axis.of("loss", (np.concatenate(sound) if sound else losses).tolist(), (BOTTOM, TOP))
    lines = [
        (result, " ".join(f"{x.at(step)},{y.at(loss)}" for step, loss in (points[0], *points)))
        for result, points in thinned
    ]
    return Curves(x, y, lines)


def _thinned(curve: Sequence[tuple[int, float]]) -> np.ndarray:
    parts = np.array_split(np.array(curve, float), min(len(curve), _MOST_POINTS))
    return np.stack([part.mean(0) for part in parts])


def _labelled(dots: list[Dot]) -> list[Dot]:
    """Each label takes the first place beside its dot that is free. With none, it is left out."""
    taken = [(dot.x - 6, dot.y - 6, 12.0, 12.0) for dot in dots]
    for index, dot in enumerate(dots[:_MOST_LABELS]):
        name = dot.standing.result.name
        text = name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]
        width, height = _LETTER[0] * len(text), _LETTER[1]
        for down, across in itertools.product((-height / 2, -height - 6, 6), (8, -8 - width)):
            left, top = dot.x + across, dot.y + down
            clear = not any(
                left < x + w and x < left + width and top < y + h and y < top + height
                for x, y, w, h in taken
            )
            if clear and LEFT < left < WIDTH - width:
                taken.append((left, top, width, height))
                dots[index] = dot._replace(label=(text, round(left, 1), round(top + 10.5, 1)))
                break
    return dots
