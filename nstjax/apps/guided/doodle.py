"""A doodle becomes a painting: semantic transfer whose content is only the map."""

import numpy as np

from nstjax.apps.guided.semantic import SemanticPainter
from nstjax.apps.labels import LabelMap, labelled
from nstjax.apps.patchwork.synthesis import Analogy, synthesize
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.picture import Picture, Size, resize_plane

_LABEL_WEIGHT, _LEVELS, _COHERENCE, _VARIETY = 0.5, 6, 1.0, 0.05


class DoodlePainter(SemanticPainter):
    def prepare(self, inputs: Inputs) -> Inputs:
        """A map's transparency is one more label."""
        doodle = inputs.content
        inputs = labelled(inputs, LabelMap.of(doodle), self.style_map)
        return inputs._replace(content=Picture(doodle.pixels[..., :3], doodle.name))

    def start(self, inputs: Inputs, size: Size) -> np.ndarray:
        """An image analogy of the two maps, which brings the painting's own outlines too."""
        options, first = self.options, inputs.styles[0]
        if options.start != "analogy":
            return super().start(inputs, size)
        style_size = controls.style_size(first, size, options.style_scale)
        style = Picture(first.pixels[..., :3], first.name).canvas(style_size).rgb
        theirs = np.dstack([resize_plane(x.pixels[..., 3], style_size) for x in inputs.styles])
        own = np.dstack([mask.mask(size) for mask in inputs.masks])
        analogy = Analogy(_LABEL_WEIGHT * theirs, style, theirs.sum(2) < 0.5, _LABEL_WEIGHT * own)
        variety = _VARIETY * float(style.var((0, 1)).sum())
        return synthesize(
            analogy, _LEVELS, np.random.default_rng(options.seed), _COHERENCE, variety
        )


PAINTER = DoodlePainter
