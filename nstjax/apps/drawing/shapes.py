"""What an artist sees in a photo: its directions, its outlines, its plain shapes and its tones."""

import math

import cv2
import numpy as np

from nstjax.apps.filters import blurred, grey, shifted, slopes

HAND = -0.7
"""The slant of a right hand's strokes, in radians."""


def directions(
    rgb: np.ndarray, reach: float, slant: float | np.ndarray = HAND, doubt: float = 1e-6
) -> np.ndarray:
    """Along the edges within `reach`, as complex numbers of length 1 and of either sign.

    Plain areas take the direction of edges further off or, below a squared slope of `doubt`, the
    `slant`.
    """
    across, down = slopes(blurred(rgb, 0.6 + reach / 8))
    # The structure tensor as a doubled angle, under which opposite directions agree.
    parts = down * down - across * across, -2 * across * down
    tensor = cv2.merge([grey(part) for part in parts])
    tensor = blurred(tensor, reach) + 0.15 * blurred(tensor, 4 * reach)
    slant = np.asarray(2 * slant, np.float32)
    angle = np.arctan2(
        tensor[..., 1] + doubt * np.sin(slant), tensor[..., 0] + doubt * np.cos(slant)
    )
    return heading(angle / 2)


def heading(angle: np.ndarray) -> np.ndarray:
    return cv2.merge([np.cos(angle), np.sin(angle)]).view(np.complex64)[..., 0]


def combed(image: np.ndarray, field: np.ndarray, sigma: float) -> np.ndarray:
    """Blurred along the field only. Short passes, one after another, follow its curves."""
    for step in (0.55 * sigma, 0.8 * sigma, 0.3 * sigma, 0.7 * sigma):
        offsets = field * step
        image = (image + shifted(image, offsets) + shifted(image, -offsets)) / 3
    return image


def valleys(light: np.ndarray, field: np.ndarray, width: float, length: float) -> np.ndarray:
    """Positive on dark lines and on the dark side of edges: a difference of Gaussians across the
    field, smoothed along it (Kang and others, 2007)."""
    smooth, offsets = blurred(light, width), field * (1.6j * width)
    difference = (shifted(smooth, offsets) + shifted(smooth, -offsets)) / 2 - smooth
    return combed(difference, field, length)


def outlines(rgb: np.ndarray, field: np.ndarray, width: float, level: float) -> np.ndarray:
    """Above 1 on a line, which swells where its edge is strong.

    A line must reach `level` somewhere, and more where the photo is busy, but then runs on.
    """
    # The root makes edges in the shade count for more, and those between teeth for less.
    lines = valleys(np.sqrt(grey(rgb).clip(0) + 0.05) * 1.3, field, width, 2.5 * width + 1)
    crest = blurred(cv2.dilate(lines, np.ones((5, 5), np.uint8)), 1).clip(0)
    needed = level + 0.9 * blurred(abs(lines), 12)
    scaled = lines / (0.45 * needed + 0.3 * crest)
    count, labels = cv2.connectedComponents((scaled > 1).astype(np.uint8))
    kept = np.bincount(labels[lines > needed], minlength=count) >= 16 * width
    kept[0] = False
    near = cv2.dilate(kept.astype(np.uint8)[labels], np.ones((3, 3), np.uint8))
    return np.where(near, scaled, np.minimum(scaled, 0)).clip(-1)


def flattened(lab: np.ndarray, rounds: int, contrast: float) -> np.ndarray:
    """Without the detail that is below that contrast, by a repeated bilateral filter."""
    for _ in range(rounds):
        lab = cv2.bilateralFilter(lab, 9, contrast, 3)
    return lab


def exposed(rgb: np.ndarray, middle: float, amount: float = 1.0) -> np.ndarray:
    """With a fuller range of tones and, if it is dark, a median nearer to `middle`."""
    light = grey(rgb)
    low, median, high = (float(x) for x in np.quantile(light[::3, ::3], (0.01, 0.5, 0.99)))
    # Flat pictures are left alone, or their noise would become the subject.
    amount *= min((high - low) / 0.2, 1)
    low, high = min(low, 0.15) * min(amount, 1), 1 - (1 - max(high, 0.85)) * min(amount, 1)
    median = min(max((median - low) / (high - low), 0.05), 0.95)
    power = min(max(math.log(middle) / math.log(median), 0.62), 1) ** amount
    wanted = ((light - low) / (high - low)).clip(0, 1) ** power
    gain = ((wanted + 0.03) / (light + 0.03))[..., None]
    return (wanted[..., None] + (rgb - light[..., None]) * np.sqrt(gain)).clip(0, 1)


def darkness(rgb: np.ndarray, lighten: float) -> np.ndarray:
    """How much ink a drawing in one colour wants: local contrast counts, and lights stay bare."""
    light = grey(exposed(rgb, 0.55, lighten))
    light += lighten * (1.6 * light - blurred(light, 6) - 0.6 * blurred(light, 40)) / 3
    return (1 - light / (1 - 0.15 * lighten)).clip(0, 1) ** (1 + 0.15 * lighten)
