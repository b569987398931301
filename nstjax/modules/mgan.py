"""The generator and discriminator of Markovian GANs (Li and Wand, 2016)."""

import functools

import flax.linen as nn
from jax import Array

from nstjax.modules.conv import Conv
from nstjax.modules.generator import Code, Generator
from nstjax.modules.layers import ConvNorm, NormKind, ToImage, Upsampling
from nstjax.modules.vgg import VGG
from nstjax.ops.conv import Padding

ENCODER_LAYER = "relu4_1"
_LEAK = 0.2


class MganNet(Generator):
    """Decodes a VGG's features. `encoder_width` is that VGG's first width: the real one has 64."""

    width: int = 128
    encoder_width: int = 64
    encoder_depth: int = 16
    norm: NormKind = "batch"
    padding: Padding = "zeros"
    upsampling: Upsampling = "transposed"

    @property
    def multiple(self) -> int:
        return 8

    @property
    def full_size_channels(self) -> int:
        return self.encoder_width

    @nn.compact
    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        encoder = VGG(
            self.encoder_depth, padding=self.padding, width=self.encoder_width, name="encoder"
        )
        x = encoder(images, [ENCODER_LAYER])[ENCODER_LAYER]
        layer = functools.partial(ConvNorm, norm=self.norm, padding=self.padding)
        side = 4 if self.upsampling == "transposed" else 3
        x = layer(4 * self.width, name="first")(x)
        x = layer(2 * self.width, side, upsampling=self.upsampling, name="up1")(x)
        x = layer(self.width, side, upsampling=self.upsampling, name="up2")(x)
        return ToImage(side, self.padding, True, self.upsampling, name="last")(x)


class PatchCritic(nn.Module):
    """Scores the patches of a map of VGG features. Its batch norm always uses the batch."""

    width: int = 256

    @nn.compact
    def __call__(self, features: Array) -> Array:
        layer = functools.partial(
            ConvNorm, side=4, stride=2, padding="zeros", norm="batch", slope=_LEAK
        )
        x = layer(2 * self.width, name="down2")(layer(self.width, name="down1")(features))
        return Conv(1, 1, name="score")(x)[..., 0]
