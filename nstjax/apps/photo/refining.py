"""Luan, Paris, Shechtman and Bala (2017): Gatys's method, held to the photo by the matting loss."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from nstjax.apps.edges import guided_filter, with_detail
from nstjax.apps.photo.options import PhotoControls
from nstjax.methods.base import Draft, Inputs
from nstjax.methods.gatys.options import PRESETS
from nstjax.methods.gatys.painter import GatysPainter
from nstjax.picture import Size


class Refiner(GatysPainter):
    def __init__(
        self, options: PhotoControls, graded: Callable[[Inputs, Size], np.ndarray]
    ) -> None:
        shared = options.model_dump(include={"steps", "strength", "keep_colors", "encoder"})
        super().__init__(PRESETS["photo"].changed(shared))
        self._graded = graded

    def start(self, inputs: Inputs, size: Size) -> np.ndarray:
        return self._graded(inputs, size)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        """It works at a size that suits the device, and the photo's own detail does the rest."""
        small = inputs.content.canvas(self.size_for(size)).rgb

        def enlarged(draft: Draft) -> np.ndarray:
            # What is not affine in the photo's colours by now is only noise.
            painted = guided_filter(small, draft.image(), 3, 1e-4)
            return with_detail(painted, small, inputs.content, size).clip(0, 1)

        for draft in super().paint(inputs, small.shape[:2], limit):
            yield draft._replace(image=functools.partial(enlarged, draft))
