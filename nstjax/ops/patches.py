"""Patch matching in bounded memory."""

import einops
import jax
import jax.numpy as jnp
from jax import Array, lax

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
    directions = patches * lax.rsqrt(jnp.square(patches).sum(1, keepdims=True) + 1e-12)

    def best(query: Array) -> Array:
        return jnp.where(allowed, directions @ query, -jnp.inf).argmax()

    return lax.map(best, queries, batch_size=max(1, _SCORES_AT_ONCE // len(patches)))


def random_crops(images: Array, keys: Array, side: int) -> Array:
    """For each key, a square from anywhere in any of the images."""
    count, height, width, channels = images.shape
    limits = jnp.array([count, height - side + 1, width - side + 1, 1])

    def crop(key: Array) -> Array:
        corner = jax.random.randint(key, (4,), 0, limits)
        return lax.dynamic_slice(images, list(corner), (1, side, side, channels))[0]

    return jax.vmap(crop)(keys)
