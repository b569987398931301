"""The content encoder of MUNIT and CycleGAN, and its residual block."""

import flax.linen as nn
from jax import Array

from nstjax.modules.layers import ConvNorm


class Residual(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        inner = ConvNorm(x.shape[-1], affine=False)(x)
        return x + ConvNorm(x.shape[-1], affine=False, slope=1)(inner)


class ContentEncoder(nn.Module):
    """To a quarter of the size, by two kernels of that `side`."""

    width: int
    blocks: int
    side: int

    @nn.compact
    def __call__(self, images: Array) -> Array:
        x = ConvNorm(self.width, 7, affine=False)(2 * images - 1)
        for factor in (2, 4):
            x = ConvNorm(factor * self.width, self.side, 2, affine=False)(x)
        for _ in range(self.blocks):
            x = Residual()(x)
        return x
