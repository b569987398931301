"""Winograd's minimal filtering (Lavin and Gray, 2016) for one strip of a feature map.

A strip is [tile + 2, batch, tile rows, width, channels]: the input rows under each row of tiles.
Every pass is written in the form that XLA's CPU compiler vectorises best; docs/speed.md says why.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import einops
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
_ROW_TILE = 6
TILES_PER_WIDE_STRIP = 256


class Transforms(NamedTuple):
    """In one dimension, correlate(d, g) = output @ ((kernel @ g) * (input @ d))."""

    input: np.ndarray
    kernel: np.ndarray
    output: np.ndarray


@functools.cache
def transforms(tile: int, flipped: bool = False) -> Transforms:
    """Toom-Cook matrices. Flipped ones correlate with the mirror image of the same kernel."""

    def evaluate(terms: int) -> np.ndarray:
        finite = np.vander(_POINTS[: tile + 1], terms, increasing=True)
        return np.vstack([finite, np.eye(terms)[-1]])

    input_ = np.linalg.inv(evaluate(tile + 2)).T.round(12)
    output = evaluate(tile).T
    if flipped:
        input_, output = input_[:, ::-1], output[::-1]
    return Transforms(*(matrix.astype(np.float32) for matrix in (input_, evaluate(3), output)))


def tile_size(inputs: int, outputs: int) -> int:
    """Large tiles save the most arithmetic, but wide layers are bound by reading their kernels."""
    return 4 if inputs * outputs > 256 * 256 else 6


def tiles_per_strip(inputs: int, outputs: int) -> int:
    """A narrow layer's strip should fit the cache; a wide one's must repay reading the kernel."""
    return (
        TILES_PER_WIDE_STRIP if _is_wide(inputs, outputs) else max(50, 6400 // (inputs + outputs))
    )


def _is_wide(inputs: int, outputs: int) -> bool:
    return inputs * outputs > 128 * 256


def transform_kernel(kernel: Array) -> Array:
    """[3, 3, inputs, outputs] to [tile + 2, tile + 2, inputs, outputs]."""
    matrix = transforms(tile_size(*kernel.shape[2:])).kernel
    both = _times(np.kron(matrix, matrix), kernel.reshape(9, -1))
    return both.reshape(len(matrix), len(matrix), *kernel.shape[2:])


def correlator(transformed: Array, transpose: bool) -> Callable[[Array], Array]:
    """Maps a strip, whose width is whole tiles plus one, to [batch, rows, width, channels]."""
    matrices = transforms(len(transformed) - 2, flipped=transpose)
    if transpose and not _is_wide(*transformed.shape[2:]):
        # Once, not in each of many small strips. A wide kernel is too large to copy.
        transformed, transpose = transformed.swapaxes(2, 3), False
    return functools.partial(_correlate, transformed, matrices, transpose)


def _correlate(transformed: Array, matrices: Transforms, transpose: bool, strip: Array) -> Array:
    size = len(transformed)
    tiles = _to_tiles(strip, matrices.input)
    batch, rows, columns = tiles.shape[2:5]
    products = jnp.einsum(
        "ptk,pck->ptc" if transpose else "ptc,pck->ptk",
        tiles.reshape(size * size, -1, tiles.shape[-1]),
        transformed.reshape(size * size, *transformed.shape[2:]),
    )
    lines = _times(matrices.output, products.reshape(size, size, batch, rows, columns, -1))
    # With the position inside the tile next to the channels, each value is read only once.
    pixels = sum(lines[:, j, ..., None, :] * matrices.output[:, j, None] for j in range(size))
    return jnp.moveaxis(pixels, 0, 2).reshape(batch, rows * (size - 2), columns * (size - 2), -1)


def transform_rows(kernel: Array) -> Array:
    """Along the height alone, to tile + 2 matrices. The three taps across join the thinner side."""
    inputs, outputs = kernel.shape[2:]
    pattern = "p j c k -> p c (j k)" if inputs > outputs else "p j c k -> p (j c) k"
    return einops.rearrange(_times(transforms(_ROW_TILE).kernel, kernel), pattern)


def row_correlator(transformed: Array, transpose: bool) -> Callable[[Array], Array]:
    """As `correlator`, for `transform_rows`. It passes less often over the many channels."""
    matrices = transforms(_ROW_TILE, flipped=transpose)
    kernel = transformed.swapaxes(1, 2) if transpose else transformed
    shifts = (2, 1, 0) if transpose else (0, 1, 2)
    widens = kernel.shape[1] < kernel.shape[2]

    def correlate(strip: Array) -> Array:
        lines = _times(matrices.input, lax.optimization_barrier(strip))
        batch, rows, width = strip.shape[1], strip.shape[2], strip.shape[3] - 2
        if widens:
            lines = jnp.concatenate([lines[:, :, :, j : j + width] for j in shifts], -1)
        products = jnp.einsum("pbrwc,pck->pbrwk", lines, kernel)
        if not widens:
            taps = zip(jnp.split(products, 3, -1), shifts, strict=True)
            products = functools.reduce(lax.add, (tap[..., j : j + width, :] for tap, j in taps))
        pixels = _times(matrices.output, products)
        return jnp.moveaxis(pixels, 0, 2).reshape(batch, rows * _ROW_TILE, width, -1)

    return correlate


def kernel_products(strip: Array, cotangent: Array) -> Array:
    """One strip's share of the transformed kernel's gradient. The cotangent has no overlap rows."""
    matrices = transforms(len(cotangent))
    left, right = _to_tiles(strip, matrices.input), _to_tiles(cotangent, matrices.output.T)
    positions = len(strip) ** 2
    return jnp.einsum(
        "ptc,ptk->pck",
        left.reshape(positions, -1, left.shape[-1]),
        right.reshape(positions, -1, right.shape[-1]),
    )


def kernel_from_products(products: Array, tile: int) -> Array:
    matrix = transforms(tile).kernel
    return _times(np.kron(matrix, matrix).T, products).reshape(3, 3, *products.shape[1:])


def _to_tiles(strip: Array, matrix: np.ndarray) -> Array:
    """Apply a transform along both sides of every tile: [size, size, batch, rows, columns, c]."""
    size, taps = matrix.shape
    tile = size - 2
    blocks = lax.optimization_barrier(strip).reshape(*strip.shape[:3], -1, tile, strip.shape[-1])
    count = blocks.shape[3] - (taps > tile)
    columns = [blocks[:, :, :, j // tile : j // tile + count, j % tile] for j in range(taps)]
    lines = [
        functools.reduce(lax.add, (c * w for c, w in zip(columns, row, strict=True) if w))
        for row in matrix
    ]
    return _times(matrix, lax.optimization_barrier(jnp.stack(lines, axis=1)))


def _times(matrix: np.ndarray, array: Array) -> Array:
    return jnp.tensordot(matrix, array, 1)
