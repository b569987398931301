"""Runs a network that translates at the size that it learnt, and restores the finer detail."""

from typing import Any

import numpy as np

from nstjax.apps.edges import with_detail
from nstjax.errors import InputError
from nstjax.files.reading import Source
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.methods.feedforward.painter import NetworkPainter
from nstjax.picture import Picture, Size, scaled


class TranslationPainter(NetworkPainter):
    def read_style(self, source: Source) -> Any:
        if not self._model.has_codes:
            raise InputError(f"STYLE: {self._model.describe_styles()}")
        return super().read_style(source)

    def check(self, inputs: Inputs, size: Size) -> None:
        self.check_memory(size)

    def input_size(self, size: Size) -> Size:
        side = self._model.design.view_size / self._options.style_scale
        return scaled(size, min(1, side / min(size)))

    def enlarged(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        return with_detail(painted, self.network_input(content, size), content, size)

    def _restored(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        painted = self.enlarged(painted, content, size)
        return controls.at_strength(painted, content, self._options.strength)
