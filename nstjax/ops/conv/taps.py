"""3x3 convolutions of a zero-padded map as one product, for small maps of many channels.

The kernel needs no transform, which would make it four times as long to read. Where the size
changes, the nine taps multiply the smaller map, and what is left is adding neighbours.
"""

import einops
import jax
import jax.numpy as jnp
from jax import Array, lax


def side_by_side(kernel: Array) -> Array:
    return einops.rearrange(kernel, "i j c k -> c (i j k)")


def keep(x: Array, kernel: Array) -> Array:
    """The plain convolution, as one product with each pixel's neighbours."""
    height, width = x.shape[1:3]
    padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    around = [padded[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
    return jnp.concatenate(around, -1) @ kernel.reshape(-1, kernel.shape[-1])


def double(x: Array, taps: Array) -> Array:
    """Nearest upsampling, then the convolution whose kernel is `side_by_side`."""
    return _spread((x.reshape(-1, len(taps)) @ taps).reshape(*x.shape[:3], 3, 3, -1))


def halve(x: Array, kernel: Array) -> Array:
    """The convolution, then a 2x2 mean: the transpose of `double`, with the taps mirrored."""
    batch, height, width, inputs = x.shape
    small = jax.ShapeDtypeStruct((batch, height // 2, width // 2, 3, 3, inputs), x.dtype)
    (sums,) = jax.linear_transpose(lambda taps: _spread(taps, mirrored=True), small)(x / 4)
    y = sums.reshape(-1, 9 * inputs) @ kernel.reshape(9 * inputs, -1)
    return y.reshape(*small.shape[:3], -1)


def _spread(taps: Array, mirrored: bool = False) -> Array:
    """[batch, height, width, 3, 3, channels] to the doubled map."""
    batch, height, width, *_, channels = taps.shape
    for axis, tap_axis in ((1, 3), (3, 4)):
        before, centre, after = (
            lax.index_in_dim(taps, n, tap_axis, keepdims=False)
            for n in ((2, 1, 0) if mirrored else (0, 1, 2))
        )
        even = _shifted(before, axis, 1) + centre + after
        odd = before + centre + _shifted(after, axis, -1)
        taps = lax.optimization_barrier(jnp.stack([even, odd], axis + 1))
    return taps.reshape(batch, 2 * height, 2 * width, channels)


def _shifted(x: Array, axis: int, by: int) -> Array:
    return lax.pad(x, 0.0, [(by, -by, 0) if n == axis else (0, 0, 0) for n in range(x.ndim)])
