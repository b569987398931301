"""MUNIT's two autoencoders (Huang, Liu, Belongie and Kautz, 2018)."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.apps.translation.networks.blocks import ContentEncoder
from nstjax.modules import Conv, frame
from nstjax.modules.generator import Code, Generator
from nstjax.modules.layers import ToImage, conv_relu
from nstjax.ops import norm


class Decoder(nn.Module):
    width: int
    blocks: int

    @nn.compact
    def __call__(self, x: Array, style: Array) -> Array:
        channels = 4 * self.width
        for _ in range(2):
            style = nn.relu(nn.Dense(channels)(style))
        dials = nn.Dense(4 * self.blocks * channels)(style).reshape(-1, self.blocks, 2, 2, channels)

        def adaptive(x: Array, dials: Array) -> Array:
            x = Conv(channels, padding="reflect", use_bias=False)(x)
            return norm.normalize(x, *frame.measure(x)[:2], 1 + dials[:, 0], dials[:, 1])

        for block in range(self.blocks):
            x = x + adaptive(nn.relu(adaptive(x, dials[:, block, 0])), dials[:, block, 1])
        for factor in (2, 1):
            x = Conv(factor * self.width, 5, padding="reflect", upsample=True)(x)
            # Over all channels at once: an instance norm would erase the style's means.
            x = nn.relu(nn.LayerNorm(1e-5, reduction_axes=(1, 2, 3))(x))
        return ToImage(7, bounded=True)(x)


class StyleEncoder(nn.Module):
    width: int
    code_size: int

    @nn.compact
    def __call__(self, images: Array) -> Array:
        x = conv_relu(self.width, side=7)(2 * images - 1)
        for factor in (2, 4, 4, 4):
            x = conv_relu(factor * self.width, side=4, stride=2)(x)
        return nn.Dense(self.code_size)(x.mean((1, 2)))


class MunitNet(Generator):
    """It translates from domain 0 to 1, or in `reverse`. Without a code, the key draws one."""

    width: int = 64
    blocks: int = 4
    code_size: int = 8
    view_size: int = 256
    reverse: bool = False

    @property
    def multiple(self) -> int:
        return 4

    @property
    def reads_styles(self) -> int:
        return self.view_size

    def setup(self) -> None:
        self.contents = [ContentEncoder(self.width, self.blocks, 4) for _ in range(2)]
        self.styles = [StyleEncoder(self.width, self.code_size) for _ in range(2)]
        self.decoders = [Decoder(self.width, self.blocks) for _ in range(2)]

    def example_code(self) -> Array:
        return jnp.zeros(self.code_size)

    def touch(self, images: Array, keys: Array) -> Array:
        return sum(self.joined(*self.split(images, n), n) for n in range(2))  # type: ignore[return-value]

    def split(self, images: Array, domain: int) -> tuple[Array, Array]:
        return self.contents[domain](images), self.styles[domain](images)

    def joined(self, content: Array, style: Array, domain: int) -> Array:
        return self.decoders[domain](content, style)

    def drawn(self, keys: Array) -> Array:
        return jax.vmap(lambda key: jax.random.normal(key, (self.code_size,)))(keys)

    def encode(self, styles: Array) -> Array:
        return self.styles[not self.reverse](styles)

    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        style = self.drawn(keys) if code is None else jnp.atleast_2d(code)
        return self.joined(self.contents[self.reverse](images), style, not self.reverse)
