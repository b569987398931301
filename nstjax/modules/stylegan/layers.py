"""What both networks are made of. Weights are stored at unit scale, and scaled when used."""

import math
from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.conv.styled import SLOPE, Styled

EPSILON = 1e-8
BEFORE_RELU = math.sqrt(2)
UNIT_KERNEL: dict[str, Any] = {"kernel_init": nn.initializers.normal(1.0), "use_bias": False}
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
    def __call__(self, x: Array | Styled) -> Array:
        inputs = (x.map if isinstance(x, Styled) else x).shape[-1]
        kernel = self.param(
            "kernel", nn.initializers.normal(1 / self.rate), (inputs, self.features)
        )
        y = _product(x, kernel) * (self.gain * self.rate / math.sqrt(inputs))
        if not self.use_bias:
            return y
        return y + self.param("bias", nn.initializers.zeros, (self.features,)) * self.rate


def _product(x: Array | Styled, kernel: Array) -> Array:
    """An AdaIN goes into the kernel, which saves a pass over the map."""
    if not isinstance(x, Styled):
        return x @ kernel
    y = jnp.einsum("bhwc,bck->bhwk", x.map, x.gain[..., None] * kernel, precision="highest")
    return y + jnp.matmul(x.shift - x.mean * x.gain, kernel, precision="highest")[:, None, None]


def conv_scale(inputs: int) -> float:
    """It goes on the result, where it costs no pass of its own."""
    return BEFORE_RELU / math.sqrt(9 * inputs)


def leaky(x: Array) -> Array:
    return nn.leaky_relu(x, SLOPE)


def pixel_norm(x: Array) -> Array:
    return x * lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + EPSILON)


def blend(earlier: Array, later: Array, fade: Array | float) -> Array:
    return earlier + (later - earlier) * fade
