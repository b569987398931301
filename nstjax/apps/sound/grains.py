"""The first sound: a mosaic of grains of the style, which follows the content's loudness."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

_SLICE, _MOST_GRAINS = 256, 1024


def mosaic(content: np.ndarray, style: np.ndarray, follows: bool, seed: int) -> np.ndarray:
    """As long as the content. Unless it `follows`, the grains are longer and drawn at random."""
    length, rng = 4096 if follows else 8192, np.random.default_rng(seed)
    hop = length // 2
    grains = sliding_window_view(np.resize(style, max(len(style), 2 * length)), length)
    grains = grains[:: max(_SLICE // 2, len(grains) // _MOST_GRAINS)]
    places = sliding_window_view(np.pad(content, (hop, length)), length)[::hop]
    chosen = grains[rng.integers(len(grains), size=len(places))]
    if follows:
        own, theirs = _envelopes(places), _envelopes(grains)
        costs = cdist(own**0.5, theirs**0.5)
        picks = (costs * rng.uniform(1, 1.3, costs.shape)).argmin(1)  # Or one grain would repeat.
        chosen = grains[picks] * np.minimum(own.mean(1) / theirs[picks].mean(1), 3)[:, None]
    faded = chosen * np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length)
    return (faded[1:, :hop] + faded[:-1, hop:]).ravel()[: len(content)]


def _envelopes(grains: np.ndarray) -> np.ndarray:
    return grains.reshape(len(grains), -1, _SLICE).std(2) + 1e-6
