"""What every renderer works on, so that marks keep their share of the picture at any size.

Shapes are found in a *study*: the photo at about 1024x768, whose pixel is the unit of all lengths.
The marks are then made on the *canvas*, which is as fine as the result.
"""

import abc
import math

import cv2
import numpy as np

from nstjax.apps.filters import blurred, resized
from nstjax.apps.still import StillPainter
from nstjax.methods import controls
from nstjax.methods.base import Controls, Inputs
from nstjax.picture import Picture, Size, scaled

_STUDY_PIXELS = 1024 * 768
_LONGEST_STUDY = 30_000  # OpenCV warps nothing longer than 32,767.


def unit_of(size: Size, style_scale: float) -> float:
    """In pixels of the result. Marks that would be lost between its pixels get no finer."""
    natural = math.sqrt(math.prod(size) / _STUDY_PIXELS)
    finest = min(max(natural / 2, 0.5), 1)
    return max(natural * style_scale, finest, max(size) / _LONGEST_STUDY)


def canvas_size(size: Size, unit: float) -> Size:
    """Fine marks are made at twice the size, for smooth edges."""
    return scaled(size, 2) if unit < 0.75 else size


class Sheet:
    """`photo` is the study's RGB, and `zoom` the canvas's pixels per unit."""

    def __init__(self, content: Picture, size: Size, options: Controls) -> None:
        unit = unit_of(size, options.style_scale)
        self.study, self.canvas = scaled(size, 1 / unit), canvas_size(size, unit)
        self.zoom = unit * self.canvas[0] / size[0]
        self.photo = content.canvas(self.study).rgb
        self._seeds = np.random.default_rng(options.seed)

    def dice(self) -> np.random.Generator:
        """A stream of its own, so that the paper stays put when the number of strokes changes."""
        return self._seeds.spawn(1)[0]

    def enlarged(self, image: np.ndarray) -> np.ndarray:
        return resized(image, self.canvas)

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Points x + iy of the study, on the canvas."""
        down, across = (a / b for a, b in zip(self.canvas, self.study, strict=True))
        return (points.real + 0.5) * across - 0.5 + 1j * ((points.imag + 0.5) * down - 0.5)

    def noise(self, span: float, octaves: int = 1, size: Size | None = None) -> np.ndarray:
        """Of deviation 1, in blobs about `span` units wide and finer ones. Of the study's size."""
        dice, total = self.dice(), np.zeros((1, 1), np.float32)
        weights = 0.6 ** np.arange(octaves)
        for octave, weight in enumerate(weights / np.linalg.norm(weights)):
            height, width = scaled(self.study, 2 ** (octave + 1) / span)
            white = dice.standard_normal((height + 6, width + 6), np.float32)
            # Blurring hides the grid, and leaves a deviation of 1 / (2 sigma sqrt(pi)).
            smooth = blurred(white, 0.8)[3:-3, 3:-3] * float(2.84 * weight)
            total = resized(total, (height, width)) + smooth
        return resized(total, size or self.study)

    def tooth(self, span: float) -> np.ndarray:
        """The paper's height on the canvas, of deviation 1."""
        return self.noise(span, 2, self.canvas)


def tinted(image: np.ndarray, color: tuple[float, float, float]) -> np.ndarray:
    """A grey or RGB picture on paper of that colour."""
    rgb = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    return cv2.transform(rgb, np.diag(color))


class SheetPainter(StillPainter):
    """`bytes_per_pixel` counts those of the canvas, and `bytes_per_unit` those of the study."""

    bytes_per_unit = 200

    @abc.abstractmethod
    def draw(self, sheet: Sheet) -> np.ndarray:
        """Float32 RGB of the canvas's size."""

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        return resized(self.draw(Sheet(inputs.content, size, self.options)), size)

    def check(self, inputs: Inputs, size: Size) -> None:
        super().check(inputs, size)
        unit = unit_of(size, self.options.style_scale)
        needed = self.bytes_per_pixel * math.prod(canvas_size(size, unit))
        needed += self.bytes_per_unit * math.prod(scaled(size, 1 / unit))
        controls.check_memory(needed, size, self.options, on_host=True)
