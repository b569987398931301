"""Hertzmann (1998): layers of curved strokes, each finer brush correcting the one before."""

import math

import cv2
import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.brush import Brush, lay
from nstjax.apps.drawing.options import PainterlyOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter
from nstjax.apps.drawing.strokes import (
    SUBPIXEL_BITS,
    extent,
    fixed_point,
    resampled,
    scattered,
    traced,
)
from nstjax.apps.filters import blurred, ramp, sampled, slopes, to_lab, to_rgb

_POINTS = 9


class Painterly(SheetPainter):
    options: PainterlyOptions
    bytes_per_pixel = 75

    def draw(self, sheet: Sheet) -> np.ndarray:
        radii = sorted(self.options.brushes, reverse=True)
        photo = to_rgb(
            to_lab(sheet.photo) * np.array([1, *[self.options.saturation] * 2], np.float32)
        )
        slant = shapes.HAND + 0.45 * sheet.noise(140)
        # The fourth channel is the paint's height. A thin underpainting leaves no gaps.
        ground = np.dstack([blurred(photo, radii[0]), np.zeros(sheet.study, np.float32)])
        canvas, brush, plan = sheet.enlarged(ground), Brush(sheet), None
        for radius in radii:
            dice, reference = sheet.dice(), blurred(photo, 0.4 * radius)
            field = shapes.directions(photo, 2 + radius, slant, 4e-6 / radius)
            strokes, colors = self._strokes(reference, plan, field, radius, dice)
            widths = (radius * dice.uniform(0.7, 1.15, len(strokes))).astype(np.float32)
            plan = _planned(
                ground[..., :3].copy() if plan is None else plan, strokes, widths, colors
            )
            self._paint(canvas, brush, strokes, widths, self._jittered(colors, dice))
        return _lit(canvas, self.options.relief, sheet.zoom)

    def _strokes(
        self,
        reference: np.ndarray,
        plan: np.ndarray | None,
        field: np.ndarray,
        radius: float,
        dice: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A layer's strokes and their colours, where the `plan` so far is too far off."""
        options, size = self.options, field.shape
        seeds = scattered((size[0], size[1]), max(1.5 * radius, 2.5), dice)
        steps = max(1, math.ceil(options.stroke_length / 2))
        reach = options.stroke_length / 2 * dice.uniform(0.5, 1, len(seeds))
        if plan is None:
            error = np.full(size, 0.25, np.float32)
        else:
            error = _distance(plan, reference)
            nearby = seeds[:, None] + radius * np.array([0, 0.5, -0.5, 0.5j, -0.5j], np.complex64)
            worst = sampled(error, nearby).argmax(1)
            wrong = 255 * sampled(blurred(error, radius / 2), seeds) > options.threshold
            seeds, reach = nearby[np.arange(len(seeds)), worst][wrong], reach[wrong]
        colors = sampled(reference, seeds)
        points = traced(seeds, field, radius, steps, options.curvature)
        misfit = _distance(sampled(reference, points), colors[:, None])
        allowed = misfit < sampled(error, points) + 0.03 + 0.05 * options.value_jitter
        first, last = extent(allowed)
        least = reach / 5 + 0.05
        back, forth = (run.clip(least, reach + 0.1) for run in (steps - first, last - steps))
        return resampled(points, steps - back, steps + forth, _POINTS), colors

    def _jittered(self, colors: np.ndarray, dice: np.random.Generator) -> np.ndarray:
        if not len(colors):
            return colors
        lab = to_lab(colors[None])
        spread = np.array(
            [22 * self.options.value_jitter, *[26 * self.options.color_jitter] * 2], np.float32
        )
        # Shadows take less, or they would turn to confetti.
        spread = spread * (0.35 + 0.65 * ramp(lab[..., :1], 0, 45))
        return to_rgb(lab + spread * dice.uniform(-1.3, 1.3, lab.shape).astype(np.float32))[0]

    def _paint(
        self,
        canvas: np.ndarray,
        brush: Brush,
        strokes: np.ndarray,
        radii: np.ndarray,
        colors: np.ndarray,
    ) -> None:
        paints = np.hstack([colors, radii[:, None]])
        area = ((abs(np.diff(strokes)).sum(1) + 1.6 * radii) * 2 * radii).sum()
        depth = min(area / math.prod(brush.sheet.study), 4)
        for touch in brush.touches(strokes, radii, max(depth, 1.5)):
            paint = paints.take(touch.stroke, axis=0)
            radius, tail = paint[:, 3].copy(), touch.along**3
            dry = tail * min(self.options.stroke_length / 4, 1)
            edge = radius * (0.93 - 0.25 * dry + 0.07 * touch.hair) - touch.distance
            cover = (edge * brush.sheet.zoom * 0.8 + 0.5).clip(0, 1) * self.options.opacity
            cover *= (1.25 - 0.7 * dry + (0.1 + 0.45 * dry) * touch.hair).clip(0, 1)
            paint *= (1 + 0.012 * touch.hair)[:, None]
            paint[:, 3] = 0.16 * touch.hair + (edge / 2.5).clip(0, 1) * (1 - 0.6 * tail) * 0.8
            lay(canvas, touch.pixels, paint, cover)


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    difference = first - second
    return np.sqrt(np.einsum("...c,...c", difference, difference))


def _planned(
    plan: np.ndarray, strokes: np.ndarray, radii: np.ndarray, colors: np.ndarray
) -> np.ndarray:
    """The study with these strokes, flat and true in colour: jitter is no error to correct."""
    paths = fixed_point(strokes[:, ::2])
    for path, radius, color in zip(paths, radii.tolist(), colors.tolist(), strict=True):
        cv2.polylines(plan, [path], False, color, max(1, round(1.6 * radius)), shift=SUBPIXEL_BITS)
    return plan


def _lit(canvas: np.ndarray, relief: float, zoom: float) -> np.ndarray:
    """Light from the upper left catches the ridges of the paint (Hertzmann, 2002)."""
    across, down = slopes(cv2.extractChannel(canvas, 3))
    light = (across + down) * (0.16 * relief * zoom)
    rgb = cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB)
    rgb += (rgb + 0.3) * light[..., None]
    return rgb


PAINTER = Painterly
