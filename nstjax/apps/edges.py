"""Carries a picture's edges into a mask, or into a result that was made at a smaller size."""

import cv2
import numpy as np

from nstjax.ops.guided import local_affine, mapped
from nstjax.picture import Picture, Size, bands, scaled, to_float

_MASK_SIDE = 512


def guided_filter(guide: np.ndarray, values: np.ndarray, radius: int, ridge: float) -> np.ndarray:
    """He, Sun and Tang's, with an RGB guide, of values of [height, width, channels]."""
    return mapped(guide, _smooth_maps(guide, values, radius, ridge))


def with_detail(painted: np.ndarray, small: np.ndarray, content: Picture, size: Size) -> np.ndarray:
    """`painted`, which was made from `small`, at that size.

    The detail that `small` lacks is added, recoloured as its surroundings were.
    """
    if painted.shape[:2] == size:
        return painted
    maps = _smooth_maps(small, painted, 2, 1e-3)
    maps[..., 3, :] += painted - mapped(small, maps)
    return _applied(maps, content.light_canvas(size).rgb)


def snapped(mask: Picture, content: Picture, reach: float) -> Picture:
    """The mask, moved to the content's edges within that share of its longer side."""
    small = content.canvas(reduced(content.size)).rgb
    radius = max(1, round(reach * max(small.shape)))
    maps = _smooth_maps(small, mask.mask(small.shape[:2])[..., None], radius, 2e-4)
    # Steeper, or the content's texture would show far from the boundary.
    maps = 2 * maps - np.array([0, 0, 0, 0.5], np.float32)[:, None]
    plane = _applied(maps, content.light_canvas().rgb)
    return Picture(np.broadcast_to(plane, (*content.size, 3)), mask.name)


def reduced(size: Size) -> Size:
    """At which masks are refined."""
    return scaled(size, min(1, _MASK_SIDE / max(size)))


def _applied(maps: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    result = np.empty((*rgb.shape[:2], maps.shape[-1]), np.float32)
    for channel in range(maps.shape[-1]):
        large = cv2.resize(maps[..., channel], rgb.shape[1::-1])[..., None]
        for rows in bands(rgb.shape):
            result[rows, :, channel] = mapped(to_float(rgb[rows]), large[rows])[..., 0]
    return result.clip(0, 1, out=result)


def _smooth_maps(guide: np.ndarray, values: np.ndarray, radius: int, ridge: float) -> np.ndarray:
    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.blur(x.reshape(*x.shape[:2], -1), (2 * radius + 1,) * 2).reshape(x.shape)

    return mean(local_affine(guide, values, mean, ridge))
