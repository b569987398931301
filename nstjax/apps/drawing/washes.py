"""Translucent washes, one over another. Each covers what is darker than its level."""

from collections.abc import Sequence

import numpy as np

from nstjax.apps.drawing.sheet import Sheet
from nstjax.apps.filters import blurred, ramp, shifted, slopes


def washed(
    sheet: Sheet,
    density: np.ndarray,
    levels: Sequence[float],
    tooth: np.ndarray,
    *,
    wobble: float,
    rim: float,
    turbulence: float,
    wetness: float,
) -> np.ndarray:
    """The pigment on the canvas, for a `density` on the study, which it follows in steps.

    A wash strays by `wobble` units, gathers pigment at its `rim`, and has a soft edge `wetness`
    units wide wherever the paper was still damp.
    """
    total = np.zeros(sheet.canvas, np.float32)
    for below, level in zip((0.0, *levels), levels, strict=False):
        stray = sheet.noise(26, 3) + 1j * sheet.noise(26, 3)
        height = shifted(density, wobble * stray) - (below + level) / 2
        height += 0.14 * (level - below) * sheet.noise(50, 4) * min(wobble, 1)
        # Over the slope, it is about the distance from the wash's edge, in units.
        inward = height / (blurred(np.hypot(*slopes(height)), 1.5) + 0.002 * (level - below))
        inside = ramp(inward, -0.7, 0.7)
        damp = ramp(sheet.noise(110, 2), 0.0, 1.0) * min(wetness, 1)
        gathered = 1.1 * (1 - blurred(inside, 1.6)) + 0.7 * (1 - blurred(inside, 7))
        load = (level - below) * np.exp(0.2 * turbulence * sheet.noise(70, 5))
        dry = load * (1 - damp) * (0.92 + rim * gathered)
        creep = ramp(blurred(inside, wetness) + 0.08 * sheet.noise(5, 2), 0.15, 0.85)
        soft = max(0.8 / sheet.zoom, 0.25)
        edge = ramp(sheet.enlarged(inward.clip(-4, 4)) + 0.35 * tooth, -soft, soft)
        total += edge * sheet.enlarged(dry) + sheet.enlarged(load * damp * creep)
    return total
