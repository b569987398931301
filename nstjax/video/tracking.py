"""Decides, from the original frames alone, where paint moves and where it must be renewed."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from nstjax.picture import scaled, to_float
from nstjax.video.motion import blurred, flow_between, resized, stays_inside, warp

# A pair of numbers is where something begins to hold, and where it holds fully.
# These differences are in units of the frame's contrast, since networks stretch a dull picture.
_CUT = 0.3  # The mean coarse difference that no motion explains.
_STALE = 0.12, 0.4
_LAGGING = 0.015, 0.04
_MOST_NOISE = 0.1
_LEAST_CONTRAST = 0.02

_GRAINY = 0.005, 0.008  # The difference in the calmest tenth of the frame, of the full range.
_GAIN_OF_MOVING = 1.03, 1.2
_MOVING, _BLOCK = (0.25, 0.65), 8  # Pixels of the half size.
_FADE, _LONGEST_CYCLE = 3, 15  # Frames. Paint that is warped more often begins to ring.
_MEAN = np.full((1, 3), 1 / 3, np.float32)


class Change(NamedTuple):
    """`age` counts the frames since a cut. Later ones have maps, of half the frame's size.

    `flow` leads back to the frame before, and `renewal` is the share of new paint. `grain` is
    from 0 for a clean picture to 1 for a noisy one.
    """

    age: int = 0
    flow: np.ndarray | None = None
    renewal: np.ndarray | None = None
    grain: float = 0.0


class _Seen(NamedTuple):
    """A frame at a half and a quarter of its size, and what the paint of that frame shows."""

    half: np.ndarray
    quarter: np.ndarray
    shown: np.ndarray


class Tracker:
    """It knows what the old paint shows, by smoothing the frames as their paint is smoothed.

    Paint is renewed where that differs from the scene, so errors cannot add up to a ghost.
    """

    def __init__(self, smoothing: float) -> None:
        self._smoothing, self._age = smoothing, 0
        self._last: _Seen | None = None

    def follow(self, rgb: np.ndarray) -> Change:
        if not self._smoothing:
            return Change()
        half = to_float(resized(rgb, scaled(rgb.shape[:2], 0.5)))
        now = _Seen(half, resized(half, scaled(half.shape[:2], 0.5)), half)
        contrast = float(cv2.meanStdDev(now.quarter)[1].mean()) + _LEAST_CONTRAST
        last, self._last = self._last, now
        if last is None or (flow := _motion(now, last, contrast)) is None:
            self._age = 0
            return Change()

        shown = warp(last.shown, flow, sharp=True)
        errors = (shown - half) / contrast
        worst = functools.reduce(np.maximum, cv2.split(blurred(abs(errors), 3)))
        least, noise = np.quantile(worst[::8, ::8], [0.1, 0.5]).tolist()
        renewal = np.maximum(
            _staleness(worst - min(noise, _MOST_NOISE)), self._routine_renewal(flow, errors)
        )
        renewal[~stays_inside(flow, 0.05)] = 1  # Or a slow pan would draw the border out.
        self._last = now._replace(shown=cv2.blendLinear(half, shown, renewal, 1 - renewal))
        self._age += 1
        return Change(self._age, flow, renewal, float(_ramp(np.array(least * contrast), *_GRAINY)))

    def _routine_renewal(self, flow: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """An even mix, except where things move. There blocks take turns to be painted afresh.

        A network's strokes keep their place in the frame, so an even mix would draw them out. But
        while the light changes, turns would show as blotches.
        """
        size, rate = flow.shape[:2], 1 - self._smoothing
        blocks, cycle = scaled(size, 1 / _BLOCK), min(_FADE / rate, _LONGEST_CYCLE)
        left = cycle - (np.random.default_rng(0).random(blocks) * cycle + self._age) % cycle
        turns = np.where(left <= _FADE, 1 / np.ceil(left), 0)
        moving = _ramp(np.linalg.norm(resized(flow, blocks), axis=2), *_MOVING)
        lagging = _ramp(abs(blurred(resized(errors, blocks), 3)).max(2), *_LAGGING)
        share = min(1, 2 * self._smoothing) * moving * (1 - lagging)
        rates = (rate + share * (turns - rate)).astype(np.float32)
        return blurred(cv2.resize(rates, size[::-1], interpolation=cv2.INTER_NEAREST), 5)


def _motion(now: _Seen, last: _Seen, contrast: float) -> np.ndarray | None:
    """None at a cut. Noise has a flow too, so where moving explains no more, paint stays."""
    flow = blurred(flow_between(now.half, last.half, quick=True), 5)
    moved, still = now.quarter - warp(last.quarter, flow), now.quarter - last.quarter
    if np.abs(blurred(moved, 5)).mean() > _CUT * contrast:
        return None
    moved, still = (blurred(cv2.transform(abs(x), _MEAN), 9) + 1e-3 for x in (moved, still))
    moves = resized(_ramp(still / moved, *_GAIN_OF_MOVING), flow.shape)
    return flow * cv2.merge([moves, moves])


def _staleness(errors: np.ndarray) -> np.ndarray:
    return blurred(cv2.dilate(_ramp(errors, *_STALE), np.ones((3, 3))), 5)


def _ramp(x: np.ndarray, low: float, high: float) -> np.ndarray:
    return ((x - low) / (high - low)).clip(0, 1)
