"""Sound as a picture of [frames, bins, 1], whose values run from 0 to 1; and back."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy import signal

WINDOW, HOP = 2048, 512
_GAIN = WINDOW / 2  # The window's sum, which SciPy's convention divides by.
_WHITE = float(np.log1p(_GAIN))
_MOMENTUM = 0.95


def transform(samples: Array) -> Array:
    return _GAIN * signal.stft(samples, nperseg=WINDOW, noverlap=WINDOW - HOP)[2].T


@jax.jit
def picture_of(samples: Array) -> Array:
    return jnp.log1p(jnp.abs(transform(samples)))[..., None] / _WHITE


@jax.jit
def sound_of(picture: Array, guess: Array, rounds: int) -> Array:
    """Griffin and Lim's search, with momentum, from the phases of the samples `guess`."""
    magnitudes = jnp.expm1(_WHITE * picture[..., 0]) / _GAIN

    def with_phases_of(spectrum: Array) -> Array:
        own = magnitudes * spectrum / (jnp.abs(spectrum) + 1e-20)
        return signal.istft(own.T, nperseg=WINDOW, noverlap=WINDOW - HOP)[1]

    def improve(_: Array, spectra: tuple[Array, Array]) -> tuple[Array, Array]:
        ahead, before = spectra
        now = transform(with_phases_of(ahead))
        return now + _MOMENTUM * (now - before), now

    start = transform(guess)
    return with_phases_of(jax.lax.fori_loop(0, rounds, improve, (start, start))[1])[: len(guess)]
