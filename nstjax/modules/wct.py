"""Whitening and colouring (Li and others, 2017), at each level from the deepest to the pixels."""

import jax.numpy as jnp
from jax import Array

from nstjax.modules import frame
from nstjax.modules.any_style import StyleCode, style_code, toward, whitening
from nstjax.modules.autoencoder import AutoencoderNet, Decoder, encoder_of
from nstjax.ops.statistics import matmul
from nstjax.ops.whitening import affine, truncated_power
from nstjax.vgg_layout import tap


class WctNet(AutoencoderNet):
    """It has a decoder for each of `held`, and paints with `levels`, of which `level` is the first.

    With `detail`, that share of what a decoder fails to reconstruct is added to its result.
    """

    held: tuple[int, ...] = (5, 4, 3, 2, 1)
    levels: tuple[int, ...] = (5, 4, 3, 2, 1)
    alpha: float = 0.6
    ridge: float = 0.0
    detail: float = 0.0

    @property
    def reach(self) -> int:
        return sum(map(self.backbone.round_trip, self.levels))

    def setup(self) -> None:
        self.encoder = encoder_of(self.backbone)
        self.decoder = {str(level): Decoder(self.backbone, level) for level in self.held}

    def encode(self, styles: Array) -> StyleCode:
        features, statistics = self.encoder(styles, [tap(level) for level in self.held]), {}
        for level in self.held:
            spread = frame.measure(features[tap(level)], covariance=True)
            statistics[f"mean{level}"] = spread.mean
            statistics[f"root{level}"] = truncated_power(spread.unbiased, 0.5)
        return style_code(statistics)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        alpha = self.alpha * code.strength
        for level in self.levels:
            x, decoder = self.features(images, level), self.decoder[str(level)]
            own = frame.measure(x, covariance=True)
            matrix = matmul(whitening(own.unbiased, self.ridge), code.statistics[f"root{level}"])
            mean = toward(own.mean, code.statistics[f"mean{level}"], alpha)
            painted = decoder(
                affine(x, own.mean, toward(jnp.eye(x.shape[-1]), matrix, alpha), mean)
            )
            images = painted + self.detail * (images - decoder(x)) if self.detail else painted
        return images

    def reconstruct(self, features: dict[str, Array], level: int) -> Array:
        return self.decoder[str(level)](features[tap(level)])

    def touch(self, images: Array, keys: Array) -> Array:
        features = self.encoder(images, [tap(level) for level in self.held])
        return jnp.stack([self.reconstruct(features, level) for level in self.held])
