"""Runs a network of any style on one picture, under the shared controls."""

import logging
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
from nstjax.ops.color import luminance
from nstjax.picture import Picture, Size, bands, resize_plane, scaled, to_float

_log = logging.getLogger(__name__)

_HOST_BYTES_PER_PIXEL = 32
_BEST_SIDE = 900  # Of a square in which strokes of the natural size are easy to see.


class AnyStylePainter:
    """Strokes have a size in pixels. Smaller ones take a smaller style, larger a smaller photo."""

    def __init__(self, model: AnyStyleModel, options: AnyStyleControls) -> None:
        self._model, self._options = model, options

    def read_style(self, source: Source) -> StyleCode:
        """Its code, on the host, so that any device can use it."""
        strength, scale = self._options.strength, min(self._options.style_scale, 1)
        return jax.device_get(self._model.encode_style(source, strength=strength, scale=scale))

    def size_for(self, content: Size) -> Size:
        return content

    def check(self, inputs: Inputs, size: Size) -> None:
        if not inputs.styles:
            raise InputError(f"STYLE: {self._model.method} needs a picture to take the style from")
        tiles.plan(self._model.network, size, self._options.tile)
        needed = math.prod(size) * _HOST_BYTES_PER_PIXEL
        controls.check_memory(needed, size, self._options, on_host=True)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        scale, suited = self._options.style_scale, round(math.prod(size) ** 0.5 / _BEST_SIDE)
        if scale == 1 and suited > 2:
            _log.info("Strokes are small at this size; --style-scale %d enlarges them", suited)
        small = scaled(size, min(1, 1 / scale))
        painted = self._painted(inputs, small, size)
        if small != size:
            painted = _enlarged(painted, inputs.content, size)
        yield Draft(1, 1.0, lambda: painted)

    def _painted(self, inputs: Inputs, size: Size, room: Size) -> np.ndarray:
        (rgb, alpha), options = inputs.content.light_canvas(size), self._options

        def parts(weights: np.ndarray | None, code: StyleCode) -> Iterator[tuple]:
            for box, part in self._model.parts(
                rgb, weights, code, options.seed, options.tile, room
            ):
                if not np.isfinite(part).all():
                    raise DivergenceError("the network's result is not finite")
                yield box, part

        painted = to_float(rgb)
        if not inputs.masks:
            for box, part in parts(alpha, codes.blend(inputs.styles, inputs.shares)):
                painted[box] = part
            return painted
        # Each region is painted by its own statistics. `controls.finish` fades to the content.
        masks = controls.regions(inputs, size)
        for index, (code, mask) in enumerate(zip(inputs.styles, masks, strict=True)):
            if mask.any():
                for box, part in parts(mask if alpha is None else mask * alpha, code):
                    share = mask[box] / np.maximum(masks[: index + 1, *box].sum(0), 1e-20)
                    painted[box] += share[..., None] * (part - painted[box])
        return painted


def _enlarged(painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
    """With the light and shade of the content's details that the small picture lacks."""
    blurred = resize_plane(luminance(content.canvas(painted.shape[:2]).rgb)[..., 0], size)
    rgb, result = content.light_canvas(size).rgb, Picture(painted, "result").canvas(size).rgb
    for rows in bands(size):
        result[rows] += luminance(to_float(rgb[rows])) - blurred[rows, :, None]
    return result.clip(0, 1, out=result)
