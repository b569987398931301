"""Pixel art: square cells, a small palette, and chequered gradients."""

import math

import cv2
import numpy as np

from nstjax.apps.drawing import shapes
from nstjax.apps.drawing.options import PixelOptions
from nstjax.apps.filters import blurred, resized, slopes, to_lab, to_rgb
from nstjax.apps.still import StillPainter
from nstjax.methods.base import Inputs
from nstjax.picture import Size, bands, scaled

_CELLS = 128 * 96
_MOST_SAMPLES = 20_000
_BAYER = (np.array([[0, 2], [3, 1]], np.float32) + 0.5) / 4


class Pixel(StillPainter):
    options: PixelOptions
    bytes_per_pixel = 60

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        side = max(1, round(self.options.style_scale * math.sqrt(math.prod(size) / _CELLS)))
        lab = _cell_colors(inputs, size, side)
        lab[..., 1:] *= self.options.saturation
        palette = _palette(lab, self.options.colors, np.random.default_rng(self.options.seed))
        cells = to_rgb(palette[None])[0][_chosen(lab, palette, self.options.dither)]
        return cells[np.arange(size[0]) // side][:, np.arange(size[1]) // side]


def _cell_colors(inputs: Inputs, size: Size, side: int) -> np.ndarray:
    """Lab. A cell on an edge takes one side's colour, where a mean would blur it."""
    fine = min(side, 4)
    rows, columns = (math.ceil(length / side) for length in size)
    photo = inputs.content.canvas(scaled(size, fine / side)).rgb
    photo = shapes.exposed(photo, 0.45, 0.7)
    below, beside = rows * fine - photo.shape[0], columns * fine - photo.shape[1]
    lab = to_lab(cv2.copyMakeBorder(photo, 0, below, 0, beside, cv2.BORDER_REPLICATE))
    if fine == 1:
        return lab
    lab = shapes.flattened(lab, 2, 8)
    mean = resized(lab, (rows, columns))
    # Subpixels count more on the side in which the cell already differs from its neighbours.
    lead = (mean - blurred(mean, 1.2))[..., 0]
    light, lean = (x.repeat(fine, 0).repeat(fine, 1) for x in (mean[..., 0], lead))
    weights = np.exp((lab[..., 0] - light) * (lean / 50 - 0.02).clip(-0.12, 0.08))
    cells = resized(lab * weights[..., None], (rows, columns))
    cells /= resized(weights, (rows, columns))[..., None]
    # The dark side of an edge is deepened into an outline.
    cells[..., 0] += (0.6 * (lead + 2.5)).clip(-8, 0)
    cells[..., 0] = cells[..., 0].clip(0)
    return cells


def _distances(colors: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Squared, [colours, palette]."""
    return sum((colors[:, None, n] - palette[:, n]) ** 2 for n in range(3))  # type: ignore[return-value]


def _palette(lab: np.ndarray, count: int, dice: np.random.Generator) -> np.ndarray:
    """By k-means, in which common colours count for less, so that small accents get their own."""
    colors = lab.reshape(-1, 3)
    if len(colors) > _MOST_SAMPLES:
        colors = dice.choice(colors, _MOST_SAMPLES)
    _, bins, counts = np.unique(colors // 4, axis=0, return_inverse=True, return_counts=True)
    colors = np.stack([np.bincount(bins.ravel(), part) / counts for part in colors.T], 1)
    weights = counts**0.7
    palette = colors[[counts.argmax()]]
    gaps = _distances(colors, palette)[:, 0]
    while len(palette) < min(count, len(colors)):
        chance = weights * gaps
        palette = np.vstack([palette, dice.choice(colors, p=chance / chance.sum())])
        gaps = np.minimum(gaps, _distances(colors, palette[-1:])[:, 0])
    for _ in range(20):
        nearest = _distances(colors, palette).argmin(1)
        mass = np.bincount(nearest, weights, len(palette))[:, None]
        sums = np.stack([np.bincount(nearest, weights * c, len(palette)) for c in colors.T], 1)
        palette = np.where(mass > 0, sums / mass.clip(1e-9), palette)
    return palette.astype(np.float32)


def _chosen(lab: np.ndarray, palette: np.ndarray, dither: float) -> np.ndarray:
    """Each cell's nearest colour or, in a pattern where the picture is smooth, the second."""
    height, width = lab.shape[:2]
    smooth = blurred(np.hypot(*slopes(lab[..., 0].copy())), 1) < 1.6
    pattern = _BAYER[np.arange(height)[:, None] % 2, np.arange(width) % 2]
    needed = np.where(smooth, 0.5 + dither * (pattern - 0.5), 0.5).ravel()
    colors, chosen = lab.reshape(-1, 3), np.empty(height * width, np.uint8)
    for part in bands((len(colors), len(palette))):
        distances = _distances(colors[part], palette)
        nearest = distances.argmin(1)
        distances[np.arange(len(nearest)), nearest] = np.inf
        other = distances.argmin(1)
        # In a fixed order, so that the pattern runs on unbroken past the middle.
        first, second = np.minimum(nearest, other), np.maximum(nearest, other)
        way = palette[second] - palette[first]
        gap = (way * way).sum(1)
        share = ((colors[part] - palette[first]) * way).sum(1) / gap.clip(1e-6)
        chosen[part] = np.where(gap < 25**2, np.where(share > needed[part], second, first), nearest)
    return chosen.reshape(height, width)


PAINTER = Pixel
