"""Colour transforms of one RGB image, [height, width, 3]."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.ops.statistics import Moments, matmul
from nstjax.ops.whitening import matrix_power

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def luminance(image: Any) -> Any:
    return (image * _LUMA).sum(-1, keepdims=True)


@jax.jit
def match_colors(image: Array, own: Moments, wanted: Moments) -> Array:
    """Move the image's colours from the first mean and covariance to the second."""
    ridge = 1e-4 * jnp.eye(3)
    whiten = matrix_power(own.covariance + ridge, -0.5)
    colorize = matrix_power(wanted.covariance + ridge, 0.5)
    return jnp.clip(matmul(image - own.mean, matmul(whiten, colorize)) + wanted.mean, 0, 1)


def with_colors_of(image: np.ndarray, original: np.ndarray) -> np.ndarray:
    """The image's luminance with the original's chrominance, paler where that leaves the gamut.

    In NumPy, which needs no program for each size.
    """
    light, chroma = luminance(image), original - luminance(original)
    room = np.where(chroma > 0, 1 - light, light) / np.maximum(np.abs(chroma), 1e-6)
    return np.clip(light + chroma * np.minimum(room.min(-1, keepdims=True), 1), 0, 1)
