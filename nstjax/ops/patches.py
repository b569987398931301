"""Patch matching in bounded memory."""

import itertools
from collections.abc import Callable

import einops
import jax
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.platforms import is_symbolic

_SCORES_AT_ONCE = 1 << 23


def extract_patches(features: Array, side: int = 3, stride: int = 1) -> Array:
    """Every unpadded patch of [height, width, channels], as [patches, side * side * channels]."""
    height, width = (size - side + 1 for size in features.shape[:2])
    shifted = [
        features[i : i + height : stride, j : j + width : stride]
        for i in range(side)
        for j in range(side)
    ]
    return einops.rearrange(jnp.stack(shifted, 2), "h w s c -> (h w) (s c)")


def best_matches(queries: Array, patches: Array, allowed: Array) -> Array:
    """For each query, the index of the allowed patch of highest normalised correlation."""
    queries, patches = lax.stop_gradient((queries, patches))
    best = _matcher(patches, allowed)
    return lax.map(best, queries, batch_size=max(1, _SCORES_AT_ONCE // len(patches)))


@jax.jit(static_argnums=(4, 5))
def swap_patches(
    padded: Array, votes: Array, style: Array, weights: Array, side: int, stride: int = 1
) -> Array:
    """Every patch of a map is replaced by its best match in `style`, and overlaps are averaged.

    The map comes with a margin of side // 2, and goes without. `votes` weigh its patches, by their
    centres, and `weights` say which of the style's cells may be used.
    """
    height, width = votes.shape
    counted = extract_patches(weights[..., None], side, stride).min(1)
    best = _matcher(
        lax.stop_gradient(extract_patches(style, side, stride)), counted >= counted.max() / 2
    )

    def match_row(top: Array) -> Array:
        lines = lax.dynamic_slice_in_dim(lax.stop_gradient(padded), top, side)
        return best(extract_patches(lines, side))

    at_once = None if is_symbolic(height) else max(1, _SCORES_AT_ONCE // (len(counted) * width))
    found = lax.map(match_row, jnp.arange(height), batch_size=at_once)
    rows, columns = jnp.divmod(found, (style.shape[1] - side) // stride + 1)
    corners, votes = (
        jnp.pad(x, side // 2) for x in (stride * (rows * style.shape[1] + columns), votes)
    )
    cells, total, count = style.reshape(-1, style.shape[-1]), jnp.zeros(()), jnp.zeros(())
    for i, j in itertools.product(range(side), repeat=2):
        over = tuple(slice(side - 1 - k, side - 1 - k + n) for k, n in ((i, height), (j, width)))
        total += votes[over][..., None] * cells[corners[over] + i * style.shape[1] + j]
        count += votes[over][..., None]
    return total / jnp.maximum(count, 1)


def first_largest(scores: Array) -> Array:
    """`argmax` of the last axis, as two plain reductions: XLA vectorises only those on a CPU."""
    count = scores.shape[-1]
    largest = scores == scores.max(-1, keepdims=True)
    return jnp.where(largest, jnp.arange(count, dtype=jnp.float32), count - 1).min(-1).astype(int)


def _matcher(patches: Array, allowed: Array) -> Callable[[Array], Array]:
    directions = (patches * lax.rsqrt(jnp.square(patches).sum(1, keepdims=True) + 1e-12)).T
    return lambda queries: first_largest(jnp.where(allowed, queries @ directions, -jnp.inf))


def random_crops(images: Array, keys: Array, side: int) -> Array:
    """For each key, a square from anywhere in any of the images."""
    count, height, width, channels = images.shape
    limits = jnp.array([count, height - side + 1, width - side + 1, 1])

    def crop(key: Array) -> Array:
        corner = jax.random.randint(key, (4,), 0, limits)
        return lax.dynamic_slice(images, list(corner), (1, side, side, channels))[0]

    return jax.vmap(crop)(keys)
