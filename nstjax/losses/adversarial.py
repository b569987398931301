"""Losses on a critic's scores."""

import jax.numpy as jnp
from jax import Array


def hinge(scores: Array) -> Array:
    """Zero once every score is 1 or more."""
    return jnp.maximum(1 - scores, 0).mean()
