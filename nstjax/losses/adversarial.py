"""Losses on a critic's scores."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array


def hinge(scores: Array) -> Array:
    """Zero once every score is 1 or more."""
    return jnp.maximum(1 - scores, 0).mean()


def logistic(scores: Array) -> Array:
    """Falls towards zero as the scores rise."""
    return jax.nn.softplus(-scores).mean()


def squared_slopes(critic: Callable[[Array], Array], images: Array) -> Array:
    """For each image, the squared length of the gradient of the critic's summed scores."""
    return jnp.square(jax.grad(lambda x: critic(x).sum())(images)).sum((1, 2, 3))


def r1_penalty(critic: Callable[[Array], Array], real: Array) -> Array:
    """Mescheder et al., 2018."""
    return squared_slopes(critic, real).mean() / 2


def gradient_penalty(critic: Callable[[Array], Array], blends: Array) -> Array:
    """WGAN-GP's (Gulrajani et al., 2017): zero where the slope is 1."""
    return jnp.square(jnp.sqrt(squared_slopes(critic, blends) + 1e-12) - 1).mean()
