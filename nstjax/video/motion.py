"""Optical flow, by OpenCV's dense inverse search (Kroeger and others, 2016), and warping along it.

A flow is [height, width, 2]: how far across and down each pixel lies in the other frame.
"""

import cv2
import numpy as np

from nstjax.picture import to_float

_LEAST_SIDE = 64  # Its pyramid of patches needs some room.


def flow_between(frame: np.ndarray, other: np.ndarray, quick: bool = False) -> np.ndarray:
    """Of RGB frames, as integers or from 0 to 1. `warp(other, flow)` resembles `frame`."""
    height, width = frame.shape[:2]
    pads = 0, max(0, _LEAST_SIDE - height), 0, max(0, _LEAST_SIDE - width)
    first, second = (
        cv2.copyMakeBorder(_grey(x), *pads, cv2.BORDER_REPLICATE) for x in (frame, other)
    )
    search = cv2.DISOpticalFlow.create(
        cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST if quick else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM
    )
    search.setFinestScale(1)
    return search.calc(first, second, None)[:height, :width]  # type: ignore[call-overload]


def warp(image: np.ndarray, flow: np.ndarray, sharp: bool = False) -> np.ndarray:
    """Bilinear or, if `sharp`, bicubic. A flow of another size is scaled to fit."""
    if flow.shape[:2] != (size := image.shape[:2]):
        factors = size[1] / flow.shape[1], size[0] / flow.shape[0], 0, 0
        flow = resized(cv2.multiply(flow, factors), size)
    mode = cv2.WARP_RELATIVE_MAP | (cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR)
    return cv2.remap(image, flow, None, mode, borderMode=cv2.BORDER_REPLICATE)


def stays_inside(flow: np.ndarray, slack: float = 0.5) -> np.ndarray:
    """Where it leads no further than `slack` past the outermost pixels' centres."""
    height, width = flow.shape[:2]
    across = flow[..., 0] + np.arange(width, dtype=np.float32) - (width - 1) / 2
    down = flow[..., 1] + np.arange(height, dtype=np.float32)[:, None] - (height - 1) / 2
    return (abs(across) <= (width - 1) / 2 + slack) & (abs(down) <= (height - 1) / 2 + slack)


def reliable(backward: np.ndarray, forward: np.ndarray) -> np.ndarray:
    """Where a pixel was in view before, and is on no edge of a motion (Ruder and others, 2016)."""
    returning = warp(forward, backward)
    length = _squared(backward)
    agrees = _squared(backward + returning) < 0.01 * (length + _squared(returning)) + 0.5
    slopes = (cv2.Sobel(backward, -1, n, 1 - n, ksize=1, scale=0.5) for n in (0, 1))
    return stays_inside(backward) & agrees & (sum(map(_squared, slopes)) <= 0.01 * length + 0.002)


def correspondence(frame: np.ndarray, earlier: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flow back to an earlier frame, and where it is `reliable`."""
    backward = flow_between(frame, earlier)
    return backward, reliable(backward, flow_between(earlier, frame))


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    shrinks = size[0] < image.shape[0]
    return cv2.resize(
        image, size[1::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )


def blurred(image: np.ndarray, side: int) -> np.ndarray:
    """The mean of a square. On floats this is quicker than `cv2.blur`, which sums in doubles."""
    taps = np.full(side, 1 / side, np.float32)
    return cv2.sepFilter2D(image, -1, taps, taps)


def _grey(frame: np.ndarray) -> np.ndarray:
    light = cv2.cvtColor(
        frame if frame.dtype == np.float32 else to_float(frame), cv2.COLOR_RGB2GRAY
    )
    return cv2.convertScaleAbs(light, alpha=255)


def _squared(flow: np.ndarray) -> np.ndarray:
    return flow[..., 0] ** 2 + flow[..., 1] ** 2
