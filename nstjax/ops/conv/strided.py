"""A strided convolution for CPUs: XLA's own, on strips small enough for the cache."""

import functools

import jax
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.conv.border import Border, take_pixels
from nstjax.ops.conv.rewrite import convolve_in_blocks
from nstjax.ops.conv.routines import LAYOUT
from nstjax.ops.conv.strips import Strips

_VALUES_PER_STRIP = 1_500_000  # That the kernel reads, counting overlaps.


@functools.partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def convolve_strided(x: Array, kernel: Array, stride: int, border: Border) -> Array:
    side = len(kernel)
    if not border.copies:
        x, border = jnp.pad(x, [(0, 0), *[(border.margin,) * 2] * 2, (0, 0)]), Border(0)
    rows, columns = map(border.sources, x.shape[1:3])
    height, width = ((len(line) - side) // stride + 1 for line in (rows, columns))
    strips = Strips.plan(len(x), height, width, 1, _VALUES_PER_STRIP // kernel[..., 0].size)

    def compute(top: Array) -> Array:
        own = lax.dynamic_slice_in_dim(rows, top * stride, (strips.rows - 1) * stride + side)
        strip = take_pixels(x, own[:, None], columns)
        return lax.conv_general_dilated(
            strip, kernel, (stride, stride), "VALID", dimension_numbers=LAYOUT
        )

    return strips.fill(compute, after=x)


def _backward(stride: int, border: Border, inputs: tuple[Array, Array], cotangent: Array) -> tuple:
    """XLA's own gradients are very slow, so these are the rewrite's."""

    def rewritten(x: Array, kernel: Array) -> Array:
        return convolve_in_blocks(x, kernel, jnp.zeros(kernel.shape[-1]), stride, border, False)

    return jax.vjp(rewritten, *inputs)[1](cotangent)


convolve_strided.defvjp(lambda *args: (convolve_strided(*args), args[:2]), _backward)
