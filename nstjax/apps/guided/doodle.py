"""A doodle becomes a painting: semantic transfer whose content is only the map."""

import cv2
import numpy as np

from nstjax.apps.guided.semantic import SemanticPainter
from nstjax.apps.labels import labelled
from nstjax.methods.base import Inputs
from nstjax.picture import Picture, Size


class DoodlePainter(SemanticPainter):
    def prepare(self, inputs: Inputs) -> Inputs:
        """A map's transparency is one more label."""
        doodle = inputs.content
        inputs = labelled(inputs, doodle, self.options.style_labels)
        return inputs._replace(content=Picture(doodle.pixels[..., :3], doodle.name))

    def start(self, inputs: Inputs, size: Size) -> np.ndarray:
        """Clouds of noise take the map's place, so that each region draws on all of its style."""
        rng = np.random.default_rng(self.options.seed)
        coarse = rng.random((2 + size[0] // 24, 2 + size[1] // 24, 3), np.float32)
        clouds = cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
        return super().start(inputs._replace(content=Picture(clouds, "noise")), size)


PAINTER = DoodlePainter
