"""PatchMatch (Barnes et al., 2009) and voting, for maps of [height, width, channels].

In NumPy: the work is gathering, and a pyramid would need a program for each of its sizes.

A field is int32 [rows, columns, 2]. It has a patch on every `stride`-th pixel of the target, and
says how far down and across that patch's match lies in the source. Maps are mirrored at the edges.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import ndimage

_VALUES_AT_ONCE = 1 << 19
_NEIGHBOURS = np.array([(0, -1), (-1, 0), (0, 1), (1, 0)], np.int32)
_JUMPS = (1, 4, 2, 8)  # In turn: how far away the further neighbours are.


class Patches(NamedTuple):
    """`side` is odd, and at least 2 * stride - 1, so that the patches cover any size."""

    side: int = 5
    stride: int = 1

    def centres(self, size: tuple[int, ...]) -> np.ndarray:
        down, across = (np.arange(0, length, self.stride, dtype=np.int32) for length in size[:2])
        return np.stack(np.meshgrid(down, across, indexing="ij"), -1)

    def places(self, field: np.ndarray, source: tuple[int, ...]) -> np.ndarray:
        """The centre of each match, in a source of that size."""
        centres = self.centres(tuple(length * self.stride for length in field.shape))
        return (centres + field).clip(0, np.array(source[:2], np.int32) - 1)


def improve(
    field: np.ndarray,
    target: np.ndarray,
    source: np.ndarray,
    patches: Patches,
    rng: np.random.Generator,
    rounds: int = 1,
    reach: int | None = None,
    penalty: np.ndarray | None = None,
    coherence: float = 0.0,
) -> np.ndarray:
    """A better field: each patch tries its neighbours' offsets, then random ones within `reach`.

    A match costs its squared error per pixel, times up to 1 + `coherence` as it breaks with its
    four neighbours, plus the `penalty` at its centre in the source.
    """
    search = _Search(field, target, source, patches, penalty, coherence)
    count = field.shape[0] * field.shape[1]
    at_once = max(64, _VALUES_AT_ONCE // (patches.side**2 * source.shape[2]))
    reach = max(source.shape[:2]) if reach is None else reach
    # As many radii for any size, so that time grows only with the pixels.
    radii = np.unique(np.geomspace(max(reach, 1), 1, 5).round().astype(int))[::-1]
    for turn in range(rounds):
        for start in range(0, count, at_once)[:: -1 if turn % 2 else 1]:
            cells = np.arange(start, min(start + at_once, count), dtype=np.int32)
            search.visit(cells, _JUMPS[turn % len(_JUMPS)], radii, rng)
    return search.offsets.T.reshape(field.shape).copy()


def vote(
    field: np.ndarray,
    source: np.ndarray,
    patches: Patches,
    size: tuple[int, ...],
    spread: float = np.inf,
) -> np.ndarray:
    """A map of that size: the mean of the matches, each under a Gaussian of deviation `spread`."""
    (side, stride), (rows, columns) = patches, field.shape[:2]
    padded = _mirrored(source, side)
    pixels, width = padded.reshape(-1, source.shape[2]), padded.shape[1]
    places = patches.places(field, source.shape).astype(np.intp)
    corners = places[..., 0] * width + places[..., 1]
    window = np.exp(-0.5 * np.square((np.arange(side) - side // 2) / spread)).astype(np.float32)
    # Each phase of the stride is summed by itself, as NumPy is slow on scattered short runs.
    spare = side // stride
    total = np.zeros((stride, stride, rows + spare, columns + spare, source.shape[2]), np.float32)
    for i, j in itertools.product(range(side), repeat=2):
        (top, down), (left, across) = divmod(i, stride), divmod(j, stride)
        taken = pixels[i * width + j :].take(corners, 0)
        taken *= window[i] * window[j]
        total[down, across, top : top + rows, left : left + columns] += taken
    total = total.transpose(2, 0, 3, 1, 4).reshape(stride * (rows + spare), -1, source.shape[2])
    inside = [slice(side // 2, side // 2 + length) for length in size[:2]]
    heights, widths = (
        np.convolve(np.arange(count * stride) % stride == 0, window)[part].astype(np.float32)
        for count, part in zip((rows, columns), inside, strict=True)
    )
    return total[inside[0], inside[1]] / np.outer(heights, widths)[..., None]


def doubled(field: np.ndarray, patches: Patches, size: tuple[int, ...]) -> np.ndarray:
    """The field for a target of `size`, when both maps have twice the resolution."""
    rows, columns = (-(-length // patches.stride) for length in size[:2])
    return 2 * field.repeat(2, 0).repeat(2, 1)[:rows, :columns]


def usage(field: np.ndarray, patches: Patches, source: tuple[int, ...]) -> np.ndarray:
    """How many matches cover each pixel of a source of that size, where 1 is an even share."""
    height, width = source[:2]
    places = patches.places(field, source).reshape(-1, 2).astype(np.intp)
    uses = np.bincount(places[:, 0] * width + places[:, 1], minlength=height * width)
    shares = uses.reshape(height, width).astype(np.float32) * (height * width / len(places))
    return ndimage.uniform_filter(shares, patches.side)


def _mirrored(image: np.ndarray, side: int) -> np.ndarray:
    pads = [(side // 2, side // 2)] * 2 + [(0, 0)]
    return np.ascontiguousarray(np.pad(image, pads, "symmetric"), np.float32)


class _Windows:
    """Reads patches a line at a time: each line is one item of an overlapping view."""

    def __init__(self, image: np.ndarray, side: int) -> None:
        padded = _mirrored(image, side)
        height, self._width, _ = padded.shape
        step = padded.strides[1]
        count = height * self._width - side + 1
        self._lines: np.ndarray = np.ndarray(count, f"V{side * step}", padded.data, strides=(step,))
        self._starts = np.arange(side) * self._width

    def at(self, places: np.ndarray) -> np.ndarray:
        corners = places[0].astype(np.intp) * self._width + places[1]
        lines = self._lines[(corners[:, None] + self._starts).ravel()]
        return lines.view(np.float32).reshape(len(corners), -1)


class _Search:
    """Places and offsets are [2, patches] here."""

    def __init__(
        self,
        field: np.ndarray,
        target: np.ndarray,
        source: np.ndarray,
        patches: Patches,
        penalty: np.ndarray | None,
        coherence: float,
    ) -> None:
        kept = patches.places(field, source.shape) - patches.centres(target.shape)
        self.offsets = np.ascontiguousarray(kept.reshape(-1, 2).T)
        self._target, self._source = (_Windows(x, patches.side) for x in (target, source))
        self._last = np.array(source.shape[:2], np.int32)[:, None] - 1
        self._grid, self._patches = field.shape[:2], patches
        self._penalty, self._coherence = penalty, coherence

    def visit(
        self, cells: np.ndarray, jump: int, radii: np.ndarray, rng: np.random.Generator
    ) -> None:
        spots = np.stack(np.divmod(cells, self._grid[1]))
        centres = spots * self._patches.stride
        wanted = self._target.at(centres)
        own = self.offsets[:, cells[0] : cells[-1] + 1]
        beside = self._around(spots, 1)
        errors = self._errors(wanted, centres + own)

        def attempt(offsets: np.ndarray) -> None:
            places = np.minimum(np.maximum(centres + offsets, 0), self._last)
            offsets = places - centres
            new = np.flatnonzero((offsets != own).any(0))
            if not len(new):
                return
            places, offsets, old = (x.take(new, 1) for x in (places, offsets, own))
            found = self._errors(wanted if len(new) == len(cells) else wanted.take(new, 0), places)
            near = self.offsets.take(beside.take(new, 1), 1) if self._coherence else None
            before = self._cost(errors[new], old + places - offsets, old, near)
            better = np.flatnonzero(self._cost(found, places, offsets, near) < before)
            own[:, new[better]], errors[new[better]] = offsets[:, better], found[better]

        for radius in radii:
            attempt(own + rng.integers(-radius, radius + 1, own.shape, np.int32))
        for neighbours in (*(self._around(spots, jump) if jump > 1 else ()), *beside):
            attempt(self.offsets.take(neighbours, 1))

    def _around(self, spots: np.ndarray, jump: int) -> np.ndarray:
        rows, columns = (
            (spots[axis] + jump * _NEIGHBOURS[:, axis, None]).clip(0, self._grid[axis] - 1)
            for axis in (0, 1)
        )
        return rows * self._grid[1] + columns

    def _errors(self, wanted: np.ndarray, places: np.ndarray) -> np.ndarray:
        gaps = self._source.at(places)
        gaps -= wanted
        return np.einsum("ij,ij->i", gaps, gaps) / self._patches.side**2

    def _cost(
        self, errors: np.ndarray, places: np.ndarray, offsets: np.ndarray, near: np.ndarray | None
    ) -> np.ndarray:
        if near is not None:
            breaks = ((near[0] != offsets[0]) | (near[1] != offsets[1])).sum(0, np.float32)
            errors = errors * (1 + self._coherence / 4 * breaks)
        return errors if self._penalty is None else errors + self._penalty[places[0], places[1]]
