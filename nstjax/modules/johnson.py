"""The residual networks of Johnson, Alahi and Fei-Fei (2016), and their later variants."""

import functools
from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules.generator import Code, Generator, with_noise
from nstjax.modules.layers import ConvNorm, NormKind, ToImage, Upsampling
from nstjax.ops import resample
from nstjax.ops.conv import Padding


class JohnsonNet(Generator):
    """Two halvings, residual blocks and two doublings.

    With `styles` it is Dumoulin's network: every norm is conditional, the last convolution has
    one too, and no convolution has a bias.
    """

    width: int = 32
    blocks: int = 5
    norm: NormKind = "instance"
    padding: Padding = "reflect"
    upsampling: Upsampling = "nearest"
    last_side: int = 9
    bounded: bool = False
    styles: int = 0
    noise: int = 0
    texture: bool = False

    def example_code(self) -> Array | None:
        return jnp.eye(self.styles)[0] if self.styles else None

    @nn.compact
    def __call__(self, images: Array, code: Array | None, keys: Array) -> Array:
        layer = functools.partial(
            ConvNorm,
            norm=self.norm,
            padding=self.padding,
            styles=self.styles,
            use_bias=not self.styles,
        )
        x = with_noise(images, keys, self.noise, self.texture) if self.noise else images
        x = layer(self.width, 9, name="first")(x, code)
        x = layer(2 * self.width, stride=2, name="down1")(x, code)
        x = layer(4 * self.width, stride=2, name="down2")(x, code)
        x = _residual_blocks(layer, self.blocks, x, code)
        x = layer(2 * self.width, upsampling=self.upsampling, name="up1")(x, code)
        x = layer(self.width, upsampling=self.upsampling, name="up2")(x, code)
        if self.styles:
            return nn.sigmoid(layer(3, self.last_side, slope=1, name="last")(x, code))
        return ToImage(self.last_side, self.padding, self.bounded, name="last")(x)


class SuperResolutionNet(Generator):
    """Residual blocks at the input's size, then doublings. It adds detail to a bicubic resize."""

    factor: int = 4
    width: int = 64
    blocks: int = 4
    norm: NormKind = "batch"
    upsampling: Upsampling = "transposed"

    @property
    def upscale(self) -> int:
        return self.factor

    @nn.compact
    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        layer = functools.partial(ConvNorm, self.width, norm=self.norm)
        x = layer(9, name="first")(images)
        x = _residual_blocks(lambda _, **fields: layer(**fields), self.blocks, x, code)
        for index in range(1, self.factor.bit_length()):
            x = layer(upsampling=self.upsampling, name=f"up{index}")(x)
        detail = ToImage(9, name="last")(x) - 0.5
        return resample.resize(images, detail.shape[1:3], "cubic") + 0.1 * detail


def _residual_blocks(
    layer: Callable[..., ConvNorm], count: int, x: Array, code: Array | None
) -> Array:
    for index in range(1, count + 1):
        inner = layer(x.shape[-1], name=f"block{index}a")(x, code)
        x = x + layer(x.shape[-1], slope=1, name=f"block{index}b")(inner, code)
    return x
