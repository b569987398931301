"""Lays a style out on a square of fixed size, so that no style or scale needs a new program."""

import math
from typing import NamedTuple

import numpy as np

from nstjax.files.reading import Source, Works, load_style, works_of
from nstjax.picture import Canvas, Picture, Size, scaled, to_float

_MOSAIC_SIDE = 1024
_GOLDEN = (5**0.5 - 1) / 2
_SEAM = 0.002  # Next to no weight, but enough for a `Canvas` to keep the colours.


class Sheet(NamedTuple):
    """The style fills `size` of the square, and is mirrored beyond that with weights of zero."""

    rgb: np.ndarray
    weights: np.ndarray
    size: Size


def sheet_of(works: Works, side: int, scale: float = 1.0) -> Sheet:
    """One picture that fits is shown whole. Otherwise the sheet is a mosaic of crops."""
    count = len(works.pictures)
    grid = 2 if count == 1 else 4
    cell, crops = side // grid, []
    for index, source in enumerate(works.pictures):
        picture = load_style(source, works.mask)
        factor = scale * _reduction(picture.size, side)
        picture = _visible_part(picture)
        if count == 1 and max(size := scaled(picture.size, factor)) <= side:
            return Sheet(*_padded(picture.canvas(size), side), size)
        wanted = len(range(index, grid**2, count))
        crops += [_crop(picture, factor, cell, n, wanted) for n in range(wanted)]

    band = cell // 16
    inside = np.pad(np.ones((cell - 2 * band,) * 2, np.float32), band, constant_values=_SEAM)
    cells = np.stack([np.dstack([rgb, weights * inside]) for rgb, weights in crops])
    pixels = cells.reshape(grid, grid, cell, cell, 4).swapaxes(1, 2).reshape(side, side, 4)
    return Sheet(pixels[..., :3], pixels[..., 3], (side, side))


def style_picture(source: Source) -> Picture:
    """For methods that take one picture of any shape: several works become a mosaic."""
    works = works_of(source)
    if len(works.pictures) == 1:
        return load_style(works.pictures[0], works.mask)
    return Picture(np.dstack(sheet_of(works, _MOSAIC_SIDE)[:2]), "style")


def _reduction(size: Size, side: int) -> float:
    """To a longer side of `side`, unless little would be left. Enlarging would only blur."""
    return min(1, max(side / max(size), 0.65 * side / math.sqrt(math.prod(size))))


def _visible_part(picture: Picture) -> Picture:
    if not picture.has_alpha:
        return picture
    rows, columns = (np.flatnonzero(picture.pixels[..., 3].any(axis)) for axis in (1, 0))
    return Picture(picture.pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], "style")


def _crop(
    picture: Picture, factor: float, cell: int, index: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """One of `count` squares that are spread evenly over what is visible."""
    down, across = (index + 0.5) / count, (0.5 + index * _GOLDEN) % 1
    row, column = down * picture.size[0], across * picture.size[1]
    if picture.has_alpha:
        alpha = to_float(picture.pixels[..., 3])
        row = _quantile(alpha.sum(1), down)
        column = _quantile(alpha[row], across)
    height, width = (min(length, max(1, round(cell / factor))) for length in picture.size)
    top = int(np.clip(row - height / 2, 0, picture.size[0] - height))
    left = int(np.clip(column - width / 2, 0, picture.size[1] - width))
    part = Picture(picture.pixels[top : top + height, left : left + width], "style")
    rows, columns = scaled(part.size, factor)
    return _padded(part.canvas((min(rows, cell), min(columns, cell))), cell)


def _quantile(weights: np.ndarray, share: float) -> int:
    sums = weights.cumsum(dtype=float)
    return int(np.searchsorted(sums, share * sums[-1], "right"))


def _padded(canvas: Canvas, side: int) -> tuple[np.ndarray, np.ndarray]:
    size = canvas.rgb.shape[:2]
    pads = [(0, side - length) for length in size]
    weights = np.ones(size, np.float32) if canvas.alpha is None else canvas.alpha
    weights = weights / max(weights.max(), 1e-12)  # A faint style is as much a style.
    return np.pad(canvas.rgb, [*pads, (0, 0)], "symmetric"), np.pad(weights, pads)
