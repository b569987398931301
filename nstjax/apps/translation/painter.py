"""Runs a network that translates at the size that it learnt, and enlarges the result."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from nstjax.apps.edges import with_detail
from nstjax.apps.photo.grading import graded, thumbnail
from nstjax.apps.photo.grid import fit_grid
from nstjax.apps.photo.network import THUMBNAIL
from nstjax.errors import InputError
from nstjax.files.reading import Source
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.methods.feedforward.painter import NetworkPainter
from nstjax.ops.statistics import moments
from nstjax.ops.whitening import matrix_power, transport, with_ridge
from nstjax.picture import Picture, Size, scaled


class TranslationPainter(NetworkPainter):
    def read_style(self, source: Source) -> Any:
        if not self._model.has_codes:
            raise InputError(f"STYLE: {self._model.describe_styles()}")
        return super().read_style(source)

    def check(self, inputs: Inputs, size: Size) -> None:
        self.check_memory(size)

    def input_size(self, size: Size) -> Size:
        side = self._model.design.view_size / self._options.style_scale
        return scaled(size, min(1, side / min(size)))

    def enlarged(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        if painted.shape[:2] == size:
            return painted
        if not self._options.grade:
            return with_detail(painted, self.network_input(content, size), content, size)
        rgb, result = content.light_canvas(size).rgb, np.empty((*size, 3), np.float32)
        pair = (thumbnail(x, (THUMBNAIL, THUMBNAIL)) for x in (rgb, painted))
        for box, part in graded(_grid_between(*pair), rgb):
            result[box] = part
        return result

    def _restored(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        painted = self.enlarged(painted, content, size)
        return controls.at_strength(painted, content, self._options.strength)


@jax.jit
def _grid_between(rgb: jax.Array, painted: jax.Array) -> jax.Array:
    own, wanted = (with_ridge(moments(x).covariance, 0, 1e-3) for x in (rgb, painted))
    usual = transport(own, matrix_power(wanted, 0.5))
    return fit_grid(rgb, painted, jnp.ones(rgb.shape[:2]), usual, ridge=5e-3, nodes=12)
