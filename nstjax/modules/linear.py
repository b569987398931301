"""The learnt linear transform (Li, Liu, Kautz and Yang, 2019)."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules import frame
from nstjax.modules.any_style import Predictor, StyleCode, style_code, toward
from nstjax.modules.autoencoder import AutoencoderNet, Decoder, encoder_of
from nstjax.modules.conv import Conv
from nstjax.ops.statistics import matmul
from nstjax.ops.whitening import affine


class MatrixNet(nn.Module):
    """Makes a square matrix from the Gram matrix of centred features, once they are narrowed."""

    rank: int

    @nn.compact
    def __call__(self, x: Array) -> Array:
        channels = x.shape[-1]
        x = Conv(channels // 2, relu=True, name="conv1")(x)
        x = Conv(channels // 4, relu=True, name="conv2")(x)
        own = frame.measure(Conv(self.rank, name="conv3")(x), covariance=True)
        gram = own.variance + own.mean[:, :, None] * own.mean[:, None]
        predictor = Predictor((self.rank,) * 2, lambda *_: jnp.eye(self.rank), name="predictor")
        return predictor(gram.reshape(len(x), -1))


class LinearNet(AutoencoderNet):
    rank: int = 32

    @property
    def reach(self) -> int:
        return super().reach + 3 * self.multiple

    def setup(self) -> None:
        self.encoder = encoder_of(self.backbone)
        self.decoder = Decoder(self.backbone, self.level)
        self.content_matrix, self.style_matrix = MatrixNet(self.rank), MatrixNet(self.rank)
        self.compress, self.unzip = (
            nn.Dense(self.rank),
            nn.Dense(self.backbone.channels(self.level)),
        )

    def encode(self, styles: Array) -> StyleCode:
        x = self.features(styles)
        mean = frame.measure(x).mean
        return style_code({"mean": mean, "matrix": self.style_matrix(x - mean[:, None, None])})

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        x, zero = self.features(images), jnp.zeros((1, self.rank))
        centred = x - frame.measure(x).mean[:, None, None]
        matrix = matmul(code.statistics["matrix"], self.content_matrix(centred))
        moved = self.unzip(affine(self.compress(centred), zero, matrix.mT, zero))
        return self.decoder(
            toward(x, moved + code.statistics["mean"][:, None, None], code.strength)
        )
