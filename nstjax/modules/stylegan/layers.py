"""What both networks are made of. Weights are stored at unit scale, and scaled when used."""

import math
from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

from nstjax.modules.conv import Conv

EPSILON = 1e-8
BEFORE_RELU = math.sqrt(2)
_NARROWEST = 8


class Shape(NamedTuple):
    """`width` is the channels at 32 px, which halve each time that the side doubles."""

    size: int = 1024
    width: int = 512
    widest: int = 512
    colors: int = 3
    blur: bool = True

    def channels(self, size: int) -> int:
        return min(max(self.width * 32 // size, _NARROWEST), self.widest)

    @property
    def sizes(self) -> list[int]:
        return [2**level for level in range(2, self.size.bit_length())]


class Dense(nn.Module):
    """Also a 1x1 convolution. It learns `rate` times as fast as other layers."""

    features: int
    gain: float = BEFORE_RELU
    rate: float = 1.0
    use_bias: bool = True

    @nn.compact
    def __call__(self, x: Array) -> Array:
        inputs = x.shape[-1]
        kernel = self.param(
            "kernel", nn.initializers.normal(1 / self.rate), (inputs, self.features)
        )
        y = (x @ kernel) * (self.gain * self.rate / math.sqrt(inputs))
        if not self.use_bias:
            return y
        return y + self.param("bias", nn.initializers.zeros, (self.features,)) * self.rate


def equalised_conv(x: Array, features: int, name: str, **geometry: Any) -> Array:
    """3x3, with no bias. The scale goes on the result, where it costs no pass of its own."""
    unit = nn.initializers.normal(1.0)
    conv = Conv(features, use_bias=False, kernel_init=unit, name=name, **geometry)
    return conv(x) * (BEFORE_RELU / math.sqrt(9 * x.shape[-1]))


def leaky(x: Array) -> Array:
    return nn.leaky_relu(x, 0.2)


def pixel_norm(x: Array) -> Array:
    return x * lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + EPSILON)


def blend(earlier: Array, later: Array, fade: Array | float) -> Array:
    return earlier + (later - earlier) * fade
