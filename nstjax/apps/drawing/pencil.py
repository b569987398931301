"""Lu, Xu and Jia (2012): short straight lines, over a pencil's swatch rubbed in to each tone."""

import cmath
import math

import cv2
import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.options import PencilOptions
from nstjax.apps.drawing.sheet import Sheet, SheetPainter, tinted
from nstjax.apps.drawing.strokes import hatched, inked
from nstjax.apps.filters import blurred, grey, ramp, slopes, to_lab, to_rgb

_DIRECTIONS = 12
_PAPER = 0.99, 0.98, 0.96


class Pencil(SheetPainter):
    options: PencilOptions
    bytes_per_pixel = 75

    def draw(self, sheet: Sheet) -> np.ndarray:
        photo, tooth = shapes.exposed(sheet.photo, 0.5), sheet.tooth(2.2)
        tone = _tone(photo)
        depth = -np.log(tone) * 0.85 * self.options.shading
        lines = sheet.enlarged(_lines(grey(to_rgb(shapes.flattened(to_lab(photo), 2, 7))))).clip(
            0
        ) * (1 + 0.25 * tooth).clip(0)
        lines *= self.options.outlines
        swatch = _swatch(sheet, photo, depth, tooth)
        if not self.options.saturation:
            graphite = sheet.enlarged(depth).clip(0) * swatch + lines
            return tinted(0.1 + 0.9 * np.exp(-graphite), _PAPER)
        hue = -np.log(0.08 + 0.92 * blurred(photo, 1))
        hue = (hue - grey(hue)[..., None]) * self.options.saturation
        density = sheet.enlarged((0.8 * depth[..., None] + 0.7 * hue).clip(0)) * swatch[..., None]
        density += lines[..., None] * sheet.enlarged((0.85 + 0.6 * hue).clip(0.2))
        return tinted(0.06 + 0.94 * np.exp(-density.clip(0)), _PAPER)


def _lines(light: np.ndarray) -> np.ndarray:
    """Each pixel's edge joins the direction that is strongest there, and is drawn out along it."""
    light = blurred(light, 0.7)
    strength = np.hypot(*slopes(light))
    # Only the crest of an edge, on its dark side, so that lines are a pencil's point wide.
    edges = 0.6 * (strength - 0.8 * blurred(strength, 1.6)).clip(0)
    edges += 0.6 * (blurred(light, 1.3) - light - 0.002).clip(0)
    edges /= 0.02 + 2.2 * blurred(edges, 10)
    kernels = [_line(math.pi * n / _DIRECTIONS) for n in range(_DIRECTIONS)]
    best, choice = np.zeros_like(edges), np.zeros(edges.shape, np.uint8)
    for n, kernel in enumerate(kernels):
        response = cv2.filter2D(edges, -1, kernel)
        choice[response > best] = n
        np.maximum(best, response, out=best)
    drawn = sum(cv2.filter2D(edges * (choice == n), -1, k) for n, k in enumerate(kernels))
    return (1.2 * np.asarray(drawn) - 0.07).clip(0)


def _line(angle: float, half: int = 9) -> np.ndarray:
    down, across = np.mgrid[-half : half + 1, -half : half + 1]
    local = (across + 1j * down) * cmath.exp(-1j * angle)
    kernel = (1 - abs(local.imag)).clip(0) * (1 - abs(local.real) / (half + 1)).clip(0)
    return (kernel / kernel.sum()).astype(np.float32)


def _tone(photo: np.ndarray) -> np.ndarray:
    """Halfway to the histogram of drawings: bare paper, even middle tones and a few darks."""
    levels = np.arange(256)
    layers = (
        np.exp((levels - 255) / 9),
        (levels >= 105) & (levels <= 225),
        np.exp(-(((levels - 70) / 18) ** 2) / 2),
    )
    wanted = sum(
        w * layer / layer.sum() for w, layer in zip((0.42, 0.42, 0.16), layers, strict=True)
    )
    light = 1 - shapes.darkness(photo, 0.6)
    codes = np.rint(light * 255).astype(np.uint8)
    own = np.bincount(codes.ravel(), minlength=256) / codes.size
    matched = np.interp(own.cumsum() - own / 2, np.cumsum(wanted), levels / 255)
    # A large plain area would have its noise stretched over all the tones.
    shift = blurred((matched - levels / 255).astype(np.float32)[None], 12)[0]
    shift *= np.minimum((255 - levels) / 40, 1).astype(np.float32)
    return blurred(light + 0.6 * shift[codes], 1).clip(0.08, 1)


def _swatch(sheet: Sheet, photo: np.ndarray, depth: np.ndarray, tooth: np.ndarray) -> np.ndarray:
    """Minus the logarithm of a hatched sheet, with a mean of about 1: a factor on the depth."""
    slant = shapes.HAND + 0.1 * sheet.noise(120)
    field = shapes.directions(photo, 9, slant, 5e-5)
    everywhere, swatch = np.ones_like(depth), np.full(sheet.canvas, 0.5, np.float32)
    for turn, spacing, wanted in (
        (0, 4.5, everywhere),
        (0.15, 8, everywhere),
        (1.1, 5, ramp(depth, 0.45, 1.0)),
    ):
        dice = sheet.dice()
        strokes = hatched(wanted, field * cmath.exp(1j * turn), spacing, 90, dice, 8)
        taper = 0.35 + np.sin(np.linspace(0, np.pi, 8))
        swatch += 0.8 * inked(sheet, strokes, dice.uniform(0.7, 2, (len(strokes), 1)) * taper)
    return blurred(swatch, 0.5 * sheet.zoom) * (1 + 0.2 * tooth).clip(0.1)


PAINTER = Pencil
