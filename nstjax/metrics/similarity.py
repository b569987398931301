"""How alike two pictures, or their features, are place by place."""

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

_WINDOW = 7


def ssim(first: np.ndarray, second: np.ndarray) -> float:
    """Of two uint8 RGB pictures in grey, with scikit-image's defaults."""
    x, y = (np.asarray(Image.fromarray(z).convert("L")) / 255 for z in (first, second))
    inner = (slice(_WINDOW // 2, -(_WINDOW // 2)),) * 2
    mx, my, xx, yy, xy = (uniform_filter(z, _WINDOW)[inner] for z in (x, y, x * x, y * y, x * y))
    unbiased = _WINDOW**2 / (_WINDOW**2 - 1)
    shared, both = unbiased * (xy - mx * my), unbiased * (xx + yy - mx**2 - my**2)
    light = (2 * mx * my + 0.01**2) / (mx**2 + my**2 + 0.01**2)
    return float(np.mean(light * (2 * shared + 0.03**2) / (both + 0.03**2)))


def directions(rows: np.ndarray) -> np.ndarray:
    """Features, [places, channels], without their mean, which is style, and at unit length."""
    centred = rows - rows.mean(0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-8)


def cosine_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Of two sets of `directions`: 0 if they are the same, and about 1 if they are unrelated."""
    return 1 - float(np.einsum("pc,pc->p", first, second).mean(dtype=float))
