"""Carries paint along the motion from frame to frame, and mixes new paint into it."""

import cv2
import numpy as np

from nstjax.picture import scaled
from nstjax.video.motion import resized, warp
from nstjax.video.tracking import Change

_DETAIL = 7, 7  # What this blur removes is detail.
_WINDOW = 16
_GAINS = 0.8, 2.0
# A half would restore the detail's energy. Coarser strokes have lost contrast as well.
_POWER = 0.7


class Smoother:
    def __init__(self) -> None:
        self._paint: np.ndarray | None = None

    def blend(self, painted: np.ndarray, change: Change) -> np.ndarray:
        """Float32 RGB from 0 to 1, in and out."""
        if self._paint is None or change.flow is None or change.renewal is None:
            self._paint = painted
            return painted
        old, renewal = (
            warp(self._paint, change.flow, sharp=True),
            resized(change.renewal, painted.shape),
        )
        self._paint = cv2.blendLinear(painted, old, renewal, 1 - renewal)
        return _with_contrast_of(self._paint, painted)


def _with_contrast_of(mixed: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """A mean of unlike strokes is flatter than any of them, so its light's detail is raised."""
    own, wanted = _detail(mixed), _detail(painted)
    gain = ((_energy(wanted) / _energy(own)) ** _POWER).clip(*_GAINS)
    result = cv2.cvtColor(own * resized(gain - 1, own.shape), cv2.COLOR_GRAY2RGB)
    result += mixed
    return result.clip(0, 1, out=result)


def _detail(image: np.ndarray) -> np.ndarray:
    light = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return light - cv2.blur(light, _DETAIL)


def _energy(detail: np.ndarray) -> np.ndarray:
    cells = resized(detail * detail, scaled(detail.shape[:2], 1 / _WINDOW))
    return cv2.blur(cells, (3, 3)) + 4e-6
