"""Runs a trained network on a picture or a video, under the shared controls."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from nstjax.errors import DivergenceError, InputError
from nstjax.files.reading import Source
from nstjax.methods import controls
from nstjax.methods.base import Draft, Filming, Inputs, Moment, Painter
from nstjax.methods.feedforward.model import is_worth_tuning
from nstjax.methods.feedforward.reel import Reel
from nstjax.modules.stylebank import Regions, StyleBankNet
from nstjax.ops import rows
from nstjax.picture import Picture, Size, scaled

_LIVE_MAPS = 5


class Coat(NamedTuple):
    """One pass of the network: its `share` of each pixel, and the `region` of its statistics."""

    code: Any
    share: np.ndarray | None = None
    region: np.ndarray | None = None


class NetworkPainter(Painter):
    def __init__(self, model: Any, options: Any) -> None:
        self._model, self._options = model, options

    def read_style(self, source: Source) -> Any:
        """Its code, on the host, so that any device can use it."""
        return jax.device_get(self._model.code_of(self._model.read_style(source)))

    def size_for(self, content: Size) -> Size:
        return scaled(content, self._model.network.upscale)

    def check(self, inputs: Inputs, size: Size) -> None:
        model = self._model
        if not inputs.styles and model.has_codes and len(model.styles) != 1:
            raise InputError(f"STYLE: name one; {model.describe_styles()}")
        self.check_memory(size)

    def check_memory(self, size: Size) -> None:
        network = self._model.network
        pixels = math.prod(self.input_size(size)) * network.upscale**2
        each = rows.share_of(4 * _LIVE_MAPS * network.full_size_channels)
        controls.check_memory(pixels * each, size, self._options)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        coats, content = self.coats(inputs, size), self.network_input(inputs.content, size)
        tuned = is_worth_tuning(math.prod(content.shape[:2]), self._model.params)
        pictures = (
            self.checked(self._model.run(content, coat.code, self._options.seed, tuned))
            for coat in coats
        )
        painted = self.combined(coats, pictures, inputs.content, size)
        yield Draft(1, 1.0, lambda: painted)

    def film(
        self, moments: Iterator[Moment], inputs: Inputs, filming: Filming
    ) -> Iterator[tuple[Moment, np.ndarray]]:
        from nstjax.methods.feedforward.film import filmed  # Pictures need not wait for OpenCV.

        return filmed(self, moments, inputs, filming)

    def input_size(self, size: Size) -> Size:
        """A network's strokes have a size in pixels, so larger ones take a smaller picture."""
        return scaled(size, 1 / (self._options.style_scale * self._model.network.upscale))

    def network_input(self, content: Picture, size: Size) -> np.ndarray:
        return content.canvas(self.input_size(size)).rgb

    def coats(self, inputs: Inputs, size: Size) -> list[Coat]:
        if not inputs.styles or not self._model.has_codes:
            return [Coat(None)]
        if not inputs.masks:
            return [Coat(np.tensordot(np.array(inputs.shares, np.float32), inputs.styles, 1))]
        masks = controls.shares_of_regions(inputs, size)
        if isinstance(self._model.network, StyleBankNet):
            return [Coat(Regions(np.stack(inputs.styles), masks))]  # type: ignore[arg-type]
        return list(map(Coat, inputs.styles, masks))

    def reel(self, code: Any, size: Size, filming: Filming) -> Any:
        tuned = is_worth_tuning(math.prod(size) * filming.frames, self._model.params)
        return Reel(self._model, code, self._options.seed, tuned, filming.devices)

    def checked(self, painted: Any) -> np.ndarray:
        if not np.isfinite(painted := np.asarray(painted)).all():
            raise DivergenceError("the network's result is not finite")
        return painted

    def combined(
        self, coats: Sequence[Coat], pictures: Iterable[np.ndarray], content: Picture, size: Size
    ) -> np.ndarray:
        """The result, from the network's picture for each coat."""
        restored = (self._restored(picture, content, size) for picture in pictures)
        if coats[0].share is None:
            return next(restored)
        return sum(c.share[..., None] * x for c, x in zip(coats, restored, strict=True))  # type: ignore[index,return-value]

    def _restored(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        painted = Picture(painted, "result").light_canvas(size).rgb
        return controls.at_strength(painted, content, self._options.strength)
