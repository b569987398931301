"""A pattern on a garment: repeated, bent along the folds, and lit as the cloth was."""

import math

import cv2
import numpy as np

from nstjax.apps.filters import blurred
from nstjax.apps.regions.cutout import with_clean_masks
from nstjax.apps.still import StillPainter
from nstjax.methods.base import Inputs, Painter
from nstjax.ops.color import luminance
from nstjax.picture import Size, scaled_to_area

_REPEAT = 0.5  # The pattern's side, as a share of the garment's.
_FOLD, _BEND = 0.012, 0.03  # Likewise the narrowest fold, and the shift from light to black.
_LIT = 0.7  # This share of the cloth is no brighter than the pattern itself.


class GarmentPainter(StillPainter):
    styles = ("the pattern",)
    bytes_per_pixel = 120
    film = Painter.film

    def prepare(self, inputs: Inputs) -> Inputs:
        return with_clean_masks(inputs, self.options)

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        options, (rgb, alpha) = self.options, inputs.content.canvas(size)
        cloth = inputs.masks[0].mask(size) if inputs.masks else np.ones(size, np.float32)
        cloth = cloth if alpha is None else cloth * alpha
        if not np.any(cloth):
            return rgb
        side = math.sqrt(np.sum(cloth))
        shading = _shading(luminance(rgb)[..., 0], cloth)
        folds = _within(shading, cloth, _FOLD * side)
        shift = np.float32(_BEND * side * options.drape) * (folds - 1)
        area = min((_REPEAT * side * options.style_scale) ** 2, 4 * math.prod(size))
        pattern = inputs.styles[0].canvas(scaled_to_area(inputs.styles[0].size, area)).rgb
        return _repeated(pattern, shift) * shading[..., None] ** np.float32(options.shading)


def _shading(light: np.ndarray, cloth: np.ndarray) -> np.ndarray:
    """The light as a share of that on well-lit cloth. The floor quiets a black cloth's noise."""
    light = light + np.float32(0.04)
    return light / np.float32(np.quantile(light[cloth >= cloth.max() / 2], _LIT))


def _within(plane: np.ndarray, cloth: np.ndarray, sigma: float) -> np.ndarray:
    """Blurred over the cloth alone."""
    total, count = (blurred(x, sigma) for x in (plane * cloth, cloth))
    return (total + 1e-3) / (count + 1e-3)


def _repeated(pattern: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Mirrored, unless its opposite edges meet as well as any two neighbouring lines do."""
    meets = all(
        np.abs(lines[0] - lines[-1]).mean()
        <= np.abs(np.diff(lines, axis=0)).mean((1, 2)).max(initial=0)
        for lines in (pattern, pattern.swapaxes(0, 1))
    )
    rows, columns = np.indices(shift.shape, np.float32)
    border = cv2.BORDER_WRAP if meets else cv2.BORDER_REFLECT
    return cv2.remap(pattern, columns + shift / 2, rows + shift, cv2.INTER_LINEAR, None, border)


PAINTER = GarmentPainter
