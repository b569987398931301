"""What the shared controls mean, whatever the method."""

import math
import warnings

import numpy as np

from nstjax.methods.base import Inputs
from nstjax.ops import color
from nstjax.ops.statistics import moments
from nstjax.picture import Canvas, Picture, Size, scaled


def style_size(style: Picture, size: Size, scale: float) -> Size:
    """The style gets the result's area, so that strokes keep their share of the picture."""
    return scaled(style.size, scale * math.sqrt(math.prod(size) / math.prod(style.size)))


def regions(inputs: Inputs, size: Size) -> np.ndarray:
    """How much each masked style paints each pixel. Where masks overlap, styles blend by share."""
    masks = np.stack([mask.mask(size) for mask in inputs.masks])
    shares = np.array(inputs.shares, np.float32)[:, None, None]
    cover = (masks * (shares > 0)).sum(0).clip(0, 1)
    return masks * shares * (cover / np.maximum((masks * shares).sum(0), 1e-20))


def recolored(canvas: Canvas, like: Canvas) -> np.ndarray:
    return np.asarray(color.match_colors(canvas.rgb, moments(*canvas), moments(*like)))


def finish(painted: np.ndarray, inputs: Inputs, keep_colors: bool) -> np.ndarray:
    """Restore the content's colours if asked, the content where no mask reaches, and its alpha."""
    size = painted.shape[:2]
    content = inputs.content.canvas(size)
    if keep_colors:
        painted = np.asarray(color.with_colors_of(painted, content.rgb))
    if inputs.masks:
        cover = regions(inputs, size).sum(0)[..., None]
        if not cover.any():
            warnings.warn("the masks select nothing: white marks what to paint", stacklevel=2)
        painted = (cover * painted + (1 - cover) * content.rgb).clip(0, 1)
    return Canvas(painted, content.alpha).pixels
