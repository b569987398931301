"""A convolution over time, as products of short spectra: a third of the multiplications."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.ops.statistics import matmul

TAPS = 11
_BLOCK = 24
_STEP = _BLOCK - TAPS + 1
_TONES = _BLOCK // 2 + 1

# As real matrices, since XLA's complex products are slow. A part is the real or the imaginary one.
_waves = np.fft.rfft(np.eye(_BLOCK), axis=0)
_FORWARD = np.stack([_waves.real, _waves.imag], 1, dtype=np.float32)  # [tone, part, frame]
_units = np.eye(_TONES)[:, None, None] * np.outer((1, 1j), (1, -1j))[..., None]
_BACK = np.fft.irfft(_units)[..., :_STEP].astype(np.float32)  # [tone, part, kernel's part, frame]


def spectra_of(kernel: Array) -> Array:
    """Of [TAPS, channels, filters], as `convolved` takes them."""
    spectra = jnp.einsum("tqn,ncf->tcqf", _FORWARD[..., :TAPS], kernel, precision="highest")
    return spectra.reshape(_TONES, kernel.shape[1], -1)


def convolved(spectra: Array, x: Array) -> Array:
    """[frames + TAPS - 1, filters] from [frames, channels], with zeros beyond both ends."""
    frames = len(x) + TAPS - 1
    blocks = -(-frames // _STEP)
    padded = jnp.pad(x, ((TAPS - 1, blocks * _STEP - len(x)), (0, 0)))
    windows = padded[np.arange(_BLOCK)[:, None] + _STEP * np.arange(blocks)]
    own = matmul(_FORWARD.reshape(-1, _BLOCK), windows.reshape(_BLOCK, -1))
    products = (own.reshape(_TONES, 2 * blocks, -1) @ spectra).reshape(_TONES, 2, blocks, 2, -1)
    result = jnp.einsum("tpqn,tpbqf->bnf", _BACK, products, precision="highest")
    return result.reshape(blocks * _STEP, -1)[:frames]
