"""Portraits (Selim, Elgharib and Doyle, 2016). Gains bring the painting's local light and colour.

They only scale the photo's features, so the face's own features stay where they are.
"""

import dataclasses
from collections.abc import Iterator

import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.apps.edges import guided_filter
from nstjax.apps.guided import alignment
from nstjax.apps.guided.options import PortraitOptions
from nstjax.errors import InputError
from nstjax.methods.base import Draft, Inputs, Painter
from nstjax.methods.gatys.objective import GatysObjective
from nstjax.methods.gatys.painter import GatysPainter
from nstjax.picture import Picture, Size, scaled

_MOST_SIDE = 2048


class PortraitPainter(GatysPainter):
    _options: PortraitOptions
    film = Painter.film

    def check(self, inputs: Inputs, size: Size) -> None:
        if len(inputs.styles) != 1:
            raise InputError("STYLE: portrait takes one painted portrait")
        super().check(inputs, size)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        return super().paint(self._aligned(inputs), size, limit)

    def _aligned(self, inputs: Inputs) -> Inputs:
        """The painting is laid over the photo, face on face."""
        options, content = self._options, inputs.content
        style = inputs.styles[0]
        if options.eyes and options.style_eyes:
            matrix = alignment.by_eyes(options.eyes, content.size, options.style_eyes, style.size)
        else:
            matrix = alignment.by_features(self.encoder(), content, style)
        factor = min(1, _MOST_SIDE / max(content.size))
        laid = alignment.warped(style, factor * matrix, scaled(content.size, factor))
        return inputs._replace(styles=(Picture(laid, style.name),))

    def start(self, inputs: Inputs, size: Size) -> np.ndarray:
        """With the painting's colours place by place, which features alone are slow to move."""
        if self._options.start == "content":
            return super().start(inputs, size)
        own, theirs = (picture.canvas(size).rgb for picture in (inputs.content, *inputs.styles))
        change = guided_filter(own, theirs - own, max(size) // 16 + 1, 0.02)
        relit = (own + min(self._options.strength, 1) * change).clip(0, 1)
        return super().start(inputs._replace(content=Picture(relit, inputs.content.name)), size)

    def objective(self, inputs: Inputs, size: Size) -> GatysObjective:
        objective, options = super().objective(inputs, size), self._options
        painted = self.features(inputs.styles[0].canvas(size).rgb, options.content_layers)
        least, most = (gain ** min(options.strength, 1) for gain in options.gains)
        goals = {
            layer: goal._replace(target=with_gains(goal.target, painted[layer], least, most))
            for layer, goal in objective.content.items()
        }
        return dataclasses.replace(objective, content=goals)


def with_gains(own: Array, painted: Array, least: float, most: float) -> Array:
    return own * jnp.clip(painted / (own + 1e-4), least, most)


PAINTER = PortraitPainter
