"""How unlike each other the results of one content are: [contents, results, height, width, c]."""

import jax.numpy as jnp
from jax import Array, lax


def nearest_neighbor_entropy(variants: Array) -> Array:
    """The mean log of each result's mean squared distance to the nearest other (Ulyanov, 2017)."""
    distances = jnp.square(variants[:, :, None] - variants[:, None]).mean((3, 4, 5))
    nearest = jnp.where(jnp.eye(variants.shape[1], dtype=bool), jnp.inf, distances).min(2)
    return jnp.log(nearest + 1e-6).mean()


def feature_diversity(variants: Array) -> Array:
    """The mean absolute difference to the next result, over the mean feature (Li, 2017)."""
    others = lax.stop_gradient(jnp.roll(variants, 1, 1))
    axes = (1, 2, 3, 4)
    return (jnp.abs(variants - others).mean(axes) / (jnp.abs(others).mean(axes) + 1e-12)).mean()
