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
    """Channel by channel, as NumPy is slow to reduce a short last axis."""
    return sum(image[..., n : n + 1] * weight for n, weight in enumerate(_LUMA))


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
    light = luminance(image)[..., 0]
    chroma = np.moveaxis(original, -1, 0).copy() - luminance(original)[..., 0]
    above, below = np.maximum(chroma.max(0), 1e-6), np.maximum(-chroma.min(0), 1e-6)
    share = np.minimum(np.minimum((1 - light) / above, light / below), 1)
    return np.stack(list((light + chroma * share).clip(0, 1)), -1)
