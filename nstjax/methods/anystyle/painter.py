"""Runs a network of any style on one picture, under the shared controls."""

import math
from collections.abc import Iterator

import jax
import numpy as np

from nstjax.errors import DivergenceError, InputError
from nstjax.files.reading import Source
from nstjax.methods import controls
from nstjax.methods.anystyle import codes, tiles
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.anystyle.options import AnyStyleControls
from nstjax.methods.base import Draft, Inputs
from nstjax.modules.any_style import StyleCode
from nstjax.picture import Size

_HOST_BYTES_PER_PIXEL = 32


class AnyStylePainter:
    def __init__(self, model: AnyStyleModel, options: AnyStyleControls) -> None:
        self._model, self._options = model, options

    def read_style(self, source: Source) -> StyleCode:
        """Its code, on the host, so that any device can use it."""
        options = self._options
        code = self._model.encode_style(
            source, strength=options.strength, scale=options.style_scale
        )
        return jax.device_get(code)

    def size_for(self, content: Size) -> Size:
        return content

    def check(self, inputs: Inputs, size: Size) -> None:
        if not inputs.styles:
            raise InputError(f"STYLE: {self._model.method} needs a picture to take the style from")
        tiles.plan(self._model.network, size, self._options.tile)
        needed = math.prod(size) * _HOST_BYTES_PER_PIXEL
        controls.check_memory(needed, size, self._options, on_host=True)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        rgb, alpha = inputs.content.light_canvas(size)
        painted = np.zeros((*size, 3), np.float32)
        if inputs.masks:
            # Each region is painted by its own statistics. `controls.finish` covers the rest.
            masks = controls.regions(inputs, size)
            cover = np.maximum(masks.sum(0), 1e-20)
            for code, mask in zip(inputs.styles, masks, strict=True):
                if mask.any():
                    for box, part in self._parts(
                        rgb, mask if alpha is None else mask * alpha, code
                    ):
                        painted[box] += (mask[box] / cover[box])[..., None] * part
        else:
            for box, part in self._parts(rgb, alpha, codes.blend(inputs.styles, inputs.shares)):
                painted[box] = part
        yield Draft(1, 1.0, lambda: painted)

    def _parts(
        self, rgb: np.ndarray, weights: np.ndarray | None, code: StyleCode
    ) -> Iterator[tuple[tiles.Box, np.ndarray]]:
        for box, part in self._model.parts(
            rgb, weights, code, self._options.seed, self._options.tile
        ):
            if not np.isfinite(part).all():
                raise DivergenceError("the network's result is not finite")
            yield box, part
