"""Picks the fastest way to correlate one strip with a 3x3 kernel, by its channel counts."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import einops
import jax
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.conv import winograd

LAYOUT = ("NHWC", "HWIO", "NHWC")

# With fewer channels than this on one side, Winograd's transforms cost more than they save.
_THIN = 8
_THIN_ROWS = 16
# With this many times more on one side, it pays to transform along the height alone.
_LOPSIDED = 8
_ROW_VALUES = 40_000


class Routine(NamedTuple):
    correlate: Callable[[Array], Array]
    tile: int
    tiles_per_strip: int


@jax.jit
def prepare(kernel: Array) -> Array:
    """The kernel in the form that `choose` takes."""
    few, many = sorted(kernel.shape[2:])
    if few < _THIN:
        return kernel
    lopsided = many >= _LOPSIDED * few
    return winograd.transform_rows(kernel) if lopsided else winograd.transform_kernel(kernel)


def choose(prepared: Array, transpose: bool) -> Routine:
    """With `transpose`, the routine for the mirrored kernel with inputs and outputs swapped."""
    inputs, outputs = prepared.shape[-2:]
    if prepared.ndim == 3:
        correlate = winograd.row_correlator(prepared, transpose)
        return Routine(correlate, len(prepared) - 2, _ROW_VALUES // (inputs + outputs))
    if min(inputs, outputs) >= _THIN:
        correlate = winograd.correlator(prepared, transpose)
        return Routine(correlate, len(prepared) - 2, winograd.tiles_per_strip(inputs, outputs))
    kernel = prepared[::-1, ::-1].swapaxes(2, 3) if transpose else prepared
    return Routine(functools.partial(_correlate_thin, kernel=kernel), _THIN_ROWS, 16)


def _correlate_thin(strip: Array, kernel: Array) -> Array:
    x = einops.rearrange(lax.optimization_barrier(strip), "i b r w c -> (b r) i w c")
    if kernel.shape[2] < _THIN:
        y = lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=LAYOUT)
    else:
        # All nine taps in one product, which reads the many channels only once.
        taps = jnp.einsum("bhwc,ijck->bhwijk", x, kernel)
        height, width = x.shape[1] - 2, x.shape[2] - 2
        shifted = (taps[:, i : i + height, j : j + width, i, j] for i in range(3) for j in range(3))
        y = functools.reduce(lax.add, shifted)
    return einops.rearrange(y, "(b r) i w k -> b (r i) w k", b=strip.shape[1])
