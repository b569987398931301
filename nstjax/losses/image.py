"""Losses on pixels."""

import jax.numpy as jnp
from jax import Array


def total_variation(image: Array) -> Array:
    """The mean squared difference between neighbours, down plus across. [..., h, w, c]."""
    return sum(jnp.square(jnp.diff(image, axis=axis)).mean() for axis in (-3, -2))  # type: ignore[return-value]
