"""The arithmetic of perceptual path length."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

STEP = 1e-4


def lerp(start: Array, end: Array, t: ArrayLike) -> Array:
    return start + (end - start) * t


def slerp(start: Array, end: Array, t: ArrayLike) -> Array:
    """Along the great circle between two directions, at an even speed. The result has length 1."""
    start, end = _unit(start), _unit(end)
    cosine = (start * end).sum(-1, keepdims=True)
    angle = t * jnp.arccos(cosine.clip(-1, 1))
    return _unit(start * jnp.cos(angle) + _unit(end - cosine * start) * jnp.sin(angle))


def central_mean(values: np.ndarray) -> float:
    """Of the values from the 1st percentile to the 99th, both rounded outwards to a sample."""
    low, high = np.percentile(values, 1, method="lower"), np.percentile(values, 99, method="higher")
    return float(values[(low <= values) & (values <= high)].mean(dtype=np.float64))


def _unit(x: Array) -> Array:
    return x / jnp.sqrt(jnp.square(x).sum(-1, keepdims=True) + 1e-30)
