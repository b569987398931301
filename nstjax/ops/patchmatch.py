"""PatchMatch (Barnes et al., 2009) and voting, for maps of [height, width, channels].

In NumPy: the work is gathering, and a pyramid would need a program for each of its sizes.

A field is int32 [rows, columns, 2]. It has a patch on every `stride`-th pixel of the target, and
says how far down and across that patch's match lies in the source. Maps are mirrored at the edges.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

_VALUES_AT_ONCE = 1 << 20
_VALUES_IN_CACHE = 1 << 16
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
    # Few radii at any size, so that time grows only with the pixels.
    radii = np.geomspace(max(reach, 1), 1, min(reach.bit_length(), 5)).round().astype(int)
    for turn in range(rounds):
        for start in range(0, count, at_once)[:: -1 if turn % 2 else 1]:
            cells = slice(start, start + at_once)
            search.visit(cells, _JUMPS[turn % len(_JUMPS)], radii, rng)
    return search.field()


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
    corners = _numbers(patches.places(field, source.shape), width).reshape(rows, columns)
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
    places = _numbers(patches.places(field, source), width)
    uses = np.bincount(places, minlength=height * width)
    shares = uses.reshape(height, width).astype(np.float32) * (height * width / len(places))
    return ndimage.uniform_filter(shares, patches.side)


def _mirrored(image: np.ndarray, side: int) -> np.ndarray:
    pads = [(side // 2, side // 2)] * 2 + [(0, 0)]
    return np.ascontiguousarray(np.pad(image, pads, "symmetric") if side > 1 else image, np.float32)


class _Windows:
    """Reads patches a line at a time: each line is one item of an overlapping view."""

    def __init__(self, image: np.ndarray, side: int) -> None:
        self._padded = padded = _mirrored(image, side)
        self._side, self._width, step = side, image.shape[1], padded.strides[1]
        shape = padded.shape[1] * (len(padded) - side + 1) - side + 1, side
        self._lines: np.ndarray = np.ndarray(
            shape, f"V{side * step}", padded.data, strides=(step, padded.strides[0])
        )

    def at(self, places: np.ndarray) -> np.ndarray:
        corners = places + places // self._width * (self._side - 1)
        return self._lines[corners].view(np.float32)

    def powers(self) -> np.ndarray:
        """The mean square of the patch at each place."""
        squares, margin = np.einsum("...c,...c", self._padded, self._padded), self._side // 2
        means = ndimage.uniform_filter(squares, self._side)
        return means[margin : len(means) - margin, margin : margin + self._width].clip(0).ravel()


class _Search:
    """A place is a pixel's number in the source, and an offset the difference of two.

    A step beyond the left or right edge so comes in at the other, and is judged as any try is.
    """

    def __init__(
        self,
        field: np.ndarray,
        target: np.ndarray,
        source: np.ndarray,
        patches: Patches,
        penalty: np.ndarray | None,
        coherence: float,
    ) -> None:
        self._target, self._source = (_Windows(x, patches.side) for x in (target, source))
        self._powers, self._area = self._source.powers(), patches.side**2
        self._penalty = np.zeros_like(self._powers) if penalty is None else penalty.ravel()
        self._width, self._coherence = source.shape[1], coherence
        self._centres = patches.centres(target.shape)
        self._in_target = _numbers(self._centres, target.shape[1])
        self._origins = _numbers(self._centres, self._width)
        self._offsets = _numbers(patches.places(field, source.shape), self._width) - self._origins

    def field(self) -> np.ndarray:
        places = np.stack(np.divmod(self._origins + self._offsets, self._width), -1)
        return places.astype(np.int32).reshape(self._centres.shape) - self._centres

    def visit(self, cells: slice, jump: int, radii: np.ndarray, rng: np.random.Generator) -> None:
        own, origins = self._offsets[cells], self._origins[cells]
        wanted, beside = self._target.at(self._in_target[cells]), self._around(cells, 1)
        power = np.vecdot(wanted, wanted) / self._area

        def errors_at(places: np.ndarray, rows: np.ndarray) -> np.ndarray:
            # Expanded, a squared distance takes one pass over the patches, and not three.
            products = self._products(places, wanted, rows)
            return np.maximum(power[rows] + self._powers[places] - 2 / self._area * products, 0)

        def attempt(offsets: np.ndarray) -> None:
            new = np.flatnonzero(offsets != own)
            if not len(new):
                return
            starts, old = origins[new], own[new]
            places = _within_rows(starts + offsets[new], len(self._powers), self._width)
            offsets, toll = places - starts, self._penalty[places]
            bar = errors[new] * self._strain(old, beside, new) + self._penalty[starts + old] - toll
            bar /= self._strain(offsets, beside, new)
            # Two patches differ by at least as much as their lengths do.
            least = np.square(np.sqrt(power[new]) - np.sqrt(self._powers[places]))
            hopeful = np.flatnonzero(least < bar)
            found = errors_at(places[hopeful], new[hopeful])
            is_better = found < bar[hopeful]
            better = hopeful[is_better]
            own[new[better]], errors[new[better]] = offsets[better], found[is_better]

        errors = errors_at(origins + own, np.arange(len(own)))
        for radius in radii:
            down, across = rng.integers(-radius, radius + 1, (2, len(own)))
            attempt(own + down * self._width + across)
        for neighbours in (*(self._around(cells, jump) if jump > 1 else ()), *beside):
            attempt(self._offsets.take(neighbours))

    def _around(self, cells: slice, jump: int) -> np.ndarray:
        """The four cells at that distance from each, or else at the edge."""
        count, columns = len(self._offsets), self._centres.shape[1]
        numbers = np.arange(*cells.indices(count))
        column = numbers % columns
        left, right = np.minimum(column, jump), np.minimum(columns - 1 - column, jump)
        up, down = (_within_rows(numbers + n * columns, count, columns) for n in (-jump, jump))
        return np.stack([numbers - left, up, numbers + right, down])

    def _products(self, places: np.ndarray, wanted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        products, step = np.empty(len(rows), np.float32), _VALUES_IN_CACHE // wanted.shape[1] + 1
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            own = wanted[part] if len(rows) == len(wanted) else wanted.take(rows[part], 0)
            np.vecdot(self._source.at(places[part]), own, out=products[part])
        return products

    def _strain(self, offsets: np.ndarray, beside: np.ndarray, rows: np.ndarray) -> Any:
        """The factor on an error for breaking with the cells beside."""
        if not self._coherence:
            return 1
        breaks = (self._offsets.take(beside.take(rows, 1)) != offsets).sum(0, np.uint8)
        return 1 + np.float32(self._coherence / 4) * breaks


def _within_rows(numbers: np.ndarray, count: int, width: int) -> np.ndarray:
    """Those above or below a map of `count` pixels move to its first or last row."""
    rows = numbers // width
    return numbers + (rows.clip(0, count // width - 1) - rows) * width


def _numbers(places: np.ndarray, width: int) -> np.ndarray:
    return (places[..., 0].astype(np.intp) * width + places[..., 1]).ravel()
