"""Winnemöller, Olsen and Gooch (2006): flattened colours, steps of lightness and outlines."""

import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.options import CartoonOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter
from nstjax.apps.filters import blurred, ramp, slopes, to_lab, to_rgb


class Cartoon(SheetPainter):
    options: CartoonOptions
    bytes_per_pixel = 50

    def draw(self, sheet: Sheet) -> np.ndarray:
        photo = shapes.exposed(sheet.photo, 0.52, 0.9)
        field = shapes.directions(photo, 2.2)
        lab = shapes.flattened(to_lab(photo), 1, 8)
        lines = self._outlines(sheet, to_rgb(lab), field)
        lab = shapes.combed(shapes.flattened(shapes.combed(lab, field, 1.6), 5, 6.5), field, 1.6)
        lab[..., 1:] *= self.options.saturation
        light = self._stepped(sheet, lab[..., 0].copy())
        lab = sheet.enlarged(lab)
        lab[..., 0] = light
        rgb = to_rgb(lab)
        rgb *= (1 - 0.88 * lines)[..., None]
        return rgb

    def _stepped(self, sheet: Sheet, light: np.ndarray) -> np.ndarray:
        """On the canvas. Every step is a pixel or so wide, however gentle the gradient."""
        step = 89 / (self.options.levels - 1)
        places = sheet.enlarged(blurred((light - 8) / step, 0.6))
        below = np.floor(places)
        width = np.hypot(*slopes(places)).clip(1e-4, 0.5)
        return 8 + step * (below + ramp(places - below, 0.5 - width, 0.5 + width)).clip(0)

    def _outlines(self, sheet: Sheet, photo: np.ndarray, field: np.ndarray) -> np.ndarray:
        if not (weight := self.options.outlines):
            return np.zeros(sheet.canvas, np.float32)
        lines = shapes.outlines(photo, field, 0.6 + 0.45 * weight, 0.009 / max(weight, 0.01) ** 0.5)
        soft = min(0.45 / sheet.zoom, 0.5)
        return ramp(sheet.enlarged(lines), 1.1 - soft, 1.1 + soft)


PAINTER = Cartoon
