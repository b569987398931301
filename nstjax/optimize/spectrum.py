"""A basis for images in which perceptual losses are better conditioned than in pixels."""

import jax.numpy as jnp
from jax import Array

_FALLOFF = 0.7
_LOWEST_FREQUENCY = 0.02


def change_of_image(params: Array) -> Array:
    """Amplify coarse patterns, to which a network responds less than to fine ones."""
    height, width = params.shape[:2]
    frequency = jnp.hypot(jnp.fft.fftfreq(height)[:, None], jnp.fft.rfftfreq(width))
    gain = (frequency + _LOWEST_FREQUENCY) ** -_FALLOFF
    gain = gain / jnp.sqrt(jnp.square(gain).mean())
    planes = jnp.fft.irfft2(jnp.fft.rfft2(jnp.moveaxis(params, 2, 0)) * gain, (height, width))
    return jnp.moveaxis(planes, 0, 2)
