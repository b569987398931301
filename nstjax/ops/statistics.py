"""Statistics of one feature map, [height, width, channels], always summed in float32."""

import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from nstjax.ops import precision
from nstjax.ops.platforms import by_platform
from nstjax.ops.rows import parts

# XLA transposes a product's left side in full; in chunks, that copy stays in the cache.
_CPU_CHUNK_VALUES = 1 << 18


class Moments(NamedTuple):
    mean: Array
    gram: Array

    @property
    def covariance(self) -> Array:
        return self.gram - jnp.outer(self.mean, self.mean)


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    return jnp.matmul(a, b, precision=lax.Precision.HIGHEST)


@jax.jit(static_argnames="rounded")
def moments(features: Array, weights: Array | None = None, rounded: bool = False) -> Moments:
    """The mean and F F' / N, with positions counted by `weights`, [height, width].

    `rounded` is for features from mixed precision, which lose nothing more in a GPU's tensor cores.
    """
    mixed = rounded and precision.is_mixed()
    product = lax.Precision.HIGH if mixed else lax.Precision.HIGHEST
    # A map that is split unevenly over devices would be gathered in order to flatten it.
    places = (-1,) if parts() == 1 else features.shape[:-1]
    rows = features.reshape(*places, features.shape[-1]).astype(jnp.float32)
    if weights is None:
        count = math.prod(features.shape[:-1])
        return Moments(*(total / count for total in _sums(product, rows, None)))
    shares = lax.stop_gradient(weights / jnp.maximum(weights.sum(), 1e-6)).reshape(*places, 1)
    return Moments(*_sums(product, rows, shares))


def _direct_sums(
    rows: Array, shares: Array | None, product: lax.Precision = lax.Precision.HIGHEST
) -> tuple[Array, Array]:
    weighted, places = rows if shares is None else rows * shares, tuple(range(rows.ndim - 1))
    left = jnp.moveaxis(weighted, -1, 0)
    return weighted.sum(places), jnp.tensordot(left, rows, len(places), precision=product)


def _chunked_sums(rows: Array, shares: Array | None) -> tuple[Array, Array]:
    count, channels = rows.shape
    length = max(_CPU_CHUNK_VALUES // channels, 4 * channels)
    chunks = math.ceil(count / length) - 1
    if chunks < 2:
        return _direct_sums(rows, shares)

    def part(start: Array | int, size: int) -> tuple[Array, Array]:
        arrays = (rows, shares)
        return _direct_sums(
            *jax.tree.map(lambda a: lax.dynamic_slice_in_dim(a, start, size), arrays)
        )

    def add(index: Array, totals: tuple[Array, Array]) -> tuple[Array, Array]:
        return jax.tree.map(jnp.add, totals, part(index * length, length))

    return lax.fori_loop(0, chunks, add, part(chunks * length, count - chunks * length))


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _sums(product: lax.Precision, rows: Array, shares: Array | None) -> tuple[Array, Array]:
    direct = functools.partial(_direct_sums, product=product)
    return by_platform(rows, shares, cpu=_chunked_sums, default=direct)


def _sums_backward(
    product: lax.Precision, residuals: tuple, cotangents: tuple[Array, Array]
) -> tuple[Array, None]:
    """One product where automatic differentiation would make two."""
    (rows, shares), (for_sum, for_gram) = residuals, cotangents
    gradient = jnp.matmul(rows, for_gram + for_gram.T, precision=product) + for_sum
    return gradient if shares is None else gradient * shares, None


_sums.defvjp(lambda product, *arrays: (_sums(product, *arrays), arrays), _sums_backward)
