"""The clips that are measured: the showcase's two, a noisy still shot and a pan. 640 px wide."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from nstjax.files.video.reading import open_clip
from nstjax.picture import scaled

NAMES = ("flower", "friday", "still", "pan")


def clip(showcase: Path, name: str) -> np.ndarray:
    if name == "still":
        noise = np.random.default_rng(0).normal(0, 5, (60, 360, 640, 3))
        return np.uint8(np.rint(_photo(showcase, "golden_gate", 640) + noise).clip(0, 255))
    if name == "pan":
        wide = _photo(showcase, "landscape", 800)
        moves = (np.float32([[1, 0, -1.6 * n], [0, 1, -0.45 * n]]) for n in range(60))
        return np.stack([cv2.warpAffine(wide, m, (640, 360), flags=cv2.INTER_CUBIC) for m in moves])
    video = open_clip(next(showcase.glob(f"videos/{name}*")))
    return np.stack([x.pixels for _, x in video.frames(scaled(video.size, 640 / video.size[1]))])


def _photo(showcase: Path, name: str, width: int) -> np.ndarray:
    image = Image.open(showcase / "content" / f"{name}.jpg").convert("RGB")
    return np.asarray(ImageOps.fit(image, (width, width * 9 // 16), Image.Resampling.LANCZOS))
