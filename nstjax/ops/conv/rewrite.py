"""Exact rewrites of other convolutions as 3x3 ones of stride 1."""

import functools
import math

import einops
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from nstjax.ops import resample
from nstjax.ops.conv.border import Border, take_pixels
from nstjax.ops.conv.cpu import Options, convolve3x3


def absorb_upsampling(kernel: Array) -> Array:
    """The kernel whose four groups of outputs are the four phases of upsampling, then `kernel`."""
    phase, tap = np.ogrid[:2, :3]
    return _regroup(kernel, (phase + tap + 1) // 2, block=1)


def absorb_blurred_upsampling(kernel: Array) -> Array:
    """The same with `resample.blur` after it. The outermost pixels come out wrong."""
    phase, tap = np.ogrid[:2, :3]
    shares = enumerate((0.25, 0.5, 0.25))
    reads = sum(share * _one_hot((phase + tap + spot) // 2, 1) for spot, share in shares)
    return _gathered(kernel, reads)


def untranspose(kernel: Array) -> Array:
    """The same for a transposed convolution, where every other tap falls between the pixels."""
    phase, tap = np.ogrid[:2, : len(kernel)]
    doubled = phase + 3 - tap
    return _regroup(kernel, np.where(doubled % 2, -1, doubled // 2), block=1)


def block_kernel(kernel: Array, stride: int) -> Array:
    """The kernel that `convolve_in_blocks` runs."""
    phases = _phases(len(kernel), stride)
    phase, tap = np.ogrid[:phases, : len(kernel)]
    return _regroup(kernel, phase * stride + tap, phases * stride)


def _phases(side: int, stride: int) -> int:
    return max(1, math.ceil((side - stride) / (2 * stride)))


def convolve_in_blocks(
    x: Array,
    kernel: Array,
    bias: Array,
    stride: int,
    border: Border,
    relu: bool,
    prepared: Array | None = None,
) -> Array:
    """Move blocks of pixels into the channels, large enough that three blocks span the kernel."""
    side = len(kernel)
    phases = _phases(side, stride)
    block = phases * stride
    height, width = ((size + 2 * border.margin - side) // stride + 1 for size in x.shape[1:3])
    blocks = tuple(math.ceil(outputs / phases) + 2 for outputs in (height, width))
    y = convolve3x3(
        _to_blocks(x, border, blocks, block),
        block_kernel(kernel, stride),
        jnp.tile(bias, phases**2),
        Options(Border(0), relu, phases=phases),
        prepared,
    )
    return y[:, :height, :width]


@functools.partial(jax.custom_vjp, nondiff_argnums=(1, 2, 3))
def _to_blocks(x: Array, border: Border, blocks: tuple[int, ...], block: int) -> Array:
    """`_padded_blocks` as one gather, which also takes in whatever elementwise work made `x`."""
    if not border.copies:
        return _padded_blocks(x, border, blocks, block)
    # The kernel has no taps beyond the border, so any pixel will do there.
    rows, columns = (
        np.resize(border.sources(size), (count, block))
        for size, count in zip(x.shape[1:3], blocks, strict=True)
    )
    picked = take_pixels(x, rows[:, None, :, None], columns[None, :, None, :])
    return lax.optimization_barrier(picked).reshape(len(x), *blocks, -1)


def _padded_blocks(x: Array, border: Border, blocks: tuple[int, ...], block: int) -> Array:
    x, margin = border.pad_copies(x)
    pads = [
        (margin, n * block - size - margin, 0) for n, size in zip(blocks, x.shape[1:3], strict=True)
    ]
    return resample.space_to_depth(lax.pad(x, 0.0, [(0, 0, 0), *pads, (0, 0, 0)]), block)


def _to_blocks_backward(
    border: Border, blocks: tuple[int, ...], block: int, x: Array, cotangent: Array
) -> tuple[Array]:
    """A gather's own transpose is a scatter, which is slow."""
    return jax.linear_transpose(lambda x: _padded_blocks(x, border, blocks, block), x)(cotangent)


_to_blocks.defvjp(lambda x, *rest: (_to_blocks(x, *rest), x), _to_blocks_backward)


def _regroup(kernel: Array, source: np.ndarray, block: int) -> Array:
    """`source[phase, tap]` is the pixel, of three blocks' worth, that a tap reads; -1 is none."""
    return _gathered(kernel, _one_hot(source, block))


def _one_hot(source: np.ndarray, block: int) -> np.ndarray:
    return np.float32(source[..., None] == np.arange(3 * block)).reshape(*source.shape, 3, block)


def _gathered(kernel: Array, reads: ArrayLike) -> Array:
    grouped = jnp.einsum("puyi,qvxj,uvck->yxijcpqk", reads, reads, kernel)
    return einops.rearrange(grouped, "y x i j c p q k -> y x (i j c) (p q k)")
