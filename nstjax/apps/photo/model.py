"""What `nstjax.load("photo")` gives."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from jax import Array

from nstjax.apps.photo.grading import graded, thumbnail
from nstjax.apps.photo.network import THUMBNAIL, PhotoNet
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.anystyle.tiles import Box
from nstjax.modules import untuned
from nstjax.modules.any_style import StyleCode
from nstjax.modules.frame import least_weight
from nstjax.picture import resize_plane
from nstjax.train.plan import Tree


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


@functools.partial(jax.jit, static_argnums=0)
def _grid(network: PhotoNet, variables: Tree, rgb: Array, weights: Array, code: StyleCode) -> Array:
    inputs = jax.tree.map(lambda x: x[None], (rgb, weights, code))
    with untuned():
        return network.apply(variables, *inputs, method="grids")[0]
