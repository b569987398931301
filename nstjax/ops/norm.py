"""The arithmetic of instance and batch norm, on maps of [batch, height, width, channels].

Only the variance subtracts the mean from the map: XLA would store a difference that had two uses.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

EPSILON = 1e-5


@jax.custom_jvp
def mean_variance(x: Array) -> tuple[Array, Array]:
    """Of each image's channels: [batch, channels]. The variance is biased."""
    mean = x.mean((1, 2))
    return mean, jnp.square(x - mean[:, None, None]).mean((1, 2))


@mean_variance.defjvp
def _mean_variance_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[tuple, tuple]:
    (x,), (change,) = primals, tangents
    mean, variance = mean_variance(x)
    shift = change.mean((1, 2))
    return (mean, variance), (shift, 2 * ((x * change).mean((1, 2)) - mean * shift))


def normalize(x: Array, mean: Array, variance: Array, scale: Array, shift: Array) -> Array:
    """Every argument after the first is [channels] or [batch, channels]."""
    gain = scale * lax.rsqrt(variance + EPSILON)
    return x * gain[..., None, None, :] + (shift - mean * gain)[..., None, None, :]
