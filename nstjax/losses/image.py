"""Losses on pixels."""

import jax.numpy as jnp
from jax import Array

from nstjax.ops.color import luminance
from nstjax.ops.resample import average_pool


def total_variation(image: Array) -> Array:
    """The mean squared difference between neighbours, down plus across. [..., h, w, c]."""
    return sum(jnp.square(jnp.diff(image, axis=axis)).mean() for axis in (-3, -2))  # type: ignore[return-value]


def tone_distance(images: Array, others: Array) -> Array:
    """Between batches' coarse light and shade, whatever their brightness and contrast: 0 to 4."""

    def tone(x: Array) -> Array:
        light = average_pool(average_pool(luminance(x)))
        light = light - light.mean((1, 2), keepdims=True)
        return light / jnp.sqrt(jnp.square(light).mean((1, 2), keepdims=True) + 1e-3)

    return jnp.square(tone(images) - tone(others)).mean()
