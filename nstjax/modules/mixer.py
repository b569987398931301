"""The trained part of the default network."""

import functools
import itertools

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.modules import frame
from nstjax.modules.conv import Conv, convolve_by
from nstjax.ops import collage, resample
from nstjax.ops.collage import CELL
from nstjax.ops.statistics import matmul

_PIXELS = CELL**2
_BUSY = 0.06  # The variance in 8x8 pixels, over the style's, from which they count as detail.
# Where the picture is plain, and where it has detail: each collage's least share, and its most.
_SHARES = ((0.2, 0, 0), (0.9, 0.3, 0)), ((0, 0, 0.18), (0.35, 0.7, 0.9))


class Mixer(nn.Module):
    """Lays collages over a picture, all as cells. A flat one stays flat, and shows no grid."""

    width: int
    blocks: int

    @nn.compact
    def __call__(self, picture: Array, collages: list[Array]) -> Array:
        conv = functools.partial(Conv, self.width, padding="edge", relu=True)
        sources = enumerate((picture, *collages))
        x = nn.relu(sum(Conv(self.width, 1, name=f"read{n}")(cells) for n, cells in sources) / 2)
        x = conv(name="first")(x)
        coarse = conv(name="down")(resample.average_pool(x))
        for index in range(self.blocks):
            inner = conv(name=f"block{index}a")(coarse)
            coarse = coarse + 0.5 * conv(relu=False, name=f"block{index}b")(inner)
        x = conv(name="last")(x + 0.5 * conv(relu=False, upsample=True, name="up")(coarse))

        small = nn.initializers.normal(0.02)
        controls = 0.3 * Conv(5 + len(collages), 1, kernel_init=small, name="controls")(x)
        tint, detail, relief, shares = jnp.split(controls, [3, 4, 5], -1)
        means = collage.cell_means(picture)
        tint += (0.3 + relief) * (means - _blurred(means))  # Collages cover the picture's shapes.
        least, most = (x[..., : len(collages)] for x in _limits_of_shares(picture, means))
        shares = least + (most - least) * (0.5 + 0.5 * nn.soft_sign(shares))
        smooth = _enlarged(jnp.concatenate([means, tint, detail, shares], -1))
        blurred, tint, detail, shares = jnp.split(smooth, [3, 6, 7], -2)
        # With taps that sum to zero, the sixteen places of a cell cannot drift apart.
        kernel = self.param("touches", small, (3, 3, self.width, 3 * _PIXELS))
        touches = 0.2 * convolve_by(kernel - kernel.mean((0, 1)), x, padding="edge")

        picture, touches, *collages = (
            c.reshape(blurred.shape) for c in (picture, touches, *collages)
        )
        mixed = picture + tint + detail * (picture - blurred) + touches
        for index, cells in enumerate(collages):
            mixed += shares[..., index, None, :] * (cells - picture)
        # XLA does not vectorise a loop that ends by flattening.
        return lax.optimization_barrier(mixed).reshape(*x.shape[:3], -1)


def _limits_of_shares(picture: Array, means: Array) -> tuple[Array, Array]:
    """Small patches only where there is detail to follow.

    The loss would have them everywhere, but in a sky they are grain, and large ones are strokes.
    """
    power = resample.average_pool(jnp.square(picture).mean(-1, keepdims=True))
    variance = power - jnp.square(resample.average_pool(means)).mean(-1, keepdims=True)
    busy = resample.repeat2x(variance / (variance + _BUSY))
    plain, detailed = np.array(_SHARES, np.float32)
    least, most = (a + busy * (b - a) for a, b in zip(plain, detailed, strict=True))
    return least, most


def _blurred(x: Array, margin: int = 3) -> Array:
    (height, width), both, taps = x.shape[1:3], (margin, margin), range(2 * margin + 1)
    x = jnp.pad(frame.mended(x, margin, "edge"), ((0, 0), both, both, (0, 0)), "edge")
    x = functools.reduce(jnp.add, (x[:, i : i + height] for i in taps))
    return functools.reduce(jnp.add, (x[:, :, j : j + width] for j in taps)) / len(taps) ** 2


def _enlarged(x: Array) -> Array:
    """Bilinear, from a value for each cell to one for each of its pixels: [..., channels, 16]."""
    height, width = x.shape[1:3]
    x = jnp.pad(frame.mended(x, 1, "edge"), ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
    line = np.maximum(
        0, 1 - np.abs((np.arange(CELL) + 0.5) / CELL - 0.5 - np.arange(-1, 2)[:, None])
    )
    taps = [x[:, i : i + height, j : j + width] for i, j in itertools.product(range(3), repeat=2)]
    return matmul(jnp.stack(taps, -1), np.kron(line, line).astype(np.float32))
