"""StyleBank (Chen, Yuan, Liao, Yu and Hua, 2017): an autoencoder, and a kernel for each style."""

import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.modules.generator import Generator
from nstjax.modules.layers import ConvNorm, ToImage, Upsampling, conv_relu
from nstjax.ops import resample
from nstjax.ops.conv import convolve


class Regions(NamedTuple):
    """A code for each region, [regions, styles], and its mask, [regions, height, width]."""

    codes: Array
    masks: Array


class StyleBankNet(Generator):
    """Without a code the bank is bypassed, which leaves the autoencoder."""

    styles: int = 1
    width: int = 32
    bank_side: int = 3
    upsampling: Upsampling = "transposed"
    bounded: bool = False
    decoder_norm: bool = True

    def example_code(self) -> Array:
        return jnp.eye(self.styles)[0]

    @nn.compact
    def __call__(self, images: Array, code: Array | Regions | None, keys: Array) -> Array:
        x = ConvNorm(self.width, 9, name="first")(images)
        x = ConvNorm(2 * self.width, stride=2, name="down1")(x)
        x = ConvNorm(4 * self.width, stride=2, name="down2")(x)
        shape = (self.styles, self.bank_side, self.bank_side, x.shape[-1], x.shape[-1])
        bank = self.param("style_bank", nn.initializers.lecun_normal(batch_axis=0), shape)
        if isinstance(code, Regions):
            masks = resample.resize(code.masks[..., None], x.shape[1:3], "linear")
            x = x * (1 - masks.sum(0)) + sum(
                mask * _filter(x, bank, one) for one, mask in zip(code.codes, masks, strict=True)
            )
        elif code is not None:
            x = _filter(x, bank, code)
        layer = ConvNorm if self.decoder_norm else conv_relu
        x = layer(2 * self.width, upsampling=self.upsampling, name="up1")(x)
        x = layer(self.width, upsampling=self.upsampling, name="up2")(x)
        return ToImage(9, bounded=self.bounded, name="last")(x)


def _filter(x: Array, bank: Array, code: Array) -> Array:
    kernels = jnp.tensordot(code, bank, 1, precision="highest")
    apply = functools.partial(convolve, padding="reflect")
    return apply(x, kernels) if code.ndim == 1 else jax.vmap(apply)(x[:, None], kernels)[:, 0]
