"""Lays one portrait over another, by their eyes or else by their VGG features."""

import functools
from collections.abc import Sequence

import cv2
import jax
import numpy as np
from scipy import signal

from nstjax.modules import Encoder
from nstjax.picture import Picture, Size, scaled

LAYER, _CELL = "relu5_1", 16
_SEARCH_SIDE, _FRAME = 192, 384
_FAINTEST = 0.002
_SCALES = 2 ** np.linspace(-0.5, 1.75, 10)


def by_eyes(
    own: Sequence[float], size: Size, theirs: Sequence[float], their_size: Size
) -> np.ndarray:
    """The 2x3 similarity from the other picture's pixels to this one's."""
    (a, b), (c, d) = (
        (np.reshape(eyes, (2, 2)) * shape[::-1]) @ (1, 1j)
        for eyes, shape in ((own, size), (theirs, their_size))
    )
    turn = (b - a) / (d - c)
    shift = a - turn * c
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def by_features(encoder: Encoder, content: Picture, style: Picture) -> np.ndarray:
    """The scale and shift under which the style is most like the middle of the content."""
    factor = _SEARCH_SIDE / max(content.size)
    own = _features(encoder, content.canvas(scaled(content.size, factor)).rgb)
    rows, columns = (np.hanning(n + 2)[1:-1] for n in own.shape[:2])
    template, found = own * np.outer(rows, columns)[..., None], []
    for scale in _SCALES * _SEARCH_SIDE / max(style.size):
        theirs = _features(encoder, style.canvas(scaled(style.size, scale)).rgb)
        scores = signal.fftconvolve(theirs, template[::-1, ::-1], axes=(0, 1)).sum(2)
        fine = cv2.resize(scores, None, fx=_CELL, fy=_CELL, interpolation=cv2.INTER_CUBIC)
        place = np.add(np.unravel_index(fine.argmax(), fine.shape), 0.5)
        top, left = place - _CELL * (np.array(own.shape[:2]) - 0.5)
        found.append((fine.max(), np.array([[scale, 0, -left], [0, scale, -top]]) / factor))
    return max(found, key=lambda one: one[0])[1]


def warped(style: Picture, matrix: np.ndarray, size: Size) -> np.ndarray:
    """The style's RGBA under that map. Beyond its edges the colours go on, all but unseen."""
    scale = min(1, float(np.hypot(*matrix[0, :2])))
    rgb, alpha = style.canvas(scaled(style.size, scale))
    warp = functools.partial(cv2.warpAffine, M=matrix / (scale, scale, 1), dsize=size[::-1])
    inside = warp(np.ones_like(rgb[..., 0]) if alpha is None else alpha)
    colors = warp(rgb, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.dstack([colors.clip(0, 1), inside.clip(_FAINTEST, 1)])


def _features(encoder: Encoder, rgb: np.ndarray) -> np.ndarray:
    """Of length 1, from a frame of one size, which needs only one program."""
    rgb = rgb[:_FRAME, :_FRAME]
    framed = np.pad(rgb, [*((0, _FRAME - n) for n in rgb.shape[:2]), (0, 0)], "edge")
    rows, columns = (max(1, n // _CELL) for n in rgb.shape[:2])
    features = np.asarray(_encode(encoder, framed))[:rows, :columns]
    return features / (np.linalg.norm(features, axis=2, keepdims=True) + 1e-6)


@jax.jit
def _encode(encoder: Encoder, rgb: jax.Array) -> jax.Array:
    return encoder(rgb[None], [LAYER])[LAYER][0]
