"""MSG-Net (Zhang and Dana, 2017): the content's features are matched to the style's Gram matrix."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.modules.conv import Conv
from nstjax.modules.generator import Code, Generator
from nstjax.modules.layers import ConvNorm, Norm, ToImage, Upsampling
from nstjax.ops.statistics import matmul, moments

_EXPANSION = 4


class Bottleneck(nn.Module):
    """A pre-activation residual block, which may halve or double the map."""

    planes: int
    stride: int = 1
    upsample: bool = False

    @nn.compact
    def __call__(self, x: Array) -> Array:
        layer, outputs = functools.partial(ConvNorm, affine=False), _EXPANSION * self.planes
        y = layer(self.planes, 1, name="reduce")(Norm(slope=0, affine=False)(x))
        upsampling: Upsampling | None = "nearest" if self.upsample else None
        y = layer(self.planes, stride=self.stride, upsampling=upsampling, name="middle")(y)
        if self.stride > 1 or self.upsample:
            x = Conv(outputs, 1, self.stride, upsample=self.upsample, name="skip")(x)
        return x + Conv(outputs, 1, name="expand")(y)


class MsgNet(Generator):
    """The code is `encode`'s Gram matrix. The widths are the authors' 64, 32 and 128 at 128."""

    width: int = 128
    outer_width: int = 64
    blocks: int = 6
    bounded: bool = False
    view_size: int = 512
    decoder_norm: bool = True

    @property
    def full_size_channels(self) -> int:
        return self.outer_width

    @property
    def reads_styles(self) -> int:
        return self.view_size

    def setup(self) -> None:
        channels = _EXPANSION * self.width
        self.first = ConvNorm(self.outer_width, 7, affine=False)
        self.down1 = Bottleneck(self.outer_width // 2, stride=2)
        self.down2 = Bottleneck(self.width, stride=2)
        self.comatch = self.param("comatch", nn.initializers.normal(0.02), (channels, channels))
        self.block = [Bottleneck(self.width) for _ in range(self.blocks)]
        self.up1 = Bottleneck(self.outer_width // 2, upsample=True)
        self.up2 = Bottleneck(self.outer_width // 4, upsample=True)
        self.last_norm = Norm(slope=0, affine=False) if self.decoder_norm else nn.relu
        self.last = ToImage(7, bounded=self.bounded)

    def example_code(self) -> Array:
        return jnp.eye(_EXPANSION * self.width)

    def encode(self, styles: Array) -> Array:
        features = self._features(styles)
        return jax.vmap(moments)(features).gram / features.shape[-1]

    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        x = self._features(images)
        x = (x.reshape(len(x), -1, x.shape[-1]) @ matmul(self.comatch, code)).reshape(x.shape)
        for block in (*self.block, self.up1, self.up2):
            x = block(x)
        return self.last(self.last_norm(x))

    def _features(self, images: Array) -> Array:
        return self.down2(self.down1(self.first(images)))
