"""The loss of Ulyanov and Lebedev (2016): the Gram matrix of one untrained convolution."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from nstjax.apps.sound.options import AudioOptions
from nstjax.ops.statistics import moments

TAPS = 11


@struct.dataclass
class SoundObjective:
    """Each weight includes the size of its target."""

    kernel: Array
    content: Array
    content_weight: Array
    gram: Array
    style_weight: Array

    def terms(self, image: Array) -> dict[str, Array]:
        own = features(self.kernel, image)
        return {
            "content": self.content_weight * jnp.square(own - self.content).mean(),
            "style": self.style_weight * jnp.square(moments(own).gram - self.gram).mean(),
        }


def build_objective(content: Array, style: Array, options: AudioOptions) -> SoundObjective:
    shape = TAPS, content.shape[1], options.filters
    kernel = np.random.default_rng(options.seed).standard_normal(shape, np.float32)
    return _aimed(kernel, content, style, options.content_weight, options.strength**2)


def features(kernel: Array, picture: Array) -> Array:
    """[frames, filters]: the bins are channels. Silence lies beyond both ends."""
    padded = jnp.pad(picture[..., 0], ((TAPS - 1, TAPS - 1), (0, 0)))
    frames = len(picture) + TAPS - 1
    return jax.nn.relu(sum(padded[n : n + frames] @ kernel[n] for n in range(TAPS)))


@jax.jit
def _aimed(
    kernel: Array, content: Array, style: Array, content_weight: float, style_weight: float
) -> SoundObjective:
    kernel = kernel * (2 / (TAPS * content.shape[1])) ** 0.5
    own, gram = features(kernel, content), moments(features(kernel, style)).gram
    units = (jnp.square(x).mean() + 1e-20 for x in (own, gram))
    return SoundObjective(
        kernel, own, content_weight / next(units), gram, style_weight / next(units)
    )
