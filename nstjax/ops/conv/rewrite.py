"""Exact rewrites of other convolutions as 3x3 ones of stride 1."""

import math

import einops
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.ops.conv.border import Border
from nstjax.ops.conv.cpu import Options, convolve3x3


def absorb_upsampling(kernel: Array) -> Array:
    """The kernel whose four groups of outputs are the four phases of upsampling, then `kernel`."""
    phase, tap = np.ogrid[:2, :3]
    return _regroup(kernel, (phase + tap + 1) // 2, block=1)


def untranspose(kernel: Array) -> Array:
    """The same for a transposed convolution, where every other tap falls between the pixels."""
    phase, tap = np.ogrid[:2, : len(kernel)]
    doubled = phase + 3 - tap
    return _regroup(kernel, np.where(doubled % 2, -1, doubled // 2), block=1)


def convolve_in_blocks(
    x: Array, kernel: Array, bias: Array, stride: int, margin: int, relu: bool
) -> Array:
    """Move blocks of pixels into the channels, large enough that three blocks span the kernel."""
    side = len(kernel)
    phases = max(1, math.ceil((side - stride) / (2 * stride)))
    block = phases * stride
    height, width = ((size + 2 * margin - side) // stride + 1 for size in x.shape[1:3])
    pads = [
        (margin, (math.ceil(outputs / phases) + 2) * block - size - margin, 0)
        for outputs, size in zip((height, width), x.shape[1:3], strict=True)
    ]
    x = lax.pad(x, 0.0, [(0, 0, 0), *pads, (0, 0, 0)])
    x = einops.rearrange(x, "b (h i) (w j) c -> b h w (i j c)", i=block, j=block)
    phase, tap = np.ogrid[:phases, :side]
    kernel = _regroup(kernel, phase * stride + tap, block)
    y = convolve3x3(x, kernel, jnp.tile(bias, phases**2), Options(Border(0), relu))
    return depth_to_space(y, phases)[:, :height, :width]


def depth_to_space(x: Array, block: int) -> Array:
    return einops.rearrange(x, "b h w (i j c) -> b (h i) (w j) c", i=block, j=block)


def _regroup(kernel: Array, source: np.ndarray, block: int) -> Array:
    """`source[phase, tap]` is the pixel, of three blocks' worth, that a tap reads; -1 is none."""
    reads = np.float32(source[..., None] == np.arange(3 * block)).reshape(*source.shape, 3, block)
    grouped = jnp.einsum("puyi,qvxj,uvck->yxijcpqk", reads, reads, kernel)
    return einops.rearrange(grouped, "y x i j c p q k -> y x (i j c) (p q k)")
