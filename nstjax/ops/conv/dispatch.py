"""Chooses between the CPU routines and XLA's own convolution."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import DTypeLike

from nstjax.ops import platforms, precision, resample, rows
from nstjax.ops.conv import rewrite, routines, taps
from nstjax.ops.conv.border import Border, Padding
from nstjax.ops.conv.cpu import Options, convolve3x3
from nstjax.ops.conv.strided import convolve_strided

# Doubling goes by `taps` up to this many pixels, and from this many pairs of channels.
_SMALL_MAP, _WIDE = 32 * 32, 512 * 256
_FEW_PIXELS = 32  # In the whole batch. So few do not repay reading a wide, transformed kernel.


class Layer(NamedTuple):
    stride: int = 1
    padding: Padding = "zeros"
    upsample: bool = False
    relu: bool = False
    pool: bool = False
    transposed: bool = False
    downsample: bool = False


@functools.partial(jax.jit, static_argnames=(*Layer._fields, "tuned"))
def convolve(
    x: Array,
    kernel: Array,
    bias: Array | None = None,
    *,
    stride: int = 1,
    padding: Padding = "zeros",
    upsample: bool = False,
    transposed: bool = False,
    downsample: bool = False,
    relu: bool = False,
    pool: bool = False,
    tuned: bool = True,
    prepared: Array | None = None,
) -> Array:
    """Nearest x2 upsampling, convolution, bias, ReLU and 2x2 max pooling, in that order.

    The kernel is [side, side, inputs, outputs]. Each edge is padded by (side - 1) // 2, as PyTorch
    models do. `prepared` is from `prepare_kernel`, for a kernel that is used many times. The
    result is float32, and has reverse-mode derivatives of any order. Without `tuned`, a CPU runs
    XLA's own convolution: quick to compile for one forward pass, but with very slow gradients.

    `transposed` doubles the size as PyTorch's ConvTranspose2d of stride 2 and padding 1 does, with
    a kernel of side 3 or 4. `downsample` takes the 2x2 mean of a plain 3x3 convolution.
    """
    side, width, inputs, outputs = kernel.shape
    if x.ndim != 4 or side != width or x.shape[-1] != inputs:
        raise ValueError(f"cannot convolve a map of shape {x.shape} with a kernel {kernel.shape}")
    if transposed and (side not in (3, 4) or stride > 1 or upsample or padding != "zeros"):
        raise ValueError("a transposed convolution has a side of 3 or 4, and zero padding")
    layer = Layer(stride, padding, upsample, relu, pool, transposed, downsample)
    if downsample and (upsample or not _is_plain(layer, side) or x.shape[1] % 2 or x.shape[2] % 2):
        raise ValueError("only a plain 3x3 convolution of an even map downsamples")
    bias = jnp.zeros(outputs) if bias is None else bias
    dtype = jnp.bfloat16 if precision.is_mixed() else jnp.float32
    tuned = tuned and platforms.can_tune(x)
    on_cpu = functools.partial(_by_rewriting, prepared=prepared) if tuned else by_xla
    y = lax.platform_dependent(
        *(array.astype(jnp.float32) for array in (rows.split(x), kernel, bias)),
        cpu=functools.partial(on_cpu, layer),
        default=functools.partial(by_xla, layer, dtype=dtype),
    )
    return rows.split(y)


def prepare_kernel(kernel: Array, **fields: Any) -> Array | None:
    """The work that `convolve` with these keywords would repeat, or None if there is none."""
    layer = Layer(**fields)
    if jax.default_backend() != "cpu" or len(kernel) == 1 or layer.stride > 1 or layer.downsample:
        return None
    if layer.upsample and _is_plain(layer, len(kernel)) and _is_wide(kernel):
        return taps.side_by_side(kernel)
    as_is = len(kernel) == 3 and not _doubles_by_phases(layer, 3)
    return routines.prepare(kernel if as_is else _as_3x3(layer, kernel))


def by_xla(
    layer: Layer, x: Array, kernel: Array, bias: Array, dtype: DTypeLike = jnp.float32
) -> Array:
    # Two taps that meet the same pixel are added first, which leaves 4 products in 9.
    if layer.upsample and _is_plain(layer, len(kernel)):
        layer = layer._replace(upsample=False, transposed=True)
        kernel = _with_neighbours(kernel)[::-1, ::-1]
    elif layer.downsample:
        layer, kernel = layer._replace(stride=2), _with_neighbours(kernel) / 4
    stride, padding, upsample, relu, pool, transposed, _ = layer
    x, kernel = x.astype(dtype), kernel.astype(dtype)
    x, margin = Border.of(padding, len(kernel)).gathered(resample.repeat2x(x) if upsample else x)
    pads, spread = (margin, margin), 1
    if transposed:
        kernel, pads, spread = kernel[::-1, ::-1], (len(kernel) - 2, 2), 2
    y = lax.conv_general_dilated(
        x, kernel, (stride,) * 2, [pads] * 2, (spread,) * 2, dimension_numbers=routines.LAYOUT
    )
    if relu:  # In `dtype`, for less traffic. The late cast keeps the bias's gradient in float32.
        y = jax.nn.relu(y + jnp.broadcast_to(bias, y.shape).astype(dtype))
    else:
        y = y.astype(jnp.float32) + bias
    return (resample.max_pool(y) if pool else y).astype(jnp.float32)


def _by_rewriting(
    layer: Layer, x: Array, kernel: Array, bias: Array, prepared: Array | None
) -> Array:
    """Everything becomes a matrix product or a 3x3 convolution of stride 1."""
    stride, padding, upsample, relu, pool, *_ = layer
    side = len(kernel)
    if (y := _by_taps(layer, x, kernel, prepared)) is not None:
        y = jax.nn.relu(y + bias) if relu else y + bias
    elif _doubles_by_phases(layer, side):
        # Reflecting a doubled map repeats the edge of the original.
        border = Border.of("edge" if padding == "reflect" else padding, 3)
        options = Options(border, relu, phases=2)
        y = convolve3x3(x, _as_3x3(layer, kernel), jnp.tile(bias, 4), options, prepared)
    else:
        x, border = resample.repeat2x(x) if upsample else x, Border.of(padding, side)
        if (side, stride) == (3, 1):
            return convolve3x3(x, kernel, bias, Options(border, relu, pool), prepared)
        if side == 1:
            y = x[:, ::stride, ::stride] @ kernel[0, 0] + bias
            y = jax.nn.relu(y) if relu else y
        elif stride > 1:
            y = convolve_strided(x, kernel, stride, border) + bias
            y = jax.nn.relu(y) if relu else y
        else:
            y = rewrite.convolve_in_blocks(x, kernel, bias, stride, border, relu, prepared)
    return resample.max_pool(y) if pool else y


def _by_taps(layer: Layer, x: Array, kernel: Array, prepared: Array | None) -> Array | None:
    """Without bias, where `taps` is the fastest way."""
    if not _is_plain(layer, len(kernel)):
        return None
    wide, pixels = _is_wide(kernel), x.shape[1] * x.shape[2]
    if layer.downsample:
        return taps.halve(x, kernel)
    if not layer.upsample:
        return taps.keep(x, kernel) if wide and len(x) * pixels <= _FEW_PIXELS else None
    if wide and prepared is not None:
        return taps.double(x, prepared)
    return taps.double(x, taps.side_by_side(kernel)) if wide or pixels <= _SMALL_MAP else None


def _is_plain(layer: Layer, side: int) -> bool:
    return (side, layer.stride, layer.padding, layer.transposed) == (3, 1, "zeros", False)


def _is_wide(kernel: Array) -> bool:
    return kernel.shape[2] * kernel.shape[3] >= _WIDE


def _with_neighbours(kernel: Array) -> Array:
    """The 4x4 sum of a 3x3 kernel at four places."""
    padded = jnp.pad(kernel, ((1, 1), (1, 1), (0, 0), (0, 0)))
    return padded[1:, 1:] + padded[:-1, 1:] + padded[1:, :-1] + padded[:-1, :-1]


def _doubles_by_phases(layer: Layer, side: int) -> bool:
    absorbed = layer.upsample and (side, layer.stride) == (3, 1) and layer.padding != "valid"
    return layer.transposed or absorbed


@functools.partial(jax.jit, static_argnums=0)
def _as_3x3(layer: Layer, kernel: Array) -> Array:
    if _doubles_by_phases(layer, len(kernel)):
        return (rewrite.untranspose if layer.transposed else rewrite.absorb_upsampling)(kernel)
    return rewrite.block_kernel(kernel, layer.stride)
