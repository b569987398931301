"""What every feed-forward network has in common."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.modules.conv import untuned

Code = Any
"""What selects a style. Each network has its own kind."""


class Generator(nn.Module):
    """Maps RGB images from 0 to 1, a style code and a random key for each image, to such images.

    A code is None in a network of one style; else one for all images, or a batch of them.
    Parameters with a row for each style have names that begin with "style_".
    """

    @property
    def multiple(self) -> int:
        """What the sides of an input must divide by. Results may be larger by a few pixels."""
        return 1

    @property
    def upscale(self) -> int:
        return 1

    @property
    def full_size_channels(self) -> int:
        """Of the widest map at the result's size, which decides the memory."""
        return self.width

    @property
    def reads_styles(self) -> int:
        """The side of the square pictures that its method `encode` makes codes of, or else 0."""
        return 0

    def example_code(self) -> Array | None:
        """A code of the right shape."""
        return None

    @nn.nowrap
    def untrained(self, key: Array) -> Any:
        side = max(32, self.multiple)
        images, keys = jnp.zeros((1, side, side, 3)), jax.random.split(jax.random.key(0), 1)
        with untuned():
            return self.init(key, images, keys, method="touch")

    def touch(self, images: Array, keys: Array) -> Array:
        """Use every layer, so that each gets its variables."""
        return self(images, self.example_code(), keys)

    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        raise NotImplementedError


def is_per_style(path: tuple) -> bool:
    return path[-1].startswith("style_")


def uniform_noise(keys: Array, shape: tuple[int, ...], stream: int = 0) -> Array:
    """[batch, *shape]. An image's noise depends on its own key alone."""
    return jax.vmap(lambda key: jax.random.uniform(jax.random.fold_in(key, stream), shape))(keys)


def with_noise(images: Array, keys: Array, channels: int, texture: bool, stream: int = 0) -> Array:
    """Noise channels after the image's or, for a texture, in their place."""
    noise = uniform_noise(keys, (*images.shape[1:3], channels), stream)
    return noise if texture else jnp.concatenate([images, noise], -1)
