"""Changes of resolution."""

import functools
from collections.abc import Sequence

import einops
import jax
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.platforms import is_symbolic


def repeat2x(x: Array) -> Array:
    return einops.repeat(x, "b h w c -> b (h 2) (w 2) c")


def extended(x: Array, size: Sequence[int]) -> Array:
    """A batch that is mirrored out, or else cut back, at the bottom and right to that size."""
    if is_symbolic(*size, *x.shape[1:3]):  # Which is larger may not be known.
        for axis, wanted in enumerate(size, 1):
            x = jnp.take(x, mirrored_places(wanted, x.shape[axis]), axis, mode="clip")
        return x
    pads = [(0, max(side - own, 0)) for side, own in zip(size, x.shape[1:3], strict=True)]
    return jnp.pad(x, [(0, 0), *pads, (0, 0)], "symmetric")[:, : size[0], : size[1]]


def mirrored_places(count: int, length: Array | int) -> Array:
    """Which pixel of a line each place shows, if the line is mirrored again and again."""
    places = jnp.arange(count) % (2 * length)
    return jnp.minimum(places, 2 * length - 1 - places)


def space_to_depth(x: Array, block: int) -> Array:
    return einops.rearrange(x, "b (h i) (w j) c -> b h w (i j c)", i=block, j=block)


def max_pool(x: Array) -> Array:
    """2x2, dropping an odd last row or column."""
    return lax.platform_dependent(x, cpu=_largest, default=_largest_without_scatter)


def average_pool(x: Array) -> Array:
    """2x2, dropping an odd last row or column."""
    return _blocks(x).mean((2, 4))


def _blocks(x: Array) -> Array:
    batch, height, width, channels = x.shape
    even = x[:, : height // 2 * 2, : width // 2 * 2]
    return even.reshape(batch, height // 2, 2, width // 2, 2, channels)


def _largest(x: Array) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")


_largest_without_scatter = jax.custom_jvp(_largest)


@_largest_without_scatter.defjvp
def _largest_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    """The first of equal values wins. Its transpose is one elementwise pass."""
    blocks, largest = _blocks(*primals), _largest_without_scatter(*primals)
    first, second, third = (blocks[:, :, n // 2, :, n % 2] != largest for n in range(3))
    winner = jnp.int8(first) + jnp.int8(first & second) + jnp.int8(first & second & third)
    won = winner[:, :, None, :, None] == jnp.arange(4, dtype=jnp.int8).reshape(2, 1, 2, 1)
    return largest, jnp.where(won, _blocks(*tangents), 0).sum((2, 4), largest.dtype)


def resize(x: Array, size: tuple[int, ...], method: str = "lanczos3") -> Array:
    """Antialiased resizing of [..., height, width, channels]."""
    shape = (*x.shape[:-3], *size, x.shape[-1])
    return jax.image.resize(x, shape, method, precision=lax.Precision.HIGHEST)


@jax.jit
def sample_at_offsets(x: Array, offsets: Array) -> Array:
    """Bilinear samples of [height, width, channels] at each cell's [height, width, n, 2] offsets.

    The edges repeat outwards.
    """
    whole = jnp.floor(offsets)
    parts = jnp.stack([1 - (offsets - whole), offsets - whole])[..., None]
    rows, columns = jnp.indices(x.shape[:2])[..., None] + jnp.moveaxis(whole, -1, 0).astype(int)
    corners = (
        x.at[rows + i, columns + j].get(mode="clip", wrap_negative_indices=False)
        * (parts[i, ..., 0, :] * parts[j, ..., 1, :])
        for i in range(2)
        for j in range(2)
    )
    return functools.reduce(jnp.add, corners)


def cell_weights(weights: Array, features: Array) -> Array:
    """Weights of an image's pixels, [height, width], for the cells of its feature map."""
    return resize(weights[..., None], features.shape[:2], "linear")[..., 0]


@jax.custom_vjp
def blur(x: Array) -> Array:
    """By [1, 2, 1] / 4 along both sides, with zeros all around."""
    return blur_along(lax.optimization_barrier(blur_along(x, 1)), 2)


def blur_along(x: Array, axis: int) -> Array:
    padded = jnp.pad(x, [(int(n == axis),) * 2 for n in range(x.ndim)])
    before, centre, after = (
        lax.slice_in_dim(padded, n, n + x.shape[axis], 1, axis) for n in range(3)
    )
    return (before + 2 * centre + after) / 4


blur.defvjp(lambda x: (blur(x), None), lambda _, cotangent: (blur(cotangent),))
