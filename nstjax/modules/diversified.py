"""The two networks of Li, Fang, Yang, Wang, Lu and Yang (2017), each with a selection unit."""

import functools
import math
from collections.abc import Callable

import einops
import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules.generator import Code, Generator, uniform_noise
from nstjax.modules.layers import ConvNorm, Norm, ToImage, conv_relu
from nstjax.ops import resample
from nstjax.ops.conv import Padding

_SEED_SIDE = 8
_LEAK = 0.01


class SelectorTransferNet(Generator):
    """An autoencoder whose middle also sees a noise map, in the channel of the chosen style."""

    styles: int = 1
    width: int = 64
    padding: Padding = "wrap"
    decoder_norm: bool = True
    bounded: bool = False

    @property
    def multiple(self) -> int:
        return 4

    def example_code(self) -> Array:
        return jnp.eye(self.styles)[0]

    @nn.compact
    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        layer: Callable[..., nn.Module] = functools.partial(ConvNorm, padding=self.padding)
        x, width = images, self.width
        for level in (1, 2):
            x = layer(level * width, name=f"down{level}a")(x)
            x = resample.max_pool(layer(level * width, name=f"down{level}b")(x))
        if not self.decoder_norm:
            layer = functools.partial(conv_relu, padding=self.padding)
        selection = uniform_noise(keys, (*x.shape[1:3], 1)) * code[..., None, None, :]
        x = jnp.concatenate([x, layer(8 * width, name="selection")(selection)], -1)
        for index, share in enumerate((8, 4, 2, 2, 2, 2), 1):
            x = layer(share * width, name=f"middle{index}")(x)
        x = Norm(name="up_norm")(x) if self.decoder_norm else x
        x = layer(width, name="up_b")(layer(width, upsampling="nearest", name="up_a")(x))
        x = Norm(name="last_norm")(x) if self.decoder_norm else x
        return ToImage(3, self.padding, self.bounded, "nearest", name="last")(x)


class SelectorTextureNet(Generator):
    """Grows a seamless tile from two random numbers, and repeats it to the image's size."""

    styles: int = 1
    width: int = 64
    doublings: int = 5
    bounded: bool = False

    def example_code(self) -> Array:
        return jnp.eye(self.styles)[0]

    @nn.compact
    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        layer, half = functools.partial(ConvNorm, padding="wrap", slope=_LEAK), self.width // 2
        code = jnp.broadcast_to(code, (len(images), self.styles))
        noise = uniform_noise(keys, (2, 1)) + 1e-6
        mixed = noise / noise.sum(1, keepdims=True) * code[:, None]
        selector = self._seed(code, half, "selector0")
        x = self._seed(mixed.reshape(len(images), -1), 8 * half, "main0")
        for level, share in enumerate((8, 4, 4, 2, 1)[-self.doublings :], 1):
            x = Norm(name=f"main{level}")(jnp.concatenate([x, selector], -1))
            x = layer(share * half, upsampling="nearest", name=f"main{level}a")(x)
            x = layer(share * half, name=f"main{level}b")(x)
            x = layer(share * half, 1, name=f"main{level}c")(x)
            selector = Norm(name=f"selector{level}")(selector)
            selector = layer(half, upsampling="nearest", name=f"selector{level}a")(selector)
            selector = layer(half, name=f"selector{level}b")(selector)
        x = layer(2 * half, name="merge_a")(jnp.concatenate([x, selector], -1))
        tile = ToImage(3, "wrap", self.bounded, name="last")(layer(half, name="merge_b")(x))
        return jnp.tile(tile, (1, *(math.ceil(n / tile.shape[1]) for n in images.shape[1:3]), 1))

    def _seed(self, vector: Array, width: int, name: str) -> Array:
        """A transposed 8x8 convolution of one pixel."""
        x = nn.Dense(_SEED_SIDE**2 * width, use_bias=False, name=name)(vector)
        x = einops.rearrange(x, "b (h w c) -> b h w c", h=_SEED_SIDE, w=_SEED_SIDE)
        self.param(f"{name}_bias", nn.initializers.zeros, (width,))  # Cancelled by the norm.
        return Norm(slope=_LEAK, name=f"{name}_norm")(x)
