"""Colour transforms of one RGB image, [height, width, 3]."""

import jax
import jax.numpy as jnp
from jax import Array

from nstjax.ops.statistics import Moments, matmul, matrix_power

_LUMA = (0.299, 0.587, 0.114)


def luminance(image: Array) -> Array:
    return (image * jnp.array(_LUMA)).sum(-1, keepdims=True)


@jax.jit
def match_colors(image: Array, own: Moments, wanted: Moments) -> Array:
    """Move the image's colours from the first mean and covariance to the second."""
    ridge = 1e-4 * jnp.eye(3)
    whiten = matrix_power(own.covariance + ridge, -0.5)
    colorize = matrix_power(wanted.covariance + ridge, 0.5)
    return jnp.clip(matmul(image - own.mean, matmul(whiten, colorize)) + wanted.mean, 0, 1)


@jax.jit
def with_colors_of(image: Array, original: Array) -> Array:
    """The image's luminance with the original's chrominance, paler where that leaves the gamut."""
    light, chroma = luminance(image), original - luminance(original)
    room = jnp.where(chroma > 0, 1 - light, light) / jnp.maximum(jnp.abs(chroma), 1e-6)
    return jnp.clip(light + chroma * jnp.minimum(room.min(-1, keepdims=True), 1), 0, 1)
