"""How steady a video is. A frozen or flat one wins, so compare at a like style distance."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nstjax.errors import InputError
from nstjax.picture import Picture, check_same_size
from nstjax.video.motion import correspondence, stays_inside, warp


class Score(NamedTuple):
    """Over the `pairs` of neighbouring frames. Only scores of one `protocol` can be compared."""

    mean: float
    variance: float
    pairs: int
    protocol: str


def frame_difference(frames: Iterable[Picture]) -> Score:
    values = [np.abs(after - before).mean() for before, after in _neighbours(frames)]
    return _score(values, "mean absolute difference of RGB from 0 to 1")


def warping_error(
    frames: Iterable[Picture], originals: Iterable[Picture] | None, flows: Iterable | None
) -> Score:
    """By the motion of the `originals`, or by known `flows` from each frame to the one before."""
    if (originals is None) == (flows is None):
        raise InputError("warping_error: needs either the original frames or their flows")
    motions = itertools.pairwise(originals) if originals is not None else flows
    values = []
    for pair, motion in itertools.zip_longest(_neighbours(frames), motions):  # type: ignore[arg-type]
        if pair is None or motion is None:
            raise InputError(
                "warping_error: needs an original for each frame, or a flow for each pair"
            )
        before, after = pair
        if originals is not None:
            flow, counted = correspondence(*(x.canvas(after.shape[:2]).rgb for x in motion[::-1]))
        elif (flow := np.asarray(motion, np.float32)).shape == (*after.shape[:2], 2):
            flow, counted = np.nan_to_num(flow), stays_inside(flow)
        else:
            raise InputError(f"flows: should each be {(*after.shape[:2], 2)}, not {flow.shape}")
        if counted.any():
            values.append(np.square(after - warp(before, flow))[counted].mean())
    motion = "known flow" if originals is None else "DIS flow (medium) with Ruder's mask"
    return _score(values, f"mean squared error of RGB from 0 to 1, bilinear warp, {motion}")


def _neighbours(frames: Iterable[Picture]) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    before = None
    for frame in frames:
        after = frame.canvas().rgb
        if before is not None:
            check_same_size(frame, before.shape[:2])
            yield before, after
        before = after


def _score(values: list, protocol: str) -> Score:
    if not values:
        raise InputError("frames: at least two are needed, with something in view in both")
    return Score(float(np.mean(values)), float(np.var(values)), len(values), protocol)
