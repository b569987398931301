"""Dynamic instance norm (Jing and others, 2020): the style makes a convolution's weights."""

import functools
import itertools
from typing import Any, Literal

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.modules import frame
from nstjax.modules.any_style import (
    AnyStyleNet,
    Predictor,
    StyleCode,
    adain,
    style_code,
    toward,
)
from nstjax.modules.autoencoder import encoder_of
from nstjax.modules.conv import Conv
from nstjax.modules.layers import ToImage, conv_relu
from nstjax.ops import resample
from nstjax.vgg_layout import Backbone, tap

Convolution = Literal["standard", "deformable", "adaptive"]

_LONGEST_OFFSET = 2  # In cells. Without a limit there could be no tiles.


def _neighbours(x: Array, side: int, stride: int = 1) -> list[Array]:
    """The map as each tap of a kernel sees it."""
    (height, width), both = x.shape[1:3], (side // 2, side // 2)
    x = jnp.pad(frame.mended(x, side // 2, "reflect"), ((0, 0), both, both, (0, 0)), "reflect")
    taps = itertools.product(range(side), repeat=2)
    return [x[:, i : i + height : stride, j : j + width : stride] for i, j in taps]


class Separable(nn.Module):
    """MobileNet's layer: a 3x3 kernel for each channel, then a 1x1 convolution."""

    features: int
    stride: int = 1

    @nn.compact
    def __call__(self, x: Array) -> Array:
        kernel = self.param("depthwise", nn.initializers.normal(0.2), (9, x.shape[-1]))
        taps = zip(_neighbours(x, 3, self.stride), kernel.at[4].add(1), strict=True)
        x = functools.reduce(jnp.add, (tap * weights for tap, weights in taps))
        return Conv(self.features, 1, relu=True, name="pointwise")(x)


class DynamicNorm(nn.Module):
    """Instance norm, then a convolution by the kernel and bias that `predict` made.

    A "deformable" one moves each tap, and an "adaptive" one weighs it, by the features around it.
    """

    features: int
    hidden: int
    side: int = 1
    convolution: Convolution = "standard"

    def setup(self) -> None:
        taps, channels = self.side**2, self.features

        def identity(*_: Any) -> Array:
            return jnp.eye(taps * channels, channels, -(taps // 2) * channels)

        self.weight_net, self.bias_net = (conv_relu(self.hidden, stride=2) for _ in range(2))
        self.kernel = Predictor((taps * channels, channels), identity, taps**-0.5)
        self.bias = Predictor((channels,), gain=4.0)
        controls = taps * (2 if self.convolution == "deformable" else 1)
        self.steering = Conv(controls, padding="reflect", kernel_init=nn.initializers.zeros)

    def predict(self, features: Array) -> tuple[Array, Array]:
        pooled = [frame.measure(net(features)).mean for net in (self.weight_net, self.bias_net)]
        return self.kernel(pooled[0]), self.bias(pooled[1])

    def __call__(self, x: Array, kernel: Array, bias: Array) -> Array:
        x = adain(x, jnp.zeros((1, 1)), jnp.ones((1, 1)), jnp.ones(1))
        if self.convolution == "deformable":
            taps = self._displaced(x)
        else:
            taps = jnp.stack(_neighbours(x, self.side), -2)
        if self.convolution == "adaptive":
            taps = taps * 2 * nn.sigmoid(self.steering(x))[..., None]
        rows = taps.reshape(len(x), -1, kernel.shape[-2]) @ kernel + bias[:, None]
        return rows.reshape(x.shape)

    def _displaced(self, x: Array) -> Array:
        offsets = _LONGEST_OFFSET * jnp.tanh(self.steering(x)).reshape(*x.shape[:3], -1, 2)
        offsets += jnp.indices((self.side,) * 2).reshape(2, -1).T - self.side // 2
        x = frame.mended(x, _LONGEST_OFFSET + self.side // 2 + 1, "edge")
        return jax.vmap(resample.sample_at_offsets)(x, offsets)


class DinNet(AnyStyleNet):
    """VGG reads the style. A light encoder reads the content; its decoder has two such norms."""

    backbone: Backbone = Backbone()
    width: int = 32
    hidden: int = 128
    side: int = 1
    convolution: Convolution = "standard"

    @property
    def multiple(self) -> int:
        return 8

    @property
    def full_size_channels(self) -> int:
        return self.width * (self.side**2 + 1) // 2

    @property
    def reach(self) -> int:
        return 36 + 6 * (self.side // 2 + _LONGEST_OFFSET + 1)

    def setup(self) -> None:
        width = self.width
        self.encoder = encoder_of(self.backbone)
        self.first = conv_relu(width)
        self.down = [Separable(2 * width, 2), Separable(4 * width, 2)]
        self.block = [Separable(4 * width) for _ in range(2)]
        self.norm = [
            DynamicNorm(n * width, self.hidden, self.side, self.convolution) for n in (4, 2)
        ]
        self.middle = [conv_relu(4 * width) for _ in range(2)]
        self.up = [conv_relu(n * width, "nearest") for n in (2, 1)]
        self.last = ToImage()

    def encode(self, styles: Array) -> StyleCode:
        features, statistics = self.encoder(styles, [tap(3)])[tap(3)], {}
        for index, norm in enumerate(self.norm):
            statistics[f"kernel{index}"], statistics[f"bias{index}"] = norm.predict(features)
        return style_code(statistics)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        def normed(index: int, x: Array) -> Array:
            weights = (code.statistics[f"{name}{index}"] for name in ("kernel", "bias"))
            return self.norm[index](x, *weights)

        x = self.down[1](self.down[0](self.first(4 * images - 2)))
        for block in self.block:
            x = x + block(x)
        x = normed(0, x)
        x = x + self.middle[1](self.middle[0](x))
        x = normed(1, self.up[0](x))
        return toward(images, self.last(self.up[1](x)), code.strength)
