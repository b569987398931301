"""Sumi-e: a few grey washes that creep into the paper, and black strokes of a drying brush."""

import cv2
import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.brush import Brush
from nstjax.apps.drawing.options import InkWashOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter, tinted
from nstjax.apps.drawing.strokes import hatched
from nstjax.apps.drawing.washes import washed
from nstjax.apps.filters import blurred, grey, ramp, sampled, to_lab, to_rgb

_LEVELS = 0.12, 0.32, 0.65, 1.2, 2.1
_PAPER = 0.965, 0.945, 0.895


class InkWash(SheetPainter):
    options: InkWashOptions
    bytes_per_pixel = 45

    def draw(self, sheet: Sheet) -> np.ndarray:
        options, tooth, brush = self.options, sheet.tooth(3), Brush(sheet)
        plain = to_rgb(shapes.flattened(to_lab(sheet.photo), 3, 9))
        field = shapes.directions(plain, 6, 0.15 * sheet.noise(150), 4e-6)
        dark = shapes.combed(shapes.darkness(plain, options.lighten), field, 1.5)
        # Ink gathers at things, and leaves plain skies and waters pale.
        light = grey(sheet.photo)
        busy = ramp(blurred(abs(blurred(light, 0.7) - blurred(light, 4)), 10), 0, 0.02)
        density = 0.75 * dark + 1.7 * dark**3 * (0.5 + 0.5 * busy)
        wetness = 7 * options.bleed
        ink = 0.48 * washed(
            sheet, density, _LEVELS, tooth, wobble=0.6, rim=0.4, turbulence=1.2, wetness=wetness
        )
        ink += sheet.enlarged(0.32 * density)
        # Broad strokes with the side of the brush give the masses their grain.
        for radius, low in ((17, 0.4), (6, 0.6)):
            wanted = ramp(blurred(dark, radius / 2), low, low + 0.3)
            strokes = hatched(wanted, field, 2.2 * radius, 18 * radius, sheet.dice(), 12)
            loads = np.quantile(sampled(density, strokes), 0.2, axis=1) * 0.45
            ink += _brushed(brush, strokes, np.full(len(strokes), radius), loads, tooth)
        if options.outlines:
            ink += self._contours(brush, shapes.exposed(sheet.photo, 0.5), tooth)
        ink += 0.25 * min(options.bleed, 1) * blurred(ink, 3.5 * options.bleed * sheet.zoom)
        ink *= 0.9 - 0.025 * tooth
        return tinted((0.05 + 0.95 * np.exp(-ink)) * (1 + 0.007 * tooth), _PAPER)

    def _contours(self, brush: Brush, photo: np.ndarray, tooth: np.ndarray) -> np.ndarray:
        """Tapering strokes along the main edges, heavier where those are strong."""
        sheet, weight = brush.sheet, self.options.outlines
        field = shapes.directions(photo, 2.5)
        fine = shapes.outlines(photo, field, 0.9, 0.007 / max(weight, 0.01))
        tone = sheet.enlarged(0.35 + 1.6 * (1 - blurred(grey(photo), 1)) ** 2)
        ink = ramp(sheet.enlarged(fine) + 0.15 * tooth, 0.7, 1.7) * tone
        field = shapes.directions(photo, 5)
        bold = blurred(shapes.outlines(photo, field, 2.4, 0.028).clip(0), 1)
        crest = bold * (bold >= 0.75 * cv2.dilate(bold, np.ones((7, 7), np.uint8)))
        strokes = hatched(ramp(crest, 0.7, 1.1), field, 8, 140, sheet.dice(), 12)
        lengths = abs(np.diff(strokes)).sum(1)
        strokes, lengths = strokes[lengths > 28], lengths[lengths > 28]
        loads = 0.2 + 2.6 * (1 - sampled(grey(photo), strokes).mean(1)) ** 2
        return ink + _brushed(brush, strokes, weight * (1 + lengths / 30), loads, tooth)


def _brushed(
    brush: Brush, strokes: np.ndarray, radii: np.ndarray, loads: np.ndarray, tooth: np.ndarray
) -> np.ndarray:
    """The brush is pressed down, then lifted as it runs dry and lets the paper show."""
    ink, radii = np.zeros(tooth.size, np.float32), radii.astype(np.float32)
    order = brush.dice.permutation(len(strokes))
    radii, loads = radii[order], (loads * brush.dice.uniform(0.6, 1.4, len(loads)))[order]
    for touch in brush.touches(strokes[order], radii, 2):
        radius = radii.take(touch.stroke)
        swell = 0.2 + 0.8 * np.sin(np.pi * touch.along**0.65).clip(0)
        edge = radius * (swell + 0.05 * touch.hair) - touch.distance
        wet = 2 - 3 * touch.along**2 + touch.hair + 0.5 * tooth.take(touch.pixels)
        cover = (edge * brush.sheet.zoom + 0.5).clip(0, 1) * ramp(wet, -0.6, 0.8)
        ink[touch.pixels] += cover * loads.take(touch.stroke) * (1 + 0.08 * touch.hair)
    return ink.reshape(tooth.shape)


PAINTER = InkWash
