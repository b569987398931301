"""A picture in memory, whatever it came from and whatever its role."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from PIL import Image

Size = tuple[int, int]
"""Height and width."""


class Canvas(NamedTuple):
    """Float32 from 0 to 1. Hidden pixels have the mean visible colour; no alpha means opaque."""

    rgb: np.ndarray
    alpha: np.ndarray | None

    @property
    def pixels(self) -> np.ndarray:
        return self.rgb if self.alpha is None else np.dstack([self.rgb, self.alpha])

    def resized(self, size: Size) -> "Canvas":
        return Picture(self.pixels, "canvas").canvas(size)


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """Upright sRGB or sRGBA pixels, kept as uint8 or uint16 where the source had them."""

    pixels: np.ndarray
    name: str

    @property
    def size(self) -> Size:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] == 4

    def trimmed(self, share: float) -> "Picture":
        """Without that share of the height and width at each edge."""
        top, left = (int(side * share) for side in self.size)
        return Picture(self.pixels[top : self.size[0] - top, left : self.size[1] - left], self.name)

    def canvas(self, size: Size | None = None) -> Canvas:
        """Resized with antialiasing, in such a way that hidden colours have no effect."""
        size = size or self.size
        planes = (to_float(self.pixels[..., c]) for c in range(3))
        if not self.has_alpha:
            return Canvas(np.dstack([_resize(plane, size) for plane in planes]).clip(0, 1), None)
        source_alpha = to_float(self.pixels[..., 3])
        weighted = np.dstack([_resize(plane * source_alpha, size) for plane in planes])
        alpha = _resize(source_alpha, size)
        visible = alpha > 1e-3
        mean = weighted[visible].sum(0) / max(alpha[visible].sum(), 1e-3)
        rgb = np.where(visible[..., None], weighted / np.maximum(alpha, 1e-3)[..., None], mean)
        return Canvas(rgb.clip(0, 1).astype(np.float32), alpha.clip(0, 1))

    def mask(self, size: Size) -> np.ndarray:
        """How much each pixel is selected: its brightness times its opacity."""
        plane = sum(to_float(self.pixels[..., c]) for c in range(3)) / np.float32(3)
        if self.has_alpha:
            plane = plane * to_float(self.pixels[..., 3])
        return _resize(np.asarray(plane), size, Image.Resampling.BILINEAR)


def to_float(samples: np.ndarray) -> np.ndarray:
    scale = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    return samples.astype(np.float32) / np.float32(scale)


def scaled(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def scaled_to_area(size: Size, pixels: float) -> Size:
    return scaled(size, math.sqrt(pixels / math.prod(size)))


def _resize(
    plane: np.ndarray, size: Size, method: Image.Resampling = Image.Resampling.LANCZOS
) -> np.ndarray:
    return np.asarray(Image.fromarray(plane).resize(size[::-1], method))
