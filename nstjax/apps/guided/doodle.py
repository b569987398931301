"""A doodle becomes a painting: semantic transfer whose content is only the map."""

import cv2
import numpy as np

from nstjax.apps.guided.semantic import SemanticPainter
from nstjax.apps.labels import labelled
from nstjax.methods.base import Inputs
from nstjax.picture import Picture, Size

_WAVER, _SOFTNESS = 0.015, 0.005  # Shares of the longer side.


class DoodlePainter(SemanticPainter):
    def prepare(self, inputs: Inputs) -> Inputs:
        """Outlines waver, as a brush's would. A map's transparency is one more label."""
        doodle = inputs.content
        inputs = labelled(inputs, doodle, self.options.style_labels)
        size = inputs.masks[0].size
        shifts = _WAVER * max(size) * (2 * self._clouds(size, max(size) / 20) - 1)
        rows, columns = np.indices(size, np.float32) + np.moveaxis(shifts, 2, 0)[:2]

        def wavering(mask: Picture) -> Picture:
            moved = cv2.remap(
                mask.pixels, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
            return Picture(cv2.GaussianBlur(moved, (0, 0), _SOFTNESS * max(size)), mask.name)

        content = Picture(doodle.pixels[..., :3], doodle.name)
        return inputs._replace(content=content, masks=tuple(map(wavering, inputs.masks)))

    def start(self, inputs: Inputs, size: Size) -> np.ndarray:
        """Clouds of noise take the map's place, so that each region draws on all of its style."""
        clouds = Picture(self._clouds(size, 24), "noise")
        return super().start(inputs._replace(content=clouds), size)

    def _clouds(self, size: Size, grain: float) -> np.ndarray:
        cells = (2 + int(side / grain) for side in size)
        coarse = np.random.default_rng(self.options.seed).random((*cells, 3), np.float32)
        return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)


PAINTER = DoodlePainter
