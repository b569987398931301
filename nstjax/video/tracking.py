"""Decides, from the original frames alone, where paint moves and where it must be renewed."""

from typing import NamedTuple

import cv2
import numpy as np

from nstjax.picture import scaled
from nstjax.video.motion import flow_between, resized, stays_inside, warp

# Differences count in units of the frame's contrast, since networks stretch a dull picture.
_LEAST_CONTRAST = 0.02
_STALE = 0.12, 0.4  # From where paint begins to be renewed, and where none is kept.
_MOST_NOISE = 0.1
_CUT = 0.25  # The mean difference that no motion explains.
_GAIN_OF_MOVING = 1.05, 1.3
_MEAN = np.full((1, 3), 1 / 3, np.float32)


class Change(NamedTuple):
    """`age` counts the frames since a cut. Later ones have maps, of half the frame's size.

    `flow` leads back to the frame before, and `renewal` is the share of new paint.
    """

    age: int = 0
    flow: np.ndarray | None = None
    renewal: np.ndarray | None = None


class Tracker:
    """It keeps a picture of what the old paint shows, by smoothing the frames as their paint is.

    Paint is renewed where that differs from the scene, so errors cannot add up to a ghost.
    """

    def __init__(self, smoothing: float) -> None:
        self._smoothing, self._age = smoothing, 0
        self._last: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def follow(self, rgb: np.ndarray) -> Change:
        if not self._smoothing:
            return Change()
        frame = resized(rgb, scaled(rgb.shape[:2], 0.5))
        frame = (
            frame if frame.dtype.kind == "f" else frame * np.float32(1 / np.iinfo(rgb.dtype).max)
        )
        coarse = resized(frame, scaled(frame.shape[:2], 0.5))
        contrast = float(cv2.meanStdDev(coarse)[1].mean()) + _LEAST_CONTRAST
        last, self._last = self._last, (frame, coarse, frame)
        if last is not None:
            flow = flow_between(frame, last[0], quick=True)
            moved, still = (_difference(coarse, x) for x in (warp(last[1], flow), last[1]))
        if last is None or moved.mean() > _CUT * contrast:
            self._age = 0
            return Change()

        # Noise has a flow too. Where moving explains no more than staying does, paint stays.
        moved, still = (cv2.blur(x, (9, 9)) + 1e-3 for x in (moved, still))
        moves = resized(_ramp(still / moved, *_GAIN_OF_MOVING), frame.shape)
        flow = cv2.multiply(cv2.blur(flow, (5, 5)), cv2.merge([moves, moves]))

        shown = warp(last[2], flow, sharp=True)
        errors = (
            np.maximum.reduce(cv2.split(cv2.blur(cv2.absdiff(shown, frame), (3, 3)))) / contrast
        )
        errors -= min(np.median(errors[::8, ::8]), _MOST_NOISE)
        stale = cv2.blur(cv2.dilate(_ramp(errors, *_STALE), np.ones((3, 3))), (5, 5))
        renewal = np.where(stays_inside(flow), np.maximum(stale, 1 - self._smoothing), 1)
        self._last = frame, coarse, cv2.blendLinear(frame, shown, renewal, 1 - renewal)
        self._age += 1
        return Change(self._age, flow, renewal)


def _difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.absdiff(first, second), _MEAN).reshape(first.shape[:2])


def _ramp(x: np.ndarray, low: float, high: float) -> np.ndarray:
    return ((x - low) / (high - low)).clip(0, 1)
