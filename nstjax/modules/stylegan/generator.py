"""The mapping network, which turns z into w, and the synthesis network, which paints w."""

from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.modules.stylegan.layers import (
    BEFORE_RELU,
    EPSILON,
    UNIT_KERNEL,
    Dense,
    Shape,
    blend,
    conv_scale,
    leaky,
    pixel_norm,
)
from nstjax.modules.stylegan.styled_conv import StyledConv
from nstjax.ops import norm, resample
from nstjax.ops.conv.styled import Ending, Styled

_SAMPLES_OF_THE_MEAN = 10_000
_FUSED_FROM = 16, 64  # The input's side, of a plain layer and of one that doubles.

Noise = Sequence[Array | None]
"""For each layer a map, [side, side] or [batch, side, side], or None."""


class Mapping(nn.Module):
    layers: int

    @nn.compact
    def __call__(self, z: Array) -> Array:
        w = pixel_norm(z)
        for index in range(self.layers):
            w = leaky(Dense(z.shape[-1], rate=0.01, name=f"dense{index}")(w))
        return w


class Layer(nn.Module):
    """Layer 0 makes the first map. Each later even one doubles the side."""

    index: int
    shape: Shape
    adain: bool
    constant: bool
    noise: bool
    fuses: bool

    @nn.compact
    def __call__(self, x: Array | Styled, w: Array, noise: Array | None) -> Array | Styled:
        channels, zeros = self.shape.channels(side_of(self.index)), nn.initializers.zeros
        ending = Ending(1.0, self.param("bias", zeros, (channels,)))
        if self.noise and noise is not None:
            strength = self.param("noise", zeros, (channels,))
            ending = ending._replace(noise=noise.reshape(-1, *noise.shape[-2:]), strength=strength)
        if self.index:
            y = self._convolved(x, channels, ending)
        else:
            y = ending.applied(self._first(w, channels), ending.noise)
        if not self.adain:
            return pixel_norm(y)
        scale, shift = jnp.split(Dense(2 * channels, gain=1, name="style")(w), 2, -1)
        mean, variance = norm.mean_variance(y)
        gain = (1 + scale) * lax.rsqrt(variance + EPSILON)
        # With a mean of its own, the variance's difference has one use, and is not stored.
        return Styled(y, lax.optimization_barrier(mean), gain, shift)

    def _first(self, w: Array, channels: int) -> Array:
        if self.constant:
            constant = self.param("constant", nn.initializers.ones, (4, 4, channels))
            return jnp.broadcast_to(constant, (len(w), *constant.shape))
        dense = Dense(16 * channels, gain=BEFORE_RELU / 4, use_bias=False, name="dense")
        return dense(w).reshape(-1, 4, 4, channels)

    def _convolved(self, x: Array | Styled, channels: int, ending: Ending) -> Array:
        doubles, side = self.index % 2 == 0, side_of(self.index - 1)
        conv = StyledConv(
            channels,
            upsample=doubles,
            blur=doubles and self.shape.blur,
            fused=self.fuses and self.adain and side >= _FUSED_FROM[doubles],
            name="conv",
            **UNIT_KERNEL,
        )
        return conv(x, ending._replace(scale=conv_scale(self.shape.channels(side))))


class Synthesis(nn.Module):
    shape: Shape
    adain: bool
    constant: bool
    noise: bool
    remat: bool
    fuses: bool

    @nn.compact
    def __call__(self, ws: Array, noise: Noise, size: int, fade: Array | float | None) -> Array:
        kind = nn.remat(Layer) if self.remat else Layer
        x: Any = None
        images = {}
        for index in range(layers_at(size)):
            layer = kind(
                index,
                self.shape,
                self.adain,
                self.constant,
                self.noise,
                self.fuses,
                name=f"layer{index}",
            )
            x, side = layer(x, ws[:, index], noise[index]), side_of(index)
            shown = side == size or (fade is not None and 2 * side == size)
            if index % 2 and (shown or self.is_initializing()):
                images[side] = Dense(self.shape.colors, gain=1, name=f"image{side}")(x)
        if fade is None:
            return images[size]
        return blend(resample.repeat2x(images[size // 2]), images[size], fade)


class StyleGenerator(nn.Module):
    """The switches are the rows of the paper's first table. Without `adain`, pixels are normed."""

    shape: Shape
    latent: int = 512
    mapping_layers: int = 8
    adain: bool = True
    constant: bool = True
    noise: bool = True
    remat: bool = False
    fuses: bool = True
    """Once frozen, large layers take a single pass, which has no tuned gradient."""

    def setup(self) -> None:
        self.mapping = Mapping(self.mapping_layers)
        switches = self.adain, self.constant, self.noise, self.remat, self.fuses
        self.synthesis = Synthesis(self.shape, *switches)

    @property
    def layers(self) -> int:
        return layers_at(self.shape.size)

    def __call__(self, z: Array, noise: Noise) -> Array:
        return self.synthesize(jnp.repeat(self.map(z)[:, None], self.layers, 1), noise)

    def map(self, z: Array) -> Array:
        return self.mapping(z)

    @nn.nowrap
    def mean_w(self, params: Any) -> Array:
        z = jax.random.normal(jax.random.key(0), (_SAMPLES_OF_THE_MEAN, self.latent))
        return jnp.mean(self.apply({"params": params}, z, method="map"), 0)  # type: ignore[arg-type]

    def synthesize(
        self, ws: Array, noise: Noise, size: int | None = None, fade: Array | float | None = None
    ) -> Array:
        """`ws` is [batch, layers, latent]. A smaller `size` uses only the first layers."""
        return self.synthesis(ws, noise, size or self.shape.size, fade)


def layers_at(size: int) -> int:
    return 2 * size.bit_length() - 4


def side_of(layer: int) -> int:
    return 4 << layer // 2


def random_noise(key: Array, layers: int) -> list[Array]:
    """One picture's maps, from a single draw, as each draw is slow to compile."""
    sides = np.array([side_of(layer) for layer in range(layers)])
    ends = np.cumsum(sides**2)
    parts = jnp.split(jax.random.normal(key, (ends[-1],)), ends[:-1])
    return [part.reshape(side, side) for part, side in zip(parts, sides, strict=True)]
