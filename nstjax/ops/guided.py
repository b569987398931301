"""Maps that are locally affine in a guide's colours, and so have its edges. In JAX or in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np


def local_affine(guide: Any, values: Any, mean: Callable[[Any], Any], ridge: float) -> Any:
    """For each window, the [4, channels] map from the guide's RGB and 1 that fits the values best.

    `mean` averages a map of [height, width, n] over each window. `ridge` favours gentle slopes.
    """
    xp, count = guide.__array_namespace__(), values.shape[-1]
    both = xp.concat([guide, values], axis=-1)
    products = (guide[..., None] * both[..., None, :]).reshape(*guide.shape[:2], -1)
    means, products = mean(both), mean(products)
    centre = means[..., :3, None]
    spread = products.reshape(*means.shape[:-1], 3, 3 + count) - centre * means[..., None, :]
    slopes = _solved(spread[..., :3] + ridge * np.eye(3, dtype=np.float32), spread[..., 3:])
    offset = means[..., 3:] - (centre * slopes).sum(-2)
    return xp.concat([slopes, offset[..., None, :]], axis=-2)


def mapped(rgb: Any, maps: Any) -> Any:
    """Each pixel through its own map."""
    return sum(rgb[..., n, None] * maps[..., n, :] for n in range(3)) + maps[..., 3, :]


def _solved(matrices: Any, right: Any) -> Any:
    """Elimination, unrolled: LAPACK would take millions of 3x3 systems one by one."""
    xp = matrices.__array_namespace__()
    rows = list(xp.moveaxis(xp.concat([matrices, right], axis=-1), -2, 0))
    for n in range(3):
        pivot = rows[n] / rows[n][..., n, None]
        rows = [pivot if i == n else row - row[..., n, None] * pivot for i, row in enumerate(rows)]
    return xp.stack(rows, axis=-2)[..., 3:]
