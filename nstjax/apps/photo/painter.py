"""Runs `photo` on a picture or a video, by regions if there are labels."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from nstjax.apps.photo.options import PhotoControls
from nstjax.errors import InputError
from nstjax.files.reading import Source
from nstjax.methods.anystyle.painter import AnyStylePainter
from nstjax.methods.base import Draft, Filming, Inputs, Moment, Painter
from nstjax.methods.sheet import style_picture
from nstjax.picture import Picture, Size

if TYPE_CHECKING:
    from nstjax.apps.labels import LabelMap

_LABEL_REACH = 0.02


class PhotoPainter(AnyStylePainter):
    """With labels or steps, styles stay pictures until they are used."""

    _options: PhotoControls

    def read_style(self, source: Source) -> Any:
        options = self._options
        is_plain = options.labels is None and not options.steps
        return super().read_style(source) if is_plain else style_picture(source)

    def prepare(self, inputs: Inputs) -> Inputs:
        if self._options.labels is None:
            return inputs
        from nstjax.apps.edges import snapped  # Most pictures need not wait for OpenCV.
        from nstjax.apps.labels import labelled

        inputs = labelled(inputs, *self._maps)
        masks = [
            snapped(mask, inputs.content, _LABEL_REACH).pixels[..., :1] for mask in inputs.masks
        ]
        # Labels cover everything, however their edges have moved.
        masks = [(mask + 1e-3) / (sum(masks) + 1e-3 * len(masks)) for mask in masks]
        return inputs._replace(masks=tuple(Picture(x.repeat(3, 2), "labels") for x in masks))

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        if self._options.steps:
            return self._refiner.paint(inputs, size, limit)
        painted = self.graded(inputs, size)
        return iter([Draft(1, 1.0, lambda: painted)])

    def graded(self, inputs: Inputs, size: Size) -> np.ndarray:
        return self._painted(self._encoded(inputs), size, size)

    def film(
        self, moments: Iterator[Moment], inputs: Inputs, filming: Filming
    ) -> Iterator[tuple[Moment, np.ndarray]]:
        """The grid is steadied. Old paint would only blur the frames, so none is carried."""
        if self._options.steps or self._options.labels is not None:
            raise InputError("--steps and --labels: are for still pictures; a video takes --masks")
        unmoved = (x._replace(change=x.change._replace(flow=None)) for x in moments)
        return super().film(unmoved, inputs, filming)

    @functools.cached_property
    def _maps(self) -> tuple["LabelMap", "LabelMap"]:
        from nstjax.apps.labels import LabelMap

        options = self._options
        return LabelMap.of(options.labels), LabelMap.of(options.style_labels, "style labels")

    @functools.cached_property
    def _refiner(self) -> Painter:
        from nstjax.apps.photo.refining import Refiner

        return Refiner(self._options, self.graded)

    def _encoded(self, inputs: Inputs) -> Inputs:
        encode = super().read_style
        codes = (encode(x.pixels) if isinstance(x, Picture) else x for x in inputs.styles)
        return inputs._replace(styles=tuple(codes))
