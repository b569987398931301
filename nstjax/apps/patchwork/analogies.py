"""Image analogies (Hertzmann et al., 2001): `source` is to STYLE as CONTENT is to the result."""

import math

import numpy as np

from nstjax.apps.filters import blurred
from nstjax.apps.labels import check_same_shape
from nstjax.apps.patchwork import exemplar
from nstjax.apps.patchwork.options import AnalogiesOptions
from nstjax.apps.patchwork.synthesis import Analogy, synthesize
from nstjax.apps.still import StillPainter
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.ops.color import luminance, with_colors_of
from nstjax.picture import Size

_STROKES_ACROSS = 250


class AnalogiesPainter(StillPainter):
    styles = ("the filtered picture",)
    bytes_per_pixel = 300

    def __init__(self, options: AnalogiesOptions) -> None:
        super().__init__(options)
        self._source = exemplar.read_source(options.source)

    def check(self, inputs: Inputs, size: Size) -> None:
        super().check(inputs, size)
        if self._source:
            check_same_shape(self._source.name, self._source.size, inputs.styles[0])
        exemplar.check_room(
            size, self._style_size(inputs, size), self.bytes_per_pixel, self.options
        )

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        options, style_size = self.options, self._style_size(inputs, size)
        style, hidden = exemplar.visible_part(inputs.styles[0].canvas(style_size))
        content = target = inputs.content.canvas(size).rgb
        stroke = math.sqrt(math.prod(style_size)) / _STROKES_ACROSS
        source = self._source.canvas(style_size).rgb if self._source else blurred(style, stroke)
        grey = options.channels == "luminance"
        if grey:
            source, style, target = (luminance(x) for x in (source, style, target))
        if not self._source:
            # The tones are stretched to the content's, but the strokes keep their contrast.
            toned = exemplar.toned_like(source, source[~hidden], target)
            source, style = toned, toned + style - source
        weight = np.float32(math.sqrt(options.fidelity / (1 - options.fidelity)))
        painted = synthesize(
            Analogy(weight * source, style, hidden, weight * target),
            4 if grey else 6,
            np.random.default_rng(options.seed),
            options.coherence,
            options.variety * 0.05 * float(style[~hidden].var(0).sum()),
        )
        if not grey:
            return painted
        return with_colors_of(painted.clip(0, 1).repeat(3, 2), blurred(content, stroke / 2))

    def _style_size(self, inputs: Inputs, size: Size) -> Size:
        return controls.style_size(inputs.styles[0], size, self.options.style_scale)


PAINTER = AnalogiesPainter
