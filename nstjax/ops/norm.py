"""The arithmetic of instance and batch norm, on maps of [batch, height, width, channels]."""

import jax.numpy as jnp
from jax import Array, lax

EPSILON = 1e-5


def mean_variance(x: Array) -> tuple[Array, Array]:
    """Of each image's channels: [batch, channels]. The variance is biased."""
    mean = x.mean((1, 2))
    return mean, jnp.square(x - mean[:, None, None]).mean((1, 2))


def normalize(x: Array, mean: Array, variance: Array, scale: Array, shift: Array) -> Array:
    """Every argument after the first is [channels] or [batch, channels]."""
    gain = scale * lax.rsqrt(variance + EPSILON)
    mean, gain, shift = (value[..., None, None, :] for value in (mean, gain, shift))
    return (x - mean) * gain + shift
