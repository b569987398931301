"""The multi-scale generator of Ulyanov, Lebedev, Vedaldi and Lempitsky (2016)."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules.generator import Code, Generator, with_noise
from nstjax.modules.layers import ConvNorm, Norm, NormKind, ToImage
from nstjax.ops import resample
from nstjax.ops.conv import Padding


class PyramidNet(Generator):
    """Every scale sees the image and fresh noise, and is joined to the coarser ones."""

    width: int = 8
    scales: int = 6
    norm: NormKind = "batch"
    slope: float = 0.01
    padding: Padding = "wrap"
    bounded: bool = False
    noise: int = 3
    texture: bool = False

    @property
    def multiple(self) -> int:
        return 2 ** (self.scales - 1)

    @property
    def full_size_channels(self) -> int:
        return self.width * self.scales

    @nn.compact
    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        levels = [images]
        for _ in range(1, self.scales):
            levels.insert(0, resample.average_pool(levels[0]))
        coarse, *finer = (
            self._block(with_noise(x, keys, self.noise, self.texture, i), self.width, f"scale{i}")
            for i, x in enumerate(levels, 1)
        )
        for index, fine in enumerate(finer, 2):
            coarse = resample.repeat2x(Norm(self.norm, name=f"join{index}_coarse")(coarse))
            both = jnp.concatenate([coarse, Norm(self.norm, name=f"join{index}_fine")(fine)], -1)
            coarse = self._block(both, both.shape[-1], f"join{index}")
        return ToImage(1, bounded=self.bounded, name="last")(coarse)

    def _block(self, x: Array, width: int, name: str) -> Array:
        for side, letter in zip((3, 3, 1), "abc", strict=True):
            x = ConvNorm(
                width,
                side,
                padding=self.padding,
                norm=self.norm,
                slope=self.slope,
                name=name + letter,
            )(x)
        return x
