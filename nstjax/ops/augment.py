"""Differentiable random changes of one image from -1 to 1 (Karras et al., 2020)."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.ops.statistics import matmul

_GREY = np.full((3, 3), 1 / 3, np.float32)  # Projects a colour on the axis of brightness.
_AROUND_GREY = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], np.float32) / 3**0.5


def augment(image: Array, key: Array, chance: Array) -> Array:
    """Each of twelve changes happens with that chance, so a critic can still tell the original."""
    for_coins, for_even, for_normal = jax.random.split(key, 3)
    coins = jax.random.uniform(for_coins, (12,)) < chance
    even, normal = jax.random.uniform(for_even, (7,)), jax.random.normal(for_normal, (7,))
    side = len(image)
    moved = _moved(
        image,
        mirror=coins[0] & (even[0] < 0.5),
        quarters=coins[1] * jnp.floor(4 * even[1]),
        angle=coins[2] * 2 * jnp.pi * even[2],
        scales=2 ** (0.2 * (coins[3] * normal[0] + coins[4] * normal[1] * np.array([1, -1]))),
        shift=coins[5] * jnp.round((2 * even[3:5] - 1) * side / 8)
        + coins[6] * normal[2:4] * side / 8,
    )
    moved = (moved + coins[7] * 0.2 * normal[4]) * 2 ** (coins[8] * 0.5 * normal[5])
    luma = jnp.where(coins[9] & (even[5] < 0.5), -1, 1)
    if image.shape[-1] == 1:
        return moved * luma
    hue, saturation = coins[10] * 2 * jnp.pi * even[6], 2 ** (coins[11] * normal[6])
    chroma = jnp.cos(hue) * (np.eye(3) - _GREY) + jnp.sin(hue) * _AROUND_GREY
    return matmul(moved, luma * _GREY + saturation * chroma)


def _moved(
    image: Array, mirror: Array, quarters: Array, angle: Array, scales: Array, shift: Array
) -> Array:
    """Bilinear, with mirrored edges. Flips, quarter turns and whole shifts only move pixels."""
    centre = (len(image) - 1) / 2
    rows, columns = np.indices(image.shape[:2], np.float32) - centre
    columns = jnp.where(mirror, -columns, columns) * scales[1]
    rows = rows * scales[0]
    turn = angle + quarters * jnp.pi / 2
    places = [
        jnp.cos(turn) * rows - jnp.sin(turn) * columns + centre + shift[0],
        jnp.sin(turn) * rows + jnp.cos(turn) * columns + centre + shift[1],
    ]
    sample = functools.partial(jax.scipy.ndimage.map_coordinates, order=1, mode="mirror")
    return jax.vmap(sample, (2, None), 2)(image, places)
