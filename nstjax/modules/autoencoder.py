"""VGG up to the first layer of a block, and the decoder that mirrors it."""

from collections.abc import Callable

import flax.linen as nn
from jax import Array

from nstjax.modules.any_style import AnyStyleNet
from nstjax.modules.layers import ConvNorm, ToImage, Upsampling, conv_relu
from nstjax.modules.vgg import VGG
from nstjax.ops.conv import Padding
from nstjax.vgg_layout import Backbone, tap


def encoder_of(backbone: Backbone) -> VGG:
    return VGG(backbone.depth, padding="reflect", width=backbone.width, widest=backbone.widest)


class Decoder(nn.Module):
    """From relu<level>_1 to RGB. Each layer is named after the one of VGG's that it undoes.

    `fuse(level, x)` may change the map wherever it has the shape of a lower level's.
    """

    backbone: Backbone
    level: int
    padding: Padding = "reflect"
    batch_norm: bool = False
    last_side: int = 3

    @nn.compact
    def __call__(self, x: Array, fuse: Callable[[int, Array], Array] = lambda _, x: x) -> Array:
        layers = self.backbone.up_to(tap(self.level))
        for layer, below in zip(layers[:0:-1], layers[-2::-1], strict=True):
            upsampling: Upsampling | None = "nearest" if layer.ends_block else None
            fields = {"upsampling": upsampling, "padding": self.padding, "name": layer.conv}
            if self.batch_norm:
                x = ConvNorm(below.width, norm="batch", **fields)(x)  # type: ignore[arg-type]
            else:
                x = conv_relu(below.width, **fields)(x)  # type: ignore[arg-type]
            x = fuse(below.block, x) if below.place == 1 else x
        if self.last_side > 3:  # Avatar-Net's.
            x = conv_relu(layers[0].width, name=layers[0].conv)(x)
        return ToImage(self.last_side, self.padding, name="last")(x)


class AutoencoderNet(AnyStyleNet):
    """Changes the features at relu<level>_1, and decodes them. Subclasses set up the layers."""

    backbone: Backbone = Backbone()
    level: int = 4

    @property
    def multiple(self) -> int:
        return 2 ** (self.level - 1)

    @property
    def full_size_channels(self) -> int:
        return self.backbone.width

    @property
    def reach(self) -> int:
        return self.backbone.round_trip(self.level)

    def features(self, images: Array, level: int | None = None) -> Array:
        name = tap(level or self.level)
        return self.encoder(images, [name])[name]

    def reconstruct(self, features: dict[str, Array], level: int) -> Array:
        return self.decoder(features[tap(level)])
