"""A basis for images in which perceptual losses are better conditioned than in pixels."""

import jax.numpy as jnp
from jax import Array

from nstjax.ops import rows

_FALLOFF = 0.6
_LOWEST_FREQUENCY = 0.02
_CHROMA = 0.6


def change_of_image(params: Array) -> Array:
    """Amplify coarse patterns and brightness, to which a network responds least."""
    height, width = params.shape[:2]
    frequency = jnp.hypot(jnp.fft.fftfreq(height)[:, None], jnp.fft.rfftfreq(width))
    gain = (frequency + _LOWEST_FREQUENCY) ** -_FALLOFF
    gain = gain / jnp.sqrt(jnp.square(gain).mean())
    planes = jnp.moveaxis(params, 2, 0)
    planes = _CHROMA * planes + (1 - _CHROMA) * planes.mean(0)
    planes = jnp.fft.irfft2(jnp.fft.rfft2(rows.whole(planes)) * gain, (height, width))
    return jnp.moveaxis(rows.whole(planes), 0, 2)
