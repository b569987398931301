"""A picture in memory, whatever it came from and whatever its role."""

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from nstjax.errors import InputError

Size = tuple[int, int]
"""Height and width."""

SMALLEST_SIDE = 32
_BAND_PIXELS = 1 << 18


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

    def light_canvas(self, size: Size | None = None) -> Canvas:
        """As `canvas`, but with the picture's own pixels, of any type, where nothing changes."""
        if self.has_alpha or size not in (None, self.size):
            return self.canvas(size)
        return Canvas(self.pixels, None)

    def canvas(self, size: Size | None = None) -> Canvas:
        """Resized with antialiasing, in such a way that hidden colours have no effect."""
        size = size or self.size
        source_alpha = to_float(self.pixels[..., 3]) if self.has_alpha else None
        alpha = None if source_alpha is None else resize_plane(source_alpha, size)
        rgb = np.empty((*size, 3), np.float32)
        for channel in range(3):  # One at a time, as the picture may be huge.
            plane = to_float(self.pixels[..., channel])
            if alpha is None:
                plane = resize_plane(plane, size)
            else:
                plane, visible = resize_plane(plane * source_alpha, size), alpha > 1e-3
                mean = plane[visible].sum() / max(alpha[visible].sum(), 1e-3)
                plane = np.where(visible, plane / np.maximum(alpha, 1e-3), mean)
            np.clip(plane, 0, 1, out=rgb[..., channel])
        return Canvas(rgb, None if alpha is None else alpha.clip(0, 1))

    def mask(self, size: Size) -> np.ndarray:
        """How much each pixel is selected: its brightness times its opacity."""
        plane = sum(to_float(self.pixels[..., c]) for c in range(3)) / np.float32(3)
        if self.has_alpha:
            plane = plane * to_float(self.pixels[..., 3])
        return resize_plane(np.asarray(plane), size, Image.Resampling.BILINEAR)


def check_same_size(frame: Picture, first: Size) -> None:
    if frame.size != first:
        raise InputError(f"{frame.name}: has a frame of {frame.size} after one of {first}")


def to_float(samples: np.ndarray) -> np.ndarray:
    scale = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    return np.divide(samples, scale, dtype=np.float32)


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    return np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)


def bands(size: tuple[int, ...]) -> Iterator[slice]:
    """Runs of rows that are small enough for arithmetic on a huge picture to need little memory."""
    rows = max(1, _BAND_PIXELS // size[1])
    return (slice(top, top + rows) for top in range(0, size[0], rows))


def scaled(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def fitting(size: tuple[int, ...], multiple: int) -> Size:
    """The next size that a network can take, if its sides must divide by `multiple`."""
    height, width = ((max(n, SMALLEST_SIDE) + multiple - 1) // multiple * multiple for n in size)
    return height, width


def scaled_to_area(size: Size, pixels: float) -> Size:
    return scaled(size, math.sqrt(pixels / math.prod(size)))


def resize_plane(
    plane: np.ndarray, size: Size, method: Image.Resampling = Image.Resampling.LANCZOS
) -> np.ndarray:
    if plane.shape == size:
        return plane
    return np.asarray(Image.fromarray(plane).resize(size[::-1], method))
