"""The loss of Ulyanov and Lebedev (2016): the Gram matrix of one untrained convolution."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from nstjax.apps.sound.convolution import TAPS, convolved, spectra_of
from nstjax.apps.sound.options import AudioOptions
from nstjax.ops.statistics import moments


@struct.dataclass
class SoundObjective:
    """Each weight includes the size of its target."""

    spectra: Array
    content: Array
    content_weight: Array
    gram: Array
    style_weight: Array

    def terms(self, image: Array) -> dict[str, Array]:
        own = _features(self.spectra, image)
        return {
            "content": self.content_weight * jnp.square(own - self.content).mean(),
            "style": self.style_weight * jnp.square(moments(own).gram - self.gram).mean(),
        }


def build_objective(content: Array, style: Array, options: AudioOptions) -> SoundObjective:
    kernel = random_kernel(content.shape[1], options)
    return _aimed(kernel, content, style, options.content_weight, options.strength**2)


def random_kernel(bins: int, options: AudioOptions) -> np.ndarray:
    shape = TAPS, bins, options.filters
    kernel = np.random.default_rng(options.seed).standard_normal(shape, np.float32)
    return kernel * (2 / (TAPS * bins)) ** 0.5


def _features(spectra: Array, picture: Array) -> Array:
    """[frames, filters]: the bins are channels."""
    return jax.nn.relu(convolved(spectra, picture[..., 0]))


@jax.jit
def _aimed(
    kernel: Array, content: Array, style: Array, content_weight: float, style_weight: float
) -> SoundObjective:
    spectra = spectra_of(kernel)
    own, gram = _features(spectra, content), moments(_features(spectra, style)).gram
    units = (jnp.square(x).mean() + 1e-20 for x in (own, gram))
    return SoundObjective(
        spectra, own, content_weight / next(units), gram, style_weight / next(units)
    )
