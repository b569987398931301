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
    Dense,
    Shape,
    blend,
    equalised_conv,
    leaky,
    pixel_norm,
)
from nstjax.ops import norm, resample

_SAMPLES_OF_THE_MEAN = 10_000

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

    @nn.compact
    def __call__(self, x: Array, w: Array, noise: Array | None) -> Array:
        channels, zeros = self.shape.channels(side_of(self.index)), nn.initializers.zeros
        x = self._convolved(x, channels) if self.index else self._first(w, channels)
        if self.noise and noise is not None:
            x = x + noise[..., None] * self.param("noise", zeros, (channels,))
        x = leaky(x + self.param("bias", zeros, (channels,)))
        if not self.adain:
            return pixel_norm(x)
        scale, shift = jnp.split(Dense(2 * channels, gain=1, name="style")(w), 2, -1)
        mean, variance = norm.mean_variance(x)
        gain = (1 + scale) * lax.rsqrt(variance + EPSILON)
        # Centred first: with so small an epsilon, a flat channel's gain is 10,000.
        return (x - lax.optimization_barrier(mean)[:, None, None]) * gain[:, None, None] + shift[
            :, None, None
        ]

    def _first(self, w: Array, channels: int) -> Array:
        if self.constant:
            constant = self.param("constant", nn.initializers.ones, (4, 4, channels))
            return jnp.broadcast_to(constant, (len(w), *constant.shape))
        dense = Dense(16 * channels, gain=BEFORE_RELU / 4, use_bias=False, name="dense")
        return dense(w).reshape(-1, 4, 4, channels)

    def _convolved(self, x: Array, channels: int) -> Array:
        doubles = self.index % 2 == 0
        x = equalised_conv(x, channels, "conv", upsample=doubles)
        return resample.blur(x) if doubles and self.shape.blur else x


class Synthesis(nn.Module):
    shape: Shape
    adain: bool
    constant: bool
    noise: bool
    remat: bool

    @nn.compact
    def __call__(self, ws: Array, noise: Noise, size: int, fade: Array | float | None) -> Array:
        kind = nn.remat(Layer) if self.remat else Layer
        x, images = ws, {}
        for index in range(layers_at(size)):
            layer = kind(
                index, self.shape, self.adain, self.constant, self.noise, name=f"layer{index}"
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

    def setup(self) -> None:
        self.mapping = Mapping(self.mapping_layers)
        self.synthesis = Synthesis(self.shape, self.adain, self.constant, self.noise, self.remat)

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
