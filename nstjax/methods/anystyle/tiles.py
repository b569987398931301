"""Runs a network on a picture of any size, with few programs and in bounded memory.

The picture is padded to one of a few shapes, or cut into overlapping tiles of such a shape. Each of
the network's statistics then takes one pass over all tiles, and a last pass paints.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.modules.any_style import AnyStyleNet
from nstjax.modules.frame import Past, Spread, least_weight, pooled
from nstjax.picture import Size, fitting, to_float

SIDES = (128, 256, 512, 768, 1024, 1536, 2048)
_TILE_BYTES = 1 << 30
_BYTES_PER_VALUE = 16  # Four maps are alive at once.

Box = tuple[slice, slice]


class Tile(NamedTuple):
    """What a program is given: see `Frame`."""

    images: Any
    weights: Any
    size: Any
    origin: Any


Program = Callable[[Tile, Sequence[Spread] | None], Any]
"""Gives the first statistic that is not known, or else the picture. With None, it measures all."""


class Span(NamedTuple):
    """Along one axis: where a tile starts, and the part of the result that is taken from it."""

    start: int
    kept: slice


Layout = list[tuple[int, list[Span]]]
"""For each axis, the tiles' side and their spans."""


def most_pixels(network: AnyStyleNet) -> int:
    return _TILE_BYTES // (_BYTES_PER_VALUE * network.full_size_channels)


def is_huge(network: AnyStyleNet, size: Sequence[int]) -> bool:
    """Too large for a program of its own shape, which is otherwise worth twice a tile's memory."""
    return math.prod(size) > 2 * most_pixels(network)


def plan(network: AnyStyleNet, size: Size, longest: int | None, room: Size | None = None) -> Layout:
    """If a picture of the larger size `room` needs only one tile, this one gets that tile."""
    lengths, reach = fitting(size, network.multiple), _halo(network)
    larger = plan(network, room, longest) if room else []
    if larger and all(len(spans) == 1 for _, spans in larger):
        return [
            (side, [Span(0, slice(0, n))]) for (side, _), n in zip(larger, lengths, strict=True)
        ]
    least = next((side for side in SIDES if side >= 2 * reach + 64), None)
    if least is None or (longest or least) < least:
        raise InputError(f"--tile: this network needs tiles of at least {least or 2 * reach + 64}")
    if longest is None:
        whole = [next((side for side in SIDES if side >= n), math.inf) for n in lengths]
        fitted = max(least, math.isqrt(most_pixels(network)))
        longest = SIDES[-1] if math.prod(whole) <= most_pixels(network) else fitted
    sides = [side for side in SIDES if side <= longest]
    return [_spans(length, sides, reach) for length in lengths]


def _halo(network: AnyStyleNet) -> int:
    return math.ceil(network.reach / network.multiple) * network.multiple


def _spans(length: int, sides: list[int], reach: int) -> tuple[int, list[Span]]:
    if length <= sides[-1]:
        return min(side for side in sides if side >= length), [Span(0, slice(0, length))]
    counts = {s: math.ceil((length - 2 * reach) / (s - 2 * reach)) for s in sides if s > 2 * reach}
    side = min(counts, key=lambda side: side * counts[side])
    starts = [min(n * (side - 2 * reach), length - side) for n in range(counts[side])]
    cuts = [0, *(start + reach for start in starts[1:]), length]
    return side, [Span(*span) for span in zip(starts, map(slice, cuts, cuts[1:]), strict=True)]


def paint_in_tiles(
    program: Program,
    network: AnyStyleNet,
    rgb: np.ndarray,
    weights: np.ndarray | None,
    layout: Layout,
    past: Past | None = None,
) -> Iterator[tuple[Box, np.ndarray]]:
    """The parts of the result, with their places. Pixels count in statistics by their weights."""
    size = rgb.shape[0], rgb.shape[1]
    (height, rows), (width, columns) = layout
    lengths = np.array(fitting(size, network.multiple))
    places = list(itertools.product(rows, columns))
    floor = 0 if weights is None else least_weight(weights)

    def boxes(spans: Sequence[Span]) -> tuple[Box, Box]:
        """The kept part, within the picture and within the tile."""
        outer = [slice(s.kept.start, min(s.kept.stop, n)) for s, n in zip(spans, size, strict=True)]
        inner = [
            slice(o.start - s.start, o.stop - s.start) for o, s in zip(outer, spans, strict=True)
        ]
        return (outer[0], outer[1]), (inner[0], inner[1])

    def run(spans: Sequence[Span], known: Sequence[Spread] | None) -> Any:
        origin = np.array([span.start for span in spans])
        part = to_float(rgb[origin[0] : origin[0] + height, origin[1] : origin[1] + width])
        pads = ((0, height - part.shape[0]), (0, width - part.shape[1]), (0, 0))
        counted, (outer, inner) = np.zeros((height, width), np.float32), boxes(spans)
        counted[inner] = 1 if weights is None else weights[outer] + floor
        filled = np.minimum(lengths - origin, (height, width))
        images = np.pad(part, pads, "symmetric")[None]
        return program(Tile(images, counted[None], np.int32(filled), np.int32(origin)), known)

    known: list[Spread] | None = None if len(places) == 1 else []
    while isinstance(first := run(places[0], known), Spread):
        assert known is not None
        whole = _merged([first, *(jax.device_get(run(one, known)) for one in places[1:])])
        known.append(past.joined(whole) if past else whole)
    for spans in places:
        outer, inner = boxes(spans)
        yield outer, np.asarray(first if spans is places[0] else run(spans, known))[0][inner]


def _merged(parts: Sequence[Spread]) -> Spread:
    stacked = jax.tree.map(lambda *x: np.concatenate(x).astype(float), *parts)
    return jax.device_put(jax.tree.map(np.float32, pooled(stacked, np.ones((1, len(parts))))))
