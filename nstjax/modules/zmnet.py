"""ZM-Net (Wang and others, 2017): a guide makes the scales and shifts of every instance norm."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules.any_style import (
    AnyStyleNet,
    Predictor,
    StyleCode,
    mean_and_deviation,
    style_code,
    toward,
)
from nstjax.modules.johnson import JohnsonNet
from nstjax.modules.layers import conv_relu


class ZmNet(AnyStyleNet):
    """The parallel form: all norms are linear in one vector, of `hidden` values.

    A picture makes that vector through convolutions, and an `embedding` through dense layers.
    """

    width: int = 32
    blocks: int = 5
    hidden: int = 128
    embedding: int = 0

    @property
    def multiple(self) -> int:
        return 8

    @property
    def reach(self) -> int:
        return 24 + 8 * self.blocks

    def setup(self) -> None:
        self.guide = [
            conv_relu(self.width),
            *(conv_relu(n * self.width, stride=2) for n in (2, 4, 4)),
        ]
        self.from_picture = Predictor((self.hidden,), gain=8.0)
        self.word_layer = nn.Dense(2 * self.hidden)
        self.from_word = Predictor((self.hidden,), gain=8.0)
        self.painter = JohnsonNet(self.width, self.blocks, styles=self.hidden + 1)

    def encode(self, styles: Array) -> StyleCode:
        x = 4 * styles - 2
        summary = [*mean_and_deviation(x)]
        for layer in self.guide:
            x = layer(x)
            summary += mean_and_deviation(x)
        return _code(self.from_picture(jnp.concatenate(summary, 1)))

    def encode_embedding(self, vectors: Array) -> StyleCode:
        """Only a vector's direction counts."""
        size = jnp.sqrt(jnp.square(vectors).mean(1, keepdims=True) + 1e-12)
        return _code(self.from_word(nn.relu(self.word_layer(vectors / size))))

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        guide = code.statistics["guide"]
        # The norms' rows start alike, so with shares that sum to 1 the guide at first does nothing.
        shares = jnp.concatenate(
            [jnp.ones((len(guide), 1)), guide - guide.mean(1, keepdims=True)], 1
        )
        return toward(images, self.painter(images, shares, keys), code.strength)

    def touch(self, images: Array, keys: Array) -> Array:
        if self.embedding:
            self.encode_embedding(jnp.ones((1, self.embedding)))
        return super().touch(images, keys)


def _code(x: Array) -> StyleCode:
    return style_code({"guide": 0.5 * jnp.tanh(x)})
