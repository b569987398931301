"""Small operations on float32 maps, whatever their size."""

from typing import Any

import cv2
import numpy as np

from nstjax.picture import Size, scaled

_WIDEST_DIRECT_BLUR = 4.0


def resized(image: np.ndarray, size: Size) -> np.ndarray:
    """Cubic, so that a threshold on an enlarged map has smooth contours."""
    shrinks = size[0] * size[1] < image.shape[0] * image.shape[1] / 2
    return cv2.resize(
        image, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    )


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian. A wide one is made at a smaller size, so the time does not grow with sigma."""
    if sigma <= _WIDEST_DIRECT_BLUR:
        result = cv2.GaussianBlur(image, (0, 0), max(sigma, 0.01), borderType=cv2.BORDER_REFLECT)
    else:
        size = image.shape[:2]
        result = resized(blurred(resized(image, scaled(size, 2 / sigma)), 2), size)
    return result.reshape(image.shape)


def shifted(image: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each pixel takes the value that lies at its offset, a complex x + iy."""
    pairs = np.ascontiguousarray(offsets, np.complex64).view(np.float32).reshape(*offsets.shape, 2)
    mode = cv2.WARP_RELATIVE_MAP | cv2.INTER_LINEAR
    return cv2.remap(image, pairs, None, mode, borderMode=cv2.BORDER_REPLICATE)


def sampled(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest pixel to each point x + iy."""
    height, width = image.shape[:2]
    rows = (points.imag + 0.5).astype(np.intp).clip(0, height - 1)
    columns = (points.real + 0.5).astype(np.intp).clip(0, width - 1)
    return image.reshape(height * width, *image.shape[2:]).take(rows * width + columns, axis=0)


def slopes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Across and down, per pixel."""
    across, down = (
        cv2.Scharr(image, -1, n, 1 - n, scale=1 / 32, borderType=cv2.BORDER_REPLICATE)
        for n in (1, 0)
    )
    return across, down


def ramp(values: np.ndarray, low: Any, high: Any) -> np.ndarray:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Complex numbers of length 1; zero points to the right."""
    vectors = vectors + np.float32(1e-18)
    return vectors * (1 / abs(vectors))


def grey(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def to_lab(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb.clip(0, 1), cv2.COLOR_RGB2Lab)


def to_rgb(lab: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
