"""The picture that patches are copied from."""

import math
from typing import Any

import cv2
import numpy as np

from nstjax.files.reading import load_picture
from nstjax.methods import controls
from nstjax.methods.base import Controls
from nstjax.picture import Canvas, Picture, Size


def check_room(size: Size, style: Size, bytes_per_pixel: int, options: Controls) -> None:
    """The style, at the size that it is used at, costs as much for each pixel as the result."""
    needed = bytes_per_pixel * (math.prod(size) + math.prod(style)) / 2
    controls.check_memory(needed, size, options, on_host=True)


def read_source(source: Any) -> Picture | None:
    return None if source is None else load_picture(source, "--source")


def visible_part(canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """Its colours, and which pixels are hidden. Those get the colour of the nearest visible one."""
    if canvas.alpha is None:
        return canvas.rgb, np.zeros(canvas.rgb.shape[:2], bool)
    hidden = canvas.alpha < canvas.alpha.max() / 2
    _, nearest = cv2.distanceTransformWithLabels(
        hidden.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return canvas.rgb[~hidden][nearest - 1], hidden


def toned_like(plane: np.ndarray, own: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """By the linear map that gives the samples `own` the mean and deviation of `wanted`."""
    gain = (wanted.std() + 0.01) / (own.std() + 0.01)
    return (plane - own.mean()) * gain + wanted.mean()
