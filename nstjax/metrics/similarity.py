"""How alike two pictures, or their features, are place by place."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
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


@jax.jit
def cosine_distance(first: Array, second: Array) -> Array:
    """Of two centred feature maps: 0 if they are the same, and about 1 if they are unrelated."""
    lengths = jnp.linalg.norm(first, axis=-1) * jnp.linalg.norm(second, axis=-1)
    return 1 - ((first * second).sum(-1) / (lengths + 1e-12)).mean()
