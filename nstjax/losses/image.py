"""Losses on pixels."""

import jax
import jax.numpy as jnp
from jax import Array

from nstjax.ops.color import luminance
from nstjax.ops.resample import average_pool, resize
from nstjax.ops.statistics import moments
from nstjax.ops.whitening import matrix_power, with_ridge


def total_variation(image: Array) -> Array:
    """The mean squared difference between neighbours, down plus across. [..., h, w, c]."""
    return sum(jnp.square(jnp.diff(image, axis=axis)).mean() for axis in (-3, -2))  # type: ignore[return-value]


def palette_distance(images: Array, others: Array) -> Array:
    """Between the means of batches' colours, and the roots of their covariances."""

    def palette(image: Array) -> Array:
        own = moments(image)
        return jnp.vstack([own.mean, matrix_power(with_ridge(own.covariance, 0, 1e-4), 0.5)])

    return jnp.square(jax.vmap(palette)(images) - jax.vmap(palette)(others)).sum((1, 2)).mean()


def detail_of(images: Array, size: tuple[int, ...]) -> Array:
    """For each cell of a batch's map of that size: from 0 where the picture is plain, towards 1."""
    light = luminance(images)
    mean, power = (resize(x, size, "linear") for x in (light, jnp.square(light)))
    variance = jnp.maximum(power - jnp.square(mean), 0)
    return variance / (variance + 0.08 * light.var((1, 2), keepdims=True) + 1e-4)


def tone_distance(images: Array, others: Array) -> Array:
    """Between batches' coarse light and shade, whatever their brightness and contrast: 0 to 4."""

    def tone(x: Array) -> Array:
        light = average_pool(average_pool(luminance(x)))
        light = light - light.mean((1, 2), keepdims=True)
        return light / jnp.sqrt(jnp.square(light).mean((1, 2), keepdims=True) + 1e-3)

    return jnp.square(tone(images) - tone(others)).mean()
