"""What `nstjax.load("photo")` gives."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import Array
from PIL import Image

from nstjax.apps.photo.grid import apply_grid
from nstjax.apps.photo.network import THUMBNAIL, PhotoNet
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.anystyle.tiles import Box
from nstjax.methods.feedforward.model import as_batch
from nstjax.modules import untuned
from nstjax.modules.any_style import StyleCode
from nstjax.modules.frame import least_weight
from nstjax.picture import resize_plane, to_float
from nstjax.train.plan import Tree

_TILE = 256, 512


class PhotoModel(AnyStyleModel):
    def parts(
        self, rgb: np.ndarray, weights: np.ndarray | None, code: StyleCode, *_: Any, **__: Any
    ) -> Iterator[tuple[Box, np.ndarray]]:
        """A grid has no reach and no noise, so tiles need no margin, and two programs serve all."""
        size = THUMBNAIL, THUMBNAIL
        small = thumbnail(rgb, size)
        counted = np.ones(size, np.float32) if weights is None else resize_plane(weights, size)
        counted = counted.clip(0) + np.float32(least_weight(counted) / 64)
        return graded(_grid(self.network, self.variables, small, counted, code), rgb)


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


@functools.partial(jax.jit, static_argnums=0)
def _grid(network: PhotoNet, variables: Tree, rgb: Array, weights: Array, code: StyleCode) -> Array:
    inputs = jax.tree.map(lambda x: x[None], (rgb, weights, code))
    with untuned():
        return network.apply(variables, *inputs, method="grids")[0]
