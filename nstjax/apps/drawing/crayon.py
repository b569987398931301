"""Wax crayons: scribbles in bright colours, which catch on the peaks of the paper's grain."""

import cmath

import cv2
import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.brush import Brush, lay
from nstjax.apps.drawing.options import CrayonOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter, tinted
from nstjax.apps.drawing.strokes import extent, resampled, scattered, traced
from nstjax.apps.filters import blurred, ramp, sampled, to_lab, to_rgb

# Each layer's turn from the field, and its strokes' radius, gap and greatest length.
_LAYERS = (0.0, 4.5, 16, 130), (0.35, 2.8, 16, 110), (0.0, 2.0, 7, 30)
_PAPER = 0.995, 0.98, 0.945


class Crayon(SheetPainter):
    options: CrayonOptions
    bytes_per_pixel = 85

    def draw(self, sheet: Sheet) -> np.ndarray:
        photo, brush, tooth = shapes.exposed(sheet.photo, 0.55), Brush(sheet), sheet.tooth(2.6)
        lab = shapes.flattened(to_lab(photo), 3, 12)
        lab[..., 0] = 10 + 0.92 * lab[..., 0]
        lab[..., 1:] *= self.options.saturation
        field = shapes.directions(photo, 7, shapes.HAND + 0.2 * sheet.noise(110), 8e-5)
        # A first light rubbing with the crayon's side, so that gaps are not stark white.
        canvas = sheet.enlarged(cv2.cvtColor(to_rgb(lab), cv2.COLOR_RGB2RGBA) - 1)
        canvas *= ramp(self.options.pressure + 0.3 * tooth, -0.6, 2.0)[..., None]
        canvas += 1
        for turn, radius, gap, length in _LAYERS:
            dice = sheet.dice()
            seeds = scattered(sheet.study, gap, dice)
            if gap < 10:
                detail = np.linalg.norm(lab - blurred(lab, 6), axis=-1)
                seeds = seeds[sampled(detail, seeds) > dice.uniform(2, 10, len(seeds))]
            strokes, colors = _scribbles(lab, field * cmath.exp(1j * turn), seeds, length, dice)
            self._rub(canvas, brush, strokes, colors, radius, tooth)
        rgb = cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB)
        if weight := self.options.outlines:
            lines = shapes.outlines(
                to_rgb(lab), shapes.directions(photo, 3), 1.3, 0.008 / max(weight, 0.01)
            )
            cover = ramp(
                sheet.enlarged(blurred(lines.clip(0, 2), 0.8)) + 0.3 * tooth.clip(-3, 1.5),
                0.45,
                1.5,
            )
            dark = sheet.enlarged(to_rgb(blurred(lab, 2) * np.array([0.4, 0.9, 0.9], np.float32)))
            rgb += (dark - rgb) * (0.9 * cover)[..., None]
        rgb *= (1 + 0.008 * tooth)[..., None]
        return tinted(rgb, _PAPER)

    def _rub(
        self,
        canvas: np.ndarray,
        brush: Brush,
        strokes: np.ndarray,
        colors: np.ndarray,
        radius: float,
        tooth: np.ndarray,
    ) -> None:
        """A pale colour is a full one, pressed lightly."""
        if not len(strokes):
            return
        rgb = to_rgb(colors[None])[0]
        depth = 1 - rgb.min(1)
        fuller = 1 - (1 - rgb) * ((0.12 + 0.9 * depth) / (depth + 0.02))[:, None]
        paints = np.hstack([fuller.clip(0, 1), depth[:, None]])
        force = self.options.pressure * (ramp(depth, 0.02, 0.2) * (0.55 + 0.35 * depth))
        force *= brush.dice.uniform(0.65, 1.25, len(force))
        for touch in brush.touches(strokes, np.full(len(strokes), radius), 2):
            pressed = force.take(touch.stroke) * (1 - (touch.distance / radius) ** 3).clip(0)
            pressed *= 1 - 0.45 * touch.along**2
            grain = 0.24 * tooth.take(touch.pixels) + 0.1 * touch.hair
            cover = ramp(pressed + grain, 0.2, 0.8) * (6 * pressed).clip(0, 0.92)
            lay(canvas, touch.pixels, paints.take(touch.stroke, axis=0), cover)


def _scribbles(
    lab: np.ndarray, field: np.ndarray, seeds: np.ndarray, length: int, dice: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Nearly straight strokes that stay within their colour, and those colours."""
    points = traced(seeds, field, 3, length // 6, 0.3)
    slip = np.exp(1j * dice.normal(0, 0.09, (len(seeds), 1)))
    points = seeds[:, None] + (points - seeds[:, None]) * slip
    colors = sampled(lab, seeds)
    first, last = extent(np.linalg.norm(sampled(lab, points) - colors[:, None], axis=-1) < 16)
    colors += dice.normal(0, (4.5, 4, 5.5), colors.shape) * (1 - ramp(colors[:, :1], 85, 100))
    return resampled(points, first - 0.4, last + 0.4, 7), colors


PAINTER = Crayon
