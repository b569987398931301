"""A whole layer of StyleGAN's generator in one pass over memory, for inference on a CPU.

The last layer's AdaIN is applied as a strip is read, and noise, bias and leaky ReLU as it is
written. A doubling and its blur are part of the kernel.
"""

import functools
from typing import NamedTuple

import einops
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.ops import resample
from nstjax.ops.conv import rewrite, routines
from nstjax.ops.conv.strips import Strips, take_rows

SLOPE = 0.2
_NARROW = 128  # Up to so many channels in and out, strips of twice the usual size are faster.

# How much of each of a line's first two and last two pixels a tap adds to the blurred end pixels.
_FIRST_READS = np.array([[1, 3, 2], [0, 0, 1], [0, 0, 0], [0, 0, 0]], np.float32) / 4
_EDGE_READS = np.stack([_FIRST_READS, _FIRST_READS[::-1, ::-1]])


class Styled(NamedTuple):
    """A map whose AdaIN is yet to be applied. The other three are [batch, channels]."""

    map: Array
    mean: Array
    gain: Array
    shift: Array

    def applied(self, part: Array | None = None) -> Array:
        """Centred first, as a flat channel's gain is huge."""
        mean, gain, shift = (values[:, None, None] for values in self[1:])
        return ((self.map if part is None else part) - mean) * gain + shift


class Ending(NamedTuple):
    """What follows the convolution. `noise` is [batch or 1, height, width]."""

    scale: float
    bias: Array
    noise: Array | None = None
    strength: Array | float = 0.0

    def applied(self, y: Array, noise: Array | None) -> Array:
        y = y * self.scale + self.bias
        return jax.nn.leaky_relu(
            y if noise is None else y + noise[..., None] * self.strength, SLOPE
        )


@functools.partial(jax.jit, static_argnames=("doubles", "blurs"))
def prepare(kernel: Array, doubles: bool, blurs: bool) -> Array:
    if doubles:
        kernel = (rewrite.absorb_blurred_upsampling if blurs else rewrite.absorb_upsampling)(kernel)
    return routines.prepare(kernel)


@functools.partial(jax.jit, static_argnames=("doubles", "blurs"))
def convolve_styled(
    x: Styled, kernel: Array, prepared: Array, ending: Ending, doubles: bool, blurs: bool
) -> Array:
    batch, height, width, inputs = x.map.shape
    correlate, tile, tiles = routines.choose(prepared, transpose=False)
    narrow = inputs + kernel.shape[-1] * 4**doubles <= _NARROW
    strips, noise = Strips.plan(batch, height, width, tile, tiles << narrow), ending.noise
    if doubles and noise is not None:
        noise = noise.reshape(-1, height, 2, width, 2)

    def compute(top: Array) -> Array:
        strip = strips.read_zero_padded(
            lambda rows: x.applied(take_rows(x.map, rows)), height, top, 1
        )
        y = correlate(strip)[:, :height, :width]
        if doubles:
            y = einops.rearrange(y, "b h w (i j c) -> b h i w j c", i=2, j=2)
        rows = functools.partial(lax.dynamic_slice_in_dim, allow_negative_indices=False)
        return ending.applied(y, None if noise is None else rows(noise, top, y.shape[1], 1))

    y = strips.fill(compute, after=x.map)
    if doubles and blurs:
        y = _with_true_edges(y, x, kernel, ending)
    return y.reshape(batch, height << doubles, width << doubles, -1)


def _with_true_edges(y: Array, x: Styled, kernel: Array, ending: Ending) -> Array:
    """The absorbed blur sees the convolution spill past the edge, where the true one sees zeros.

    `y` is [batch, height, 2, width, 2, channels]: reshaped first, it would be copied.
    """
    for axis, own in ((1, kernel), (2, kernel.swapaxes(0, 1))):
        # Both edges in one piece: an outermost pixel reaches two pixels of the small map.
        ends = x.applied(jnp.take(x.map, np.array([0, 1, -2, -1]), axis)).swapaxes(1, axis)
        taps = jnp.einsum("eri,brwc,ijck->bewjk", _EDGE_READS, ends, own)
        padded = jnp.pad(taps.repeat(2, 2), ((0, 0), (0, 0), (1, 1), (0, 0), (0, 0)))
        lines = padded[:, :, :-2, 0] + padded[:, :, 1:-1, 1] + padded[:, :, 2:, 2]
        lines = resample.blur_along(lax.optimization_barrier(lines), 2).swapaxes(1, axis)
        for side, place in enumerate((0, 2 * x.map.shape[axis] - 1)):
            noise = None if ending.noise is None else lax.index_in_dim(ending.noise, place, axis)
            line = ending.applied(lax.index_in_dim(lines, side, axis), noise)
            shape, start = list(y.shape), [0] * y.ndim
            shape[2 * axis - 1 : 2 * axis + 1] = 1, 1
            start[2 * axis - 1 : 2 * axis + 1] = divmod(place, 2)
            y = lax.dynamic_update_slice(y, line.reshape(shape), start)
    return y
