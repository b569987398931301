"""After Bousseau and others (2006): plain shapes, laid in uneven washes on rough paper."""

import cv2
import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.options import WatercolorOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter, tinted
from nstjax.apps.drawing.washes import washed
from nstjax.apps.filters import blurred, grey, ramp, shifted, slopes, to_lab, to_rgb

_LEVELS = 0.1, 0.25, 0.48, 0.8, 1.25, 1.85
_PAPER = 0.995, 0.985, 0.96


class Watercolor(SheetPainter):
    options: WatercolorOptions
    bytes_per_pixel = 45

    def draw(self, sheet: Sheet) -> np.ndarray:
        options, tooth = self.options, sheet.tooth(4.5)
        photo = shapes.exposed(sheet.photo, 0.52, options.lighten)
        field = shapes.directions(photo, 3)
        absorbed = self._absorbed(photo, field)
        density = cv2.transform(absorbed, np.full((1, 3), 1 / 3))
        pigment = washed(
            sheet,
            density,
            _LEVELS,
            tooth * options.grain,
            wobble=0.75 * options.wobble,
            rim=0.8 * options.edge_darkening,
            turbulence=options.turbulence,
            wetness=4,
        )
        pigment = 0.8 * pigment + sheet.enlarged(0.2 * density * ramp(density, 0.03, 0.15))
        # Last, a fine brush picks out the dark details that the washes lost.
        details = shapes.valleys(grey(photo), field, 1, 2.5)
        accents = ramp(sheet.enlarged(details / (0.012 + blurred(abs(details), 10))), 0.65, 1.2)
        pigment += accents * (0.1 + 0.18 * pigment)
        pigment *= 1 - 0.05 * options.grain * tooth
        # Colours run further than tones, and part into their pigments.
        stray = 1.3 * options.wobble * (sheet.noise(30, 3) + 1j * sheet.noise(30, 3))
        mixed = shifted(blurred(absorbed, 1.5), stray) + 0.01
        warmth = 0.1 * options.turbulence * sheet.noise(90, 3) / (1 + density)
        mixed *= np.exp(warmth[..., None] * np.array([-1.3, 0.1, 1.2], np.float32))
        hue = mixed / cv2.transform(mixed, np.full((1, 3), 1 / 3))[..., None]
        rgb = sheet.enlarged(hue)
        rgb *= -pigment[..., None]
        np.exp(rgb, out=rgb)
        rgb *= (1 + (0.014 * options.grain * sheet.zoom) * np.add(*slopes(tooth)))[..., None]
        return tinted(rgb, _PAPER)

    def _absorbed(self, photo: np.ndarray, field: np.ndarray) -> np.ndarray:
        """Minus the logarithm of the simplified colours, in which washes add up."""
        lighten = self.options.lighten
        lab = shapes.flattened(shapes.combed(to_lab(photo), field, 1.5), 4, 9)
        lab[..., 1:] *= 1 + 0.2 * lighten
        lifted = 0.08 + 0.03 * lighten + (0.92 + 0.035 * lighten) * to_rgb(lab)
        return -np.log(lifted.clip(0.05, 1))


PAINTER = Watercolor
