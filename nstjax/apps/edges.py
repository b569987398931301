"""Carries a picture's edges into a mask, or into a result that was made at a smaller size."""

import cv2
import numpy as np

from nstjax.ops.guided import local_affine, mapped
from nstjax.picture import Picture, Size, bands, to_float


def guided_filter(guide: np.ndarray, values: np.ndarray, radius: int, ridge: float) -> np.ndarray:
    """He, Sun and Tang's, with an RGB guide, of values of [height, width, channels]."""
    return mapped(guide, _smooth_maps(guide, values, radius, ridge))


def with_detail(painted: np.ndarray, small: np.ndarray, content: Picture, size: Size) -> np.ndarray:
    """`painted`, which was made from `small`, at that size.

    The detail that `small` lacks is added, recoloured as its surroundings were.
    """
    if painted.shape[:2] == size:
        return painted
    maps = _smooth_maps(small, painted, 2, 3e-3)
    maps[..., 3, :] += painted - mapped(small, maps)
    rgb, result = content.light_canvas(size).rgb, np.empty((*size, 3), np.float32)
    for channel in range(3):
        large = cv2.resize(maps[..., channel], size[::-1])
        for rows in bands(size):
            result[rows, :, channel] = mapped(to_float(rgb[rows]), large[rows, ..., None])[..., 0]
    return result.clip(0, 1, out=result)


def _smooth_maps(guide: np.ndarray, values: np.ndarray, radius: int, ridge: float) -> np.ndarray:
    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.blur(x.reshape(*x.shape[:2], -1), (2 * radius + 1,) * 2).reshape(x.shape)

    return mean(local_affine(guide, values, mean, ridge))
