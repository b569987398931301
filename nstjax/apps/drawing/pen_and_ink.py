"""After Salisbury and others (1994, 1997): outlines, then hatching until the tone is reached."""

import cmath

import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.options import PenAndInkOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter, tinted
from nstjax.apps.drawing.strokes import hatched, inked
from nstjax.apps.filters import blurred, ramp, resized, sampled

# In order of priority: each layer's turn from the field, and the most that it may cover.
_LAYERS = (0.0, 0.4), (0.95, 0.36), (-0.75, 0.5), (0.3, 0.8)
_PAPER = 1.0, 0.99, 0.965


class PenAndInk(SheetPainter):
    options: PenAndInkOptions
    bytes_per_pixel = 40

    def draw(self, sheet: Sheet) -> np.ndarray:
        spacing = self.options.spacing
        target = blurred(shapes.darkness(sheet.photo, self.options.lighten), 1)
        slant = shapes.HAND + 0.12 * sheet.noise(160)
        field = shapes.directions(sheet.photo, 7, slant, 1.2e-5)
        bare = 1 - self._outlines(sheet)
        for turn, most in _LAYERS:
            left = blurred(resized(bare, sheet.study), 0.55 * spacing)
            # The share of the paper still bare that this layer should cover.
            share = (1 - (1 - target) / left.clip(0.02)).clip(0, 1)
            wanted = ramp(blurred(share, 1.2), 0.07 if turn else 0.0, 0.17 if turn else 0.1)
            turned = field * cmath.exp(1j * turn)
            strokes = hatched(wanted, turned, spacing, 50 + 4 * spacing, sheet.dice())
            taper = np.minimum(0.45 + 2.2 * np.sin(np.linspace(0, np.pi, strokes.shape[1])), 1)
            widths = spacing * sampled(share, strokes).clip(0.07, most) * taper
            bare *= 1 - inked(sheet, strokes, 1.1 * widths)
        return tinted(0.04 + 0.96 * bare, _PAPER)

    def _outlines(self, sheet: Sheet) -> np.ndarray:
        if not (weight := self.options.outlines):
            return np.zeros(sheet.canvas, np.float32)
        photo = shapes.exposed(sheet.photo, 0.5)
        lines = shapes.outlines(
            photo, shapes.directions(photo, 2.5), 0.8, 0.009 / max(weight, 0.01)
        )
        soft = min(0.5 / sheet.zoom, 0.5)
        return ramp(sheet.enlarged(lines), 1.1 - soft, 1.1 + soft)


PAINTER = PenAndInk
