"""Multi-channel correlation (Deng and others, 2021), as its authors' code computes it."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array, lax

from nstjax.modules import frame
from nstjax.modules.any_style import StyleCode, style_code, toward
from nstjax.modules.autoencoder import AutoencoderNet, Decoder, encoder_of
from nstjax.ops import norm
from nstjax.ops.statistics import matmul

_LEAST_DIVISOR = 1e-6


class Correlation(nn.Module):
    """A style is a gain for each channel of the standardised content, which is then added back."""

    channels: int
    reads_moments: bool = False

    def setup(self) -> None:
        side = self.channels
        # Only through this bias can the gains move the features' means, and so the colours.
        self.content = nn.Dense(side, bias_init=nn.initializers.normal(1.0))
        self.mix = nn.Dense(side)
        self.out = nn.Dense(side, kernel_init=nn.initializers.normal(0.1 / side**0.5))
        self.style_kernel = self.param("style_kernel", nn.initializers.lecun_normal(), (side, side))
        # It divides, so it starts far from zero.
        self.style_bias = self.param("style_bias", nn.initializers.ones, (side,))

    def gains(self, own: frame.Spread) -> Array:
        """From sum(u^2) / sum(u), where u is a linear map of the standardised features.

        Those sum to zero, so the mean of u is its bias. Summing u itself would add rounding noise.
        """
        scale, bias = _inverse_deviation(own), self.style_bias
        kernels = scale[:, :, None] * self.style_kernel
        variance = (kernels * matmul(own.variance, kernels)).sum(1)
        ratios = bias + variance / jnp.copysign(jnp.maximum(abs(bias), _LEAST_DIVISOR), bias)
        if self.reads_moments:
            moments = own.mean, 1 / scale
            ratios = jnp.concatenate([ratios - 2, *(jnp.log(x + 0.3) for x in moments)], -1)
        return self.mix(ratios)

    def __call__(self, x: Array, own: frame.Spread, gains: Array) -> Array:
        standard = (x - own.mean[:, None, None]) * _inverse_deviation(own)[:, None, None]
        return x + self.out(self.content(standard) * gains[:, None, None])


class MccNet(AutoencoderNet):
    reads_moments: bool = False

    def setup(self) -> None:
        self.encoder = encoder_of(self.backbone)
        self.decoder = Decoder(self.backbone, self.level)
        self.correlation = Correlation(self.backbone.channels(self.level), self.reads_moments)

    def encode(self, styles: Array) -> StyleCode:
        own = frame.measure(self.features(styles), covariance=True)
        return style_code({"gains": self.correlation.gains(own)})

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        """A lower strength moves towards the content painted in its own style."""
        x = self.features(images)
        own = frame.measure(x, covariance=True)
        gains = toward(self.correlation.gains(own), code.statistics["gains"], code.strength)
        return self.decoder(self.correlation(x, own, gains))

    def transfer(self, contents: Array, styles: Array) -> Array:
        """The pictures for two batches of features."""
        own, wanted = (frame.measure(x, covariance=True) for x in (contents, styles))
        return self.decoder(self.correlation(contents, own, self.correlation.gains(wanted)))


def _inverse_deviation(own: frame.Spread) -> Array:
    return lax.rsqrt(jnp.diagonal(own.unbiased, axis1=1, axis2=2) + norm.EPSILON)
