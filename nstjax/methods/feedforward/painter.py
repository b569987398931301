"""Runs a trained network on one picture, under the shared controls."""

import math
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from nstjax.errors import DivergenceError, InputError
from nstjax.files.reading import Source
from nstjax.methods import controls
from nstjax.methods.base import Draft, Inputs
from nstjax.methods.feedforward.model import Model, is_worth_tuning
from nstjax.methods.feedforward.options import NetworkControls
from nstjax.modules.stylebank import Regions, StyleBankNet
from nstjax.picture import Picture, Size, scaled

_LIVE_MAPS = 5


class NetworkPainter:
    def __init__(self, model: Model, options: NetworkControls) -> None:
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
        pixels = math.prod(self._input_size(size)) * model.network.upscale**2
        values = pixels * _LIVE_MAPS * model.network.full_size_channels
        controls.check_memory(4 * values, size, self._options)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        if not inputs.styles or not self._model.has_codes:
            painted = self._run(inputs, size, None)
        elif inputs.masks:
            painted = self._by_region(inputs, size)
        else:
            painted = self._run(
                inputs, size, np.tensordot(np.array(inputs.shares, np.float32), inputs.styles, 1)
            )
        if (strength := self._options.strength) != 1:
            original = inputs.content.canvas(size).rgb
            painted = (original + strength * (painted - original)).clip(0, 1)
        yield Draft(1, 1.0, lambda: painted)

    def _by_region(self, inputs: Inputs, size: Size) -> np.ndarray:
        """Unmasked parts get an even blend, which `controls.finish` covers with the content."""
        masks = controls.regions(inputs, size) + np.float32(1e-6)
        masks /= masks.sum(0)
        if isinstance(self._model.network, StyleBankNet):
            return self._run(inputs, size, Regions(np.stack(inputs.styles), masks))  # type: ignore[arg-type]
        pictures = (self._run(inputs, size, code) for code in inputs.styles)
        return np.asarray(sum(mask[..., None] * x for mask, x in zip(masks, pictures, strict=True)))

    def _run(self, inputs: Inputs, size: Size, code: Any) -> np.ndarray:
        content = inputs.content.canvas(self._input_size(size)).rgb
        tuned = is_worth_tuning(math.prod(content.shape[:2]), self._model.params)
        painted = np.asarray(self._model.run(content, code, self._options.seed, tuned))
        if not np.isfinite(painted).all():
            raise DivergenceError("the network's result is not finite")
        return Picture(painted, "result").canvas(size).rgb

    def _input_size(self, size: Size) -> Size:
        """A network's strokes have a size in pixels, so larger ones take a smaller picture."""
        return scaled(size, 1 / (self._options.style_scale * self._model.network.upscale))
