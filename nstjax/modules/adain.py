"""Adaptive instance norm (Huang and Belongie, 2017), as its PyTorch port computes it."""

from jax import Array

from nstjax.modules.any_style import StyleCode, adain, mean_and_deviation, style_code
from nstjax.modules.autoencoder import AutoencoderNet, Decoder, encoder_of


class AdainNet(AutoencoderNet):
    def setup(self) -> None:
        self.encoder = encoder_of(self.backbone)
        self.decoder = Decoder(self.backbone, self.level)

    def encode(self, styles: Array) -> StyleCode:
        return code_of(self.features(styles))

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        return self.decoder(transformed(self.features(images), code))


def code_of(features: Array) -> StyleCode:
    mean, deviation = mean_and_deviation(features, unbiased=True)
    return style_code({"mean": mean, "deviation": deviation})


def transformed(features: Array, code: StyleCode) -> Array:
    return adain(features, **code.statistics, strength=code.strength, unbiased=True)
