"""Runs a network of any style on a picture or a video, under the shared controls."""

import functools
import logging
import math
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.files.reading import Source
from nstjax.methods import controls
from nstjax.methods.anystyle import codes, tiles
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.anystyle.options import AnyStyleControls
from nstjax.methods.base import Draft, Filming, Inputs
from nstjax.methods.feedforward.painter import Coat, NetworkPainter
from nstjax.modules.any_style import StyleCode
from nstjax.modules.frame import Past, Spread
from nstjax.ops.color import luminance
from nstjax.picture import Picture, Size, bands, resize_plane, scaled, to_float

_log = logging.getLogger(__name__)

_HOST_BYTES_PER_PIXEL = 32
_BEST_SIDE = 900  # Of a square in which strokes of the natural size are easy to see.


class AnyStylePainter(NetworkPainter):
    """Strokes have a size in pixels. Smaller ones take a smaller style, larger a smaller photo."""

    _model: AnyStyleModel
    _options: AnyStyleControls

    def read_style(self, source: Source) -> StyleCode:
        """Its code, on the host, so that any device can use it."""
        strength, scale = self._options.strength, min(self._options.style_scale, 1)
        return jax.device_get(self._model.encode_style(source, strength=strength, scale=scale))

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
        painted = self._painted(inputs, self.input_size(size), size)
        painted = self._restored(painted, inputs.content, size)
        yield Draft(1, 1.0, lambda: painted)

    def input_size(self, size: Size) -> Size:
        return scaled(size, min(1, 1 / self._options.style_scale))

    def coats(self, inputs: Inputs, size: Size) -> list[Coat]:
        if not inputs.masks:
            return [Coat(codes.blend(inputs.styles, inputs.shares))]
        regions = controls.regions(inputs, self.input_size(size))
        return list(map(Coat, inputs.styles, controls.shares_of_regions(inputs, size), regions))

    def reel(self, code: Any, size: Size, filming: Filming) -> Any:
        network, tile = self._model.network, self._options.tile
        is_cut = any(len(spans) > 1 for _, spans in tiles.plan(network, size, tile))
        if is_cut and (tile or tiles.is_huge(network, size)):
            return _TiledReel(self._model, code, self._options)
        return super().reel(code, size, filming)

    def _restored(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        return painted if painted.shape[:2] == size else _enlarged(painted, content, size)

    def _painted(self, inputs: Inputs, size: Size, room: Size) -> np.ndarray:
        (rgb, alpha), options = inputs.content.light_canvas(size), self._options

        def parts(weights: np.ndarray | None, code: StyleCode) -> Iterator[tuple]:
            for box, part in self._model.parts(
                rgb, weights, code, options.seed, options.tile, room
            ):
                yield box, self.checked(part)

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


class _TiledReel:
    """For frames too large for a `Reel`. They go one by one, in tiles, through the first device."""

    def __init__(self, model: AnyStyleModel, code: StyleCode, options: AnyStyleControls) -> None:
        self._paint = functools.partial(
            model.paint, code=code, seed=options.seed, tile=options.tile
        )
        self._spreads: list[Spread] | None = None

    def paint(self, images: np.ndarray, weights: np.ndarray | None, shares: np.ndarray) -> Any:
        painted = np.empty(images.shape, np.float32)
        for index, rgb in enumerate(images):
            own = shares[index, index + 1]
            past = Past(self._spreads, np.array([[1 - own, own]]))
            painted[index] = self._paint(
                rgb, None if weights is None else weights[index], past=past
            )
            self._spreads = past.latest
        return painted


def _enlarged(painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
    """With the light and shade of the content's details that the small picture lacks."""
    blurred = resize_plane(luminance(content.canvas(painted.shape[:2]).rgb)[..., 0], size)
    rgb, result = content.light_canvas(size).rgb, Picture(painted, "result").canvas(size).rgb
    for rows in bands(size):
        result[rows] += luminance(to_float(rgb[rows])) - blurred[rows, :, None]
    return result.clip(0, 1, out=result)
