"""Semantic transfer (Champandard, 2016): each label is painted from the style's own such region."""

import functools
from typing import Any

from nstjax.apps.labels import LabelMap, labelled
from nstjax.errors import InputError
from nstjax.methods.base import Inputs, Painter
from nstjax.methods.gatys.painter import GatysPainter


class SemanticPainter(GatysPainter):
    film = Painter.film

    def __init__(self, options: Any) -> None:
        if options.style_labels is None:
            raise InputError("--style-labels: name a map of STYLE, in flat colours")
        super().__init__(options)
        self.options = options
        self.style_map = LabelMap.of(options.style_labels, "style labels")

    def prepare(self, inputs: Inputs) -> Inputs:
        return labelled(inputs, self._content_map, self.style_map)

    @functools.cached_property
    def _content_map(self) -> LabelMap:
        return LabelMap.of(self.options.labels)


PAINTER = SemanticPainter
