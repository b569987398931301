"""A 3x3 convolution for CPUs, with bias, ReLU and max pooling inside its strips.

The convolution and its two gradients are each other's derivatives, so every order is tuned.
"""

import functools
from typing import NamedTuple

import einops
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import CustomVJPPrimal, SymbolicZero

from nstjax.ops import resample
from nstjax.ops.conv import routines, winograd
from nstjax.ops.conv.border import Border
from nstjax.ops.conv.strips import Strips, take_rows

_NO_WINNER = 4


class Options(NamedTuple):
    """With `phases`, each output pixel's channels are spread over a square of that side."""

    border: Border
    relu: bool = False
    pool: bool = False
    phases: int = 1


def convolve3x3(
    x: Array, kernel: Array, bias: Array, options: Options, prepared: Array | None = None
) -> Array:
    if prepared is None:
        prepared = routines.prepare(lax.stop_gradient(kernel))
    return _forward(options, x, kernel, bias, prepared)[0]


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _forward(
    options: Options, x: Array, kernel: Array, bias: Array, prepared: Array
) -> tuple[Array, Array | None]:
    """The output and, if pooled, which of its four pixels each value came from."""
    shrink = 2 if options.pool else 1
    height, width = (
        (size + 2 * options.border.margin - 2) // shrink * shrink for size in x.shape[1:3]
    )
    correlate, tile, tiles = routines.choose(prepared, transpose=False)
    strips = Strips.plan(len(x), height, width, tile, tiles)

    def compute(top: Array) -> tuple[Array, Array | None]:
        y = correlate(strips.read(x, top, options.border))
        if options.pool:
            y, winners = _pool(y, bias, options.relu)
            return y[:, : height // 2, : width // 2], winners[:, : height // 2, : width // 2]
        y = y[:, :height, :width] + bias
        y = jnp.maximum(y, 0) if options.relu else y
        if options.phases > 1:
            y = einops.rearrange(y, "b h w (i c) -> b h i w c", i=options.phases)
        return y, None

    y, winners = strips.fill(compute, after=x, shrink=shrink)
    if options.phases > 1:  # Only now: XLA does not vectorise a loop that ends by flattening.
        y = einops.rearrange(y, "b h i w (j c) -> b (h i) (w j) c", j=options.phases)
    return y, winners


def _pool(y: Array, bias: Array, relu: bool) -> tuple[Array, Array]:
    batch, height, width, channels = y.shape
    blocks = lax.optimization_barrier(y).reshape(batch, height // 2, 2, width // 2, 2, channels)
    corners = [blocks[:, :, i, :, j] for i in range(2) for j in range(2)]
    best = functools.reduce(jnp.maximum, corners)
    winners = jnp.int32(3)
    for index in (2, 1, 0):  # The first of equals wins, as in XLA and PyTorch.
        winners = jnp.where(corners[index] == best, index, winners)
    best = best + bias
    if relu:
        best, winners = jnp.maximum(best, 0), jnp.where(best > 0, winners, _NO_WINNER)
    return best, winners.astype(jnp.int8)


def _gated_rows(options: Options, cotangent: Array, gate: Array, rows: Array) -> Array:
    """Rows of the cotangent as it was before pooling and ReLU. The gate is winners or output."""
    if options.pool:
        corner = ((rows & 1) * 2)[:, None, :, None, None, None] + np.arange(2)[:, None]
        won = take_rows(gate, rows >> 1)[..., None, :] == corner.astype(jnp.int8)
        spread = jnp.where(won, take_rows(cotangent, rows >> 1)[..., None, :], 0.0)
        return spread.reshape(*spread.shape[:3], -1, spread.shape[-1])
    if options.relu:
        return jnp.where(take_rows(gate, rows) > 0, take_rows(cotangent, rows), 0.0)
    return take_rows(cotangent, rows)


def _gated(options: Options, size: tuple[int, ...], cotangent: Array, gate: Array) -> Array:
    """The same for the whole map, including an odd row or column that pooling dropped."""
    if not options.pool:
        return jnp.where(gate > 0, cotangent, 0.0) if options.relu else cotangent
    whole = _gated_rows(options, cotangent, gate, jnp.arange(2 * cotangent.shape[1])[None])[0]
    return jnp.pad(whole, ((0, 0), (0, size[0] % 2), (0, size[1] % 2), (0, 0)))


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _input_gradient(
    options: Options,
    size: tuple[int, ...],
    cotangent: Array,
    kernel: Array,
    gate: Array,
    prepared: Array,
) -> Array:
    copies = options.border.copies
    height, width = (side + 2 if copies else side for side in size)
    margin = 2 if copies else 2 - options.border.margin
    correlate, tile, tiles = routines.choose(prepared, transpose=True)
    strips = Strips.plan(len(cotangent), height, width, tile, tiles)
    reader = functools.partial(_gated_rows, options, cotangent, gate)
    rows = cotangent.shape[1] * (2 if options.pool else 1)

    def compute(top: Array) -> Array:
        return correlate(strips.read_zero_padded(reader, rows, top, margin))[:, :height, :width]

    gradient = strips.fill(compute, after=cotangent)
    return options.border.fold(gradient) if copies else gradient


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _kernel_gradient(border: Border, x: Array, cotangent: Array) -> Array:
    batch, height, width, outputs = cotangent.shape
    tile = winograd.tile_size(x.shape[-1], outputs)
    strips = Strips.plan(batch, height, width, tile, winograd.TILES_PER_WIDE_STRIP)

    def compute(top: Array) -> Array:
        return winograd.kernel_products(
            strips.read(x, top, border),
            strips.read_zero_padded(
                functools.partial(take_rows, cotangent), height, top, 0, overlap=0
            ),
        )

    return winograd.kernel_from_products(strips.sum(compute), tile)


def _linear(x: Array, kernel: Array, border: Border) -> Array:
    return convolve3x3(x, kernel, jnp.zeros(kernel.shape[-1]), Options(border))


def _forward_with_residuals(options: Options, *primals: CustomVJPPrimal) -> tuple[tuple, tuple]:
    x, kernel, bias, prepared = (primal.value for primal in primals)
    y, winners = _forward(options, x, kernel, bias, prepared)
    # Tracing the gradients of frozen weights only to discard them would double the start-up time.
    # The flag is a length: before 0.12, JAX keeps one tree of residuals for layers of one shape.
    trained = jnp.zeros(int(primals[1].perturbed or primals[2].perturbed))
    return (y, winners), (x, kernel, winners if options.pool else y, prepared, trained)


def _forward_backward(options: Options, residuals: tuple, cotangents: tuple) -> tuple:
    (x, kernel, gate, prepared, trained), cotangent = residuals, cotangents[0]
    if isinstance(cotangent, SymbolicZero):
        return None, None, None, None
    if options.phases > 1:
        cotangent, gate = (resample.space_to_depth(y, options.phases) for y in (cotangent, gate))
        options = options._replace(phases=1)
    for_x = _input_gradient(options, x.shape[1:3], cotangent, kernel, gate, prepared)
    if not trained.size:
        return for_x, None, None, None
    gated = _gated(options, x.shape[1:3], cotangent, gate)
    return for_x, _kernel_gradient(options.border, x, gated), gated.sum((0, 1, 2)), None


def _input_gradient_backward(
    options: Options, size: tuple[int, ...], residuals: tuple, outer: Array
) -> tuple:
    cotangent, kernel, gate, _ = residuals
    gated, pull_back = jax.vjp(lambda c: _gated(options, size, c, gate), cotangent)
    (for_cotangent,) = pull_back(_linear(outer, kernel, options.border))
    return for_cotangent, _kernel_gradient(options.border, outer, gated), None, None


def _kernel_gradient_backward(border: Border, residuals: tuple, outer: Array) -> tuple:
    x, cotangent = residuals
    prepared = routines.prepare(lax.stop_gradient(outer))
    for_x = _input_gradient(Options(border), x.shape[1:3], cotangent, outer, cotangent, prepared)
    return for_x, _linear(x, outer, border)


_forward.defvjp(_forward_with_residuals, _forward_backward, symbolic_zeros=True)
_input_gradient.defvjp(lambda *args: (_input_gradient(*args), args[2:]), _input_gradient_backward)
_kernel_gradient.defvjp(
    lambda *args: (_kernel_gradient(*args), args[1:]), _kernel_gradient_backward
)
