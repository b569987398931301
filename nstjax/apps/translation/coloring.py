"""Colours a drawing at the size that the network learnt, under the drawing's own sharp lines."""

from collections.abc import Iterator

import cv2
import jax
import numpy as np

from nstjax.apps.translation.networks.line_art import lines_of
from nstjax.apps.translation.painter import TranslationPainter
from nstjax.errors import InputError
from nstjax.methods.base import Draft, Inputs, Painter
from nstjax.ops.color import luminance
from nstjax.picture import Picture, Size, to_float

_GAP, _PAPER = 0.002, 0.8


class ColoringPainter(TranslationPainter):
    film = Painter.film

    def prepare(self, inputs: Inputs) -> Inputs:
        """Lines on nothing are lines on white paper."""
        if not inputs.content.has_alpha:
            return inputs
        pixels = to_float(inputs.content.pixels)
        on_paper = 1 + (pixels[..., :3] - 1) * pixels[..., 3:]
        return inputs._replace(content=Picture(on_paper, inputs.content.name))

    def check(self, inputs: Inputs, size: Size) -> None:
        if not inputs.styles:
            raise InputError("STYLE: line-art needs a picture to take the colours from")
        super().check(inputs, size)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        rgb = inputs.content.canvas(size).rgb
        grey = luminance(
            np.asarray(jax.jit(lines_of)(rgb[None]))[0] if self._options.extract else rgb
        )
        lines = (grey / max(np.quantile(grey[::4, ::4], 0.9), 0.1)).clip(0, 1)  # Of grey paper.
        content = Picture(np.broadcast_to(lines, rgb.shape), inputs.content.name)
        return super().paint(inputs._replace(content=content), size, limit)

    def network_input(self, content: Picture, size: Size) -> np.ndarray:
        """Thin lines would fade if they were only reduced."""
        small = self.input_size(size)
        side = max(1, round(0.6 * size[0] / small[0]))
        thicker = cv2.erode(content.pixels, np.ones((side, side), np.uint8))
        return Picture(thicker, content.name).canvas(small).rgb

    def enlarged(self, painted: np.ndarray, content: Picture, size: Size) -> np.ndarray:
        # Closed, so that the network's own, blurred lines do not show around the sharp ones.
        colors = cv2.morphologyEx(painted, cv2.MORPH_CLOSE, np.ones((2, 2), np.uint8))
        colors = Picture(colors, "result").canvas(size).rgb
        colors += self._options.flatten * (_usual_by_area(colors, content.pixels[..., 0]) - colors)
        return colors * content.pixels


def _usual_by_area(colors: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Thickened lines close small gaps. What they cover joins the nearest area."""
    side = 1 + 2 * round(_GAP * max(lines.shape))
    ink = cv2.dilate((lines < _PAPER).astype(np.uint8), np.ones((side, side), np.uint8))
    _, areas = cv2.distanceTransformWithLabels(ink, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_CCOMP)
    labels, planes = areas.ravel().astype(int), colors.reshape(-1, 3).T
    weights = np.ones(len(labels), np.float32)
    for _ in range(3):  # Towards the median, so that paint which spills tints no background.
        total = np.bincount(labels, weights) + 1e-9
        usual = np.array([np.bincount(labels, weights * x) / total for x in planes], "f")[:, labels]
        weights = 1 / (np.square(planes - usual).sum(0) + 0.01)
    return usual.T.reshape(colors.shape)
