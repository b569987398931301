"""The way from a picture of any size to a thumbnail, and from a grid back to that size."""

import itertools
from collections.abc import Iterator

import jax
import numpy as np
from jax import Array
from PIL import Image

from nstjax.apps.photo.grid import apply_grid
from nstjax.methods.anystyle.tiles import Box
from nstjax.methods.feedforward.model import as_batch
from nstjax.picture import resize_plane, to_float

_TILE = 256, 512


def graded(grid: Array, rgb: np.ndarray) -> Iterator[tuple[Box, np.ndarray]]:
    """The picture through the grid, tile by tile."""
    starts = (range(0, length, side) for length, side in zip(rgb.shape, _TILE, strict=False))
    for top, left in itertools.product(*starts):
        box = slice(top, top + _TILE[0]), slice(left, left + _TILE[1])
        height, width = rgb[box].shape[:2]
        tile = np.zeros((*_TILE, 3), rgb.dtype)
        tile[:height, :width] = rgb[box]
        done = _graded_tile(grid, tile, *np.array([(top, left), rgb.shape[:2]], np.float32))
        yield box, np.asarray(done)[:height, :width]


def thumbnail(rgb: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """As the network makes it, but from at most 16 x 16 of the pixels behind each of its own."""
    rows, columns = (max(1, n // (8 * side)) for n, side in zip(rgb.shape, size, strict=False))
    some = to_float(rgb[rows // 2 :: rows, columns // 2 :: columns])
    return np.dstack(
        [resize_plane(some[..., n], size, Image.Resampling.BILINEAR) for n in range(3)]
    )


@jax.jit
def _graded_tile(grid: Array, tile: Array, origin: Array, size: Array) -> Array:
    places = ((origin[n] + np.arange(_TILE[n]) + 0.5) / size[n] for n in range(2))
    return apply_grid(grid, as_batch(tile)[0], *places).clip(0, 1)
