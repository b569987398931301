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


def refined(
    start: Callable[[Inputs, Size], np.ndarray],
    options: PhotoControls,
    inputs: Inputs,
    size: Size,
    limit: int | None,
) -> Iterator[Draft]:
    """It works at a size that suits the device, and the photo's own detail does the rest."""
    shared = options.model_dump(include={"steps", "strength", "keep_colors", "encoder"})
    painter = GatysPainter(PRESETS["photo"].changed(shared))
    painter.start = start  # type: ignore[method-assign,assignment]
    small = inputs.content.canvas(painter.size_for(size)).rgb

    def enlarged(draft: Draft) -> np.ndarray:
        # What is not affine in the photo's colours by now is only noise.
        painted = guided_filter(small, draft.image(), 3, 1e-4)
        return with_detail(painted, small, inputs.content, size).clip(0, 1)

    for draft in painter.paint(inputs, small.shape[:2], limit):
        yield draft._replace(image=functools.partial(enlarged, draft))
