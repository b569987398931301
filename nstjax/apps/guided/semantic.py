"""Semantic transfer (Champandard, 2016): each label is painted from the style's own such region."""

from typing import Any

from nstjax.apps.labels import labelled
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

    def prepare(self, inputs: Inputs) -> Inputs:
        return labelled(inputs, self.options.labels, self.options.style_labels)


PAINTER = SemanticPainter
