"""How steady an entry is: it paints a changed photo, and the result should change no more."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.bench.pairs import Pair, Subject, fitted
from nstjax.files.recipe import Fingerprint
from nstjax.files.video.reading import open_clip
from nstjax.picture import Picture, to_bytes, to_float
from nstjax.video.metrics import warping_error
from nstjax.video.motion import correspondence

_DEVIATION = 0.01
_PAN = 2, 3  # Pixels down and across. No network's stride divides both.
_FRAMES = 8

Paint = Callable[[np.ndarray, Subject], np.ndarray]


class Noise:
    def __init__(self) -> None:
        gain = f"RMS change of the result / that of the photo, for Gaussian noise of {_DEVIATION}"
        self.protocols: dict[str, dict[str, Any]] = {"noise_gain": {"noise_gain": gain}}

    def __call__(self, paint: Paint, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        photo = pair.photo.rgb
        noise = np.random.default_rng(0).standard_normal(photo.shape, np.float32)
        noisy = (photo + _DEVIATION * noise).clip(0, 1)
        change = paint(noisy, pair.style) - painted
        return {"noise_gain": float(np.linalg.norm(change) / np.linalg.norm(noisy - photo))}


class Pan:
    def __init__(self) -> None:
        self.protocols = _warping(f"the photo, moved {_PAN[0]} px down and {_PAN[1]} across")

    def __call__(self, paint: Paint, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        (down, across), photo = _PAN, pair.photo.rgb
        moved = np.pad(photo, ((down, 0), (across, 0), (0, 0)), "reflect")[:-down, :-across]
        flow = np.broadcast_to(np.float32([-across, -down]), (*photo.shape[:2], 2))  # type: ignore[arg-type]
        return _error([painted, paint(moved, pair.style)], [flow])


class Footage:
    def __init__(self, path: Path, size: int, square: bool) -> None:
        clip = open_clip(path)
        frames = itertools.islice(clip.frames(clip.size), _FRAMES)
        self._frames = [fitted(picture, size, square) for _, picture in frames]
        motions = map(correspondence, self._frames[1:], self._frames)
        self._flows = [np.where(reliable[..., None], flow, np.nan) for flow, reliable in motions]
        _error(self._frames, self._flows)  # Refuses a still before any work.
        self.protocols = _warping(
            f"the first {len(self._frames)} frames of the clip {Fingerprint.of(path).sha256[:16]}, "
            "by DIS flow with Ruder's mask"
        )

    def __call__(self, paint: Paint, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        return _error([paint(frame, pair.style) for frame in self._frames], self._flows)


def _warping(motion: str) -> dict[str, dict[str, Any]]:
    error = "mean squared error of RGB from 0 to 1, of frames that are painted one by one"
    return {"warping_error": {"warping_error": error, "motion": motion}}


def _error(frames: list[np.ndarray], flows: list[np.ndarray]) -> dict[str, float]:
    pictures = [Picture(to_float(to_bytes(frame)), "--video") for frame in frames]
    return {"warping_error": warping_error(pictures, None, flows).mean}
