"""The learnt perceptual distance, LPIPS 0.1 on VGG-16 (Zhang et al., 2018)."""

from collections.abc import Sequence

import jax.numpy as jnp
from flax import struct
from jax import Array

from nstjax.modules import Encoder

LAYERS = {"relu1_2": 64, "relu2_2": 128, "relu3_3": 256, "relu4_3": 512, "relu5_3": 512}
SMALLEST_SIDE = 16


@struct.dataclass
class Lpips:
    """A pytree. `heads` weigh each layer's channels. Images are batches of RGB from 0 to 1."""

    encoder: Encoder
    heads: Sequence[Array]

    def __call__(self, images: Array, others: Array) -> Array:
        return self.between(self.features(images), self.features(others))

    def features(self, images: Array) -> list[Array]:
        if min(images.shape[1:3]) < SMALLEST_SIDE:
            raise ValueError(f"LPIPS needs {SMALLEST_SIDE} px a side, not {images.shape[1:3]}")
        maps = self.encoder(images, LAYERS)
        # The small term is inside the root, so a pixel with no features keeps a finite gradient.
        return [x / jnp.sqrt(jnp.square(x).sum(-1, keepdims=True) + 1e-20) for x in maps.values()]

    def between(self, features: Sequence[Array], others: Sequence[Array]) -> Array:
        layers = zip(features, others, self.heads, strict=True)
        return jnp.stack([(jnp.square(x - y) * h).sum(-1).mean((1, 2)) for x, y, h in layers]).sum(
            0
        )
