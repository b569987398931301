"""Gatys on video (Ruder, Dosovitskiy and Brox, 2016): each frame is tied to the ones before it."""

import collections
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from nstjax.methods.base import Filming, Inputs, Moment
from nstjax.methods.gatys.options import GatysOptions
from nstjax.video.motion import correspondence, warp

if TYPE_CHECKING:
    from nstjax.methods.gatys.painter import GatysPainter

Painted = tuple[np.ndarray, np.ndarray]
"""A frame, and its result."""


def filmed(
    painter: "GatysPainter",
    options: GatysOptions,
    moments: Iterator[Moment],
    inputs: Inputs,
    filming: Filming,
) -> Iterator[tuple[Moment, np.ndarray]]:
    """A shot's first frame is painted as a picture is, and the others at the full size alone."""
    size, earlier = filming.size, collections.deque[Painted](maxlen=max(options.look_back))
    objective = None
    for moment in moments:
        own, frame = inputs._replace(content=moment.content), moment.content.canvas(size).rgb
        if moment.change.age == 0:
            earlier.clear()
            objective = None
            painted = collections.deque(painter.paint(own, size, None), 1)[0].image()
        else:
            # The style's targets serve a whole shot, unless alpha moves the regions.
            if objective is None or moment.content.has_alpha:
                objective = painter.objective(own, size)
            nearest = [earlier[-n] for n in sorted({1, *options.look_back}) if n <= len(earlier)]
            target, trust = expected(frame, nearest)
            start = trust * target + (1 - trust) * painter.start(own, size)
            pull = options.temporal_weight * filming.smoothing / (1 - filming.smoothing)
            painted = painter.follow(objective, frame, start, target, pull * trust)
        earlier.append((frame, painted.copy()))
        yield moment, painted


def expected(frame: np.ndarray, earlier: Sequence[Painted]) -> tuple[np.ndarray, np.ndarray]:
    """Earlier results as they would lie now, and how far that is known, from 0 to 1.

    Each counts only where the nearer ones do not. Their squared errors sum to that of this mean.
    """
    total, trust = np.zeros_like(frame), np.zeros_like(frame[..., :1])
    for original, painted in earlier:
        flow, reliable = correspondence(frame, original)
        share = (cv2.GaussianBlur(np.float32(reliable), (0, 0), 0.8)[..., None] - trust).clip(0)  # type: ignore[call-overload]
        total += share * warp(painted, flow, sharp=True).clip(0, 1)
        trust += share
    return total / np.maximum(trust, 1e-6), trust
