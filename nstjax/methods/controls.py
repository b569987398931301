"""What the shared controls mean, whatever the method."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from nstjax.errors import InputError
from nstjax.methods.base import Controls, Inputs
from nstjax.ops import color
from nstjax.ops.statistics import moments
from nstjax.picture import Canvas, Picture, Size, bands, scaled_to_area, to_float
from nstjax.runtime.memory import memory_bytes


class Brush(NamedTuple):
    """A style, and how much it counts: by its share everywhere, or also pixel by pixel."""

    style: Canvas
    share: float
    region: np.ndarray | None


def style_size(style: Picture, size: Size, scale: float) -> Size:
    """The style gets the result's area, so that strokes keep their share of the picture."""
    return scaled_to_area(style.size, scale**2 * math.prod(size))


def check_memory(needed: float, size: Size, controls: Controls, on_host: bool = False) -> None:
    if needed > (free := memory_bytes(on_host)):
        raise InputError(
            f"--size {max(size)} at --style-scale {controls.style_scale:g} needs about "
            f"{needed / 1e9:.0f} GB and {free / 1e9:.0f} GB are free; "
            f"--size {int(max(size) * math.sqrt(0.9 * free / needed))} fits"
        )


def regions(inputs: Inputs, size: Size) -> np.ndarray:
    """How much each masked style paints each pixel. Where masks overlap, styles blend by share."""
    masks = np.empty((len(inputs.masks), *size), np.float32)
    for index, mask in enumerate(inputs.masks):
        masks[index] = mask.mask(size)
    shares = np.array(inputs.shares, np.float32)[:, None, None]
    for rows in bands(size):
        part = masks[:, rows]
        cover = (part * (shares > 0)).sum(0).clip(0, 1)
        part[:] = part * shares * (cover / np.maximum((part * shares).sum(0), 1e-20))
    return masks


def shares_of_regions(inputs: Inputs, size: Size) -> np.ndarray:
    """They sum to 1. Unmasked parts get an even blend, which `finish` covers with the content."""
    masks = regions(inputs, size) + np.float32(1e-6)
    return masks / masks.sum(0)


def brushes(inputs: Inputs, size: Size, controls: Controls, trim: float = 0.0) -> list[Brush]:
    """The styles that count, for a result of this size. `trim` is cut from each of their edges."""
    content = inputs.content.canvas(size)
    masked = regions(inputs, size) if inputs.masks else None
    found = []
    for index, (picture, share) in enumerate(zip(inputs.styles, inputs.shares, strict=True)):
        if share == 0:
            continue
        picture = picture.trimmed(trim)
        style = picture.canvas(style_size(picture, size, controls.style_scale))
        # Content losses hardly resist a change of colour, so a low strength must hold it back here.
        kept = 1.0 if controls.keep_colors else 1 - controls.strength
        if kept > 0:
            style = Canvas(kept * recolored(style, content) + (1 - kept) * style.rgb, style.alpha)
        if masked is None:
            found.append(Brush(style, share, content.alpha))
        else:
            found.append(
                Brush(style, 1.0, masked[index] * (1 if content.alpha is None else content.alpha))
            )
    return found


def recolored(canvas: Canvas, like: Canvas) -> np.ndarray:
    return np.asarray(color.match_colors(canvas.rgb, moments(*canvas), moments(*like)))


def at_strength(painted: np.ndarray, content: Picture, strength: float) -> np.ndarray:
    """For a method with no strength of its own: a fade from the content."""
    if strength == 1:
        return painted
    original = content.canvas(painted.shape[:2]).rgb
    return (original + strength * (painted - original)).clip(0, 1)


def finish(painted: np.ndarray, inputs: Inputs, keep_colors: bool) -> np.ndarray:
    """Restore the content's colours if asked, the content where no mask reaches, and its alpha."""
    size = painted.shape[:2]
    if not (keep_colors or inputs.masks or inputs.content.has_alpha):
        return painted
    content, painted = inputs.content.light_canvas(size), np.require(painted, requirements="W")
    cover = regions(inputs, size).sum(0)[..., None] if inputs.masks else None
    if cover is not None and not cover.any():
        warnings.warn("the masks select nothing: white marks what to paint", stacklevel=2)
    for rows in bands(size):
        original = to_float(content.rgb[rows])
        if keep_colors:
            painted[rows] = color.with_colors_of(painted[rows], original)
        if cover is not None:
            painted[rows] = (cover[rows] * painted[rows] + (1 - cover[rows]) * original).clip(0, 1)
    return Canvas(painted, content.alpha).pixels
