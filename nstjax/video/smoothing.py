"""Carries paint along the motion from frame to frame, and mixes new paint into it."""

import cv2
import numpy as np

from nstjax.video.motion import blurred, resized, warp
from nstjax.video.tracking import Change

_MOST_GAIN = 2.0
# 1 would restore the finest detail exactly. Coarser strokes have lost contrast as well.
_POWER = 1.6


class Smoother:
    def __init__(self) -> None:
        self._paint: np.ndarray | None = None

    def blend(self, painted: np.ndarray, change: Change) -> np.ndarray:
        """Float32 RGB from 0 to 1, in and out."""
        if self._paint is None or change.flow is None or change.renewal is None:
            self._paint = painted.copy()
            return painted
        old = warp(self._paint, change.flow, sharp=True)
        renewal = resized(change.renewal, painted.shape)
        self._paint = cv2.blendLinear(painted, old, renewal, 1 - renewal)
        # Of a noisy shot, half the detail that was lost is noise.
        return _as_crisp_as(self._paint, painted, _POWER * (1 - change.grain / 2))


def _as_crisp_as(mixed: np.ndarray, painted: np.ndarray, power: float) -> np.ndarray:
    """A mean of unlike strokes is flatter than any of them."""
    smooth = blurred(mixed, 3)
    own, wanted = cv2.norm(mixed, smooth), cv2.norm(painted, blurred(painted, 3))
    gain = min(((wanted + 1e-3) / (own + 1e-3)) ** power, _MOST_GAIN)
    result = cv2.addWeighted(mixed, gain, smooth, 1 - gain, 0, dst=smooth)
    return result.clip(0, 1, out=result)
