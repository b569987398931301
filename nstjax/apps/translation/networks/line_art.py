"""The residual U-Net with two guide decoders (Zhang, Ji and Lin, 2017), and what it is fed."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules import Conv
from nstjax.modules.generator import Code, Generator
from nstjax.modules.layers import ToImage, conv_relu

_BINS, _DEPTH = 6, 4
HINT_SIZE = _BINS**3


def hint_of(images: Array) -> Array:
    """The roots of each image's histogram of colours: a vector of length 1."""
    hats = jnp.maximum(1 - jnp.abs(images[..., None] * (_BINS - 1) - jnp.arange(_BINS)), 0)
    counts = jnp.einsum("nhwr,nhwg,nhwb->nrgb", *jnp.moveaxis(hats, 3, 0), precision="highest")
    return jnp.sqrt(counts.reshape(len(images), -1) / (images.shape[1] * images.shape[2]))


def lines_of(images: Array, darkness: Array | float = 2.0) -> Array:
    """Dark where any channel is darker than close by, and otherwise white."""
    brightest = nn.max_pool(images, (3, 3), padding="SAME")
    ink = ((brightest - images) / (brightest + 0.25)).max(-1, keepdims=True)
    return jnp.broadcast_to(1 - jnp.tanh(darkness * jnp.maximum(ink - 0.04, 0)), images.shape)


class _Residual(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        change = Conv(x.shape[-1], padding="reflect")(conv_relu(x.shape[-1])(x))
        return nn.relu(x + change / 4)


class _Guide(nn.Module):
    """It has no skips, so the bottleneck must hold the whole picture."""

    widths: tuple[int, ...]

    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in self.widths[:-1]:
            x = conv_relu(width // 2, "nearest")(x)
        return ToImage(upsampling="nearest")(x)


class LineArtNet(Generator):
    """The code is the reference's hint."""

    width: int = 32
    blocks: int = 2
    view_size: int = 256

    @property
    def multiple(self) -> int:
        return 2**_DEPTH

    @property
    def reads_styles(self) -> int:
        return self.view_size

    def example_code(self) -> Array:
        return jnp.zeros(HINT_SIZE)

    def encode(self, styles: Array) -> Array:
        return hint_of(styles)

    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        return self.with_guides(images, code)[0]

    @nn.compact
    def with_guides(self, images: Array, hint: Array) -> tuple[Array, Array, Array]:
        """The picture, and those from the bottleneck's entry and exit, which only training uses."""
        widths = [self.width * min(2**depth, 6) for depth in range(_DEPTH + 1)]
        x, skips = conv_relu(widths[0])(1 - images.mean(-1, keepdims=True)), []
        for width in widths[1:]:
            skips.append(x)
            x = _Residual()(conv_relu(width, stride=2)(x))
        entry = x
        hint = nn.relu(nn.Dense(widths[-1])(8 * jnp.atleast_2d(hint)))
        x = x + nn.Dense(widths[-1])(hint)[:, None, None]
        for _ in range(self.blocks):
            x = _Residual()(x)
        guides = (_Guide(tuple(widths[-2::-1]))(end) for end in (entry, x))
        for skip in reversed(skips):
            x = _Residual()(conv_relu(skip.shape[-1], "nearest")(x) + skip)
        # No sigmoid: on white paper, an L1 error saturates it within a few steps, for good.
        return ToImage()(x), *guides  # type: ignore[return-value]
