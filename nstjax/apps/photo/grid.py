"""A bilateral grid of colour maps (Chen and others, 2016), fitted small and applied at any size.

It is [rows, columns, levels of brightness, 4, 3]. Its nodes span the picture from edge to edge.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from nstjax.ops.color import luminance
from nstjax.ops.guided import local_affine, mapped

_NODES, _LEVELS = 9, 8


def fit_grid(
    rgb: Array, wanted: Array, weights: Array, usual: Array, ridge: float, nodes: int = _NODES
) -> Array:
    """The grid that turns one small picture most nearly into another.

    Where the picture says little, its slopes are the `usual` 3x3.
    """
    down, across = (_window(centres(side), nodes) for side in rgb.shape[:2])
    levels = _window(luminance(rgb)[..., 0], _LEVELS) * (weights[..., None] + 1e-6)

    def total(x: Array) -> Array:
        spread = levels[..., None] * x[:, :, None]
        return jnp.einsum("hwzc,hi,wj->ijzc", spread, down, across, precision="highest")

    count = total(jnp.ones_like(rgb[..., :1]))
    left = wanted - (rgb[..., None] * usual).sum(-2)
    grid = local_affine(rgb, left, lambda x: total(x) / count, ridge)
    return grid.at[..., :3, :].add(usual)


def apply_grid(grid: Array, rgb: Array, down: Any, across: Any) -> Array:
    """To [height, width, 3], whose rows and columns lie at those shares of the whole picture."""
    nodes, _, levels = grid.shape[:3]
    hats = jnp.maximum(1 - jnp.abs(down[:, None] * (nodes - 1) - jnp.arange(nodes)), 0)
    rows = jnp.matmul(hats, grid.reshape(nodes, -1), precision="highest").reshape(-1, 4, 3)
    column, right = _between(across, nodes)
    level, above = _between(luminance(jax.lax.stop_gradient(rgb))[..., 0], levels)
    first = (jnp.arange(down.size)[:, None] * nodes + column) * levels + level
    maps = sum(
        rows.at[first + i * levels + j].get(mode="promise_in_bounds", wrap_negative_indices=False)
        * (sideways * upwards)[..., None, None]
        for i, sideways in enumerate((1 - right, right))
        for j, upwards in enumerate((1 - above, above))
    )
    return mapped(rgb, maps)


def centres(length: int) -> Array:
    return (jnp.arange(length) + 0.5) / length


def _between(shares: Array, count: int) -> tuple[Array, Array]:
    """The node before each place, and how far it is to the next."""
    places = jnp.clip(shares, 0, 1) * (count - 1)
    before = places.astype(jnp.int32).clip(0, count - 2)
    return before, places - before


def _window(shares: Array, count: int) -> Array:
    """With long tails, so that an empty node follows the nearest pixels."""
    return (1 + jnp.square(shares[..., None] * (count - 1) - jnp.arange(count))) ** -3.0
