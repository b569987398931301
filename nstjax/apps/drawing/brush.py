"""A brush with bristles: which pixels each stroke touches, and where in the stroke they lie."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from nstjax.apps.drawing.sheet import Sheet
from nstjax.apps.drawing.strokes import SUBPIXEL_BITS, fixed_point
from nstjax.apps.filters import unit

_CHUNK = 1 << 15
_HAIRS = 256, 2048
_HAIRS_PER_UNIT = 8


class Touch(NamedTuple):
    """Some pixels of the flattened canvas, each with the number of its stroke.

    `along` runs from 0 to 1, `distance` is from the spine, in units, and `hair` is noise of
    deviation 1 that is drawn out along the stroke.
    """

    pixels: np.ndarray
    stroke: np.ndarray
    along: np.ndarray
    distance: np.ndarray
    hair: np.ndarray


class Brush:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.dice = sheet, sheet.dice()
        white = self.dice.standard_normal(_HAIRS, np.float32)
        thin, thick = (cv2.GaussianBlur(white, (0, 0), x, sigmaY=10) for x in (4, 12))
        self.hairs = (thin / thin.std() + 0.6 * thick / thick.std()).ravel() / np.float32(1.45)

    def touches(self, strokes: np.ndarray, radii: np.ndarray, depth: float) -> Iterator[Touch]:
        """In the order of painting. About `depth` strokes lie over one another."""
        zoom = self.sheet.zoom
        spines = self.sheet.placed(strokes).astype(np.complex64)
        backwards = unit(np.gradient(spines, axis=1)).conj()
        lengths = abs(np.diff(spines)).sum(1) + np.float32(1e-3)
        starts = self.dice.uniform(0, _HAIRS[1], (2, len(strokes))).astype(np.float32)
        paths, thickness = fixed_point(spines), (2 * zoom * radii + 2.5).astype(int).tolist()
        owners = np.empty(self.sheet.canvas, np.int32)
        # A pixel has one owner at a time, so strokes go on in coats, within which few overlap.
        for coat in np.array_split(np.arange(len(strokes)), max(1, round(2 * depth))):
            owners.fill(-1)
            for n in coat.tolist():
                cv2.polylines(owners, [paths[n]], False, n, thickness[n], shift=SUBPIXEL_BITS)
            owned = np.flatnonzero(owners.ravel() >= 0)
            for start in range(0, len(owned), _CHUNK):
                pixels = owned[start : start + _CHUNK]
                stroke = owners.take(pixels).astype(np.intp)
                length = lengths.take(stroke)
                run, across = self._located(pixels, stroke, length, spines, backwards)
                inside = run.clip(0, length)
                row = (run / zoom + starts[0].take(stroke)).astype(np.int32) & (_HAIRS[0] - 1)
                column = (across * (_HAIRS_PER_UNIT / zoom) + starts[1].take(stroke)).astype(
                    np.int32
                )
                hair = self.hairs.take(row * _HAIRS[1] + (column & (_HAIRS[1] - 1)))
                distance = np.sqrt(across**2 + (run - inside) ** 2) / zoom
                yield Touch(pixels, stroke, inside / length, distance, hair)

    def _located(
        self,
        pixels: np.ndarray,
        stroke: np.ndarray,
        length: np.ndarray,
        spines: np.ndarray,
        backwards: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far along and beside its stroke each pixel is, by homing in on the nearest point."""
        width, count = self.sheet.canvas[1], spines.shape[1]
        points, rows = np.empty(len(pixels), np.complex64), pixels // width
        points.real, points.imag = pixels - rows * width, rows
        step, run, first = length / (count - 1), length / 2, stroke * count
        for _ in range(3):
            nearest = np.rint(run / step).clip(0, count - 1)
            index = first + nearest.astype(np.intp)
            local = (points - spines.take(index)) * backwards.take(index)
            run = nearest * step + local.real
        return run, local.imag


def lay(canvas: np.ndarray, pixels: np.ndarray, paint: np.ndarray, cover: np.ndarray) -> None:
    """Blend paint into a canvas of four channels."""
    # As one number per pixel, which NumPy gathers and scatters several times as fast.
    packed = canvas.view(np.complex128).ravel()
    under = packed.take(pixels).view(np.float32).reshape(-1, 4)
    under += (paint - under) * cover[:, None]
    packed[pixels] = under.view(np.complex128).ravel()
