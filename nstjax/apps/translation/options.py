"""The options for painting with a network that translates."""

from typing import Any

from pydantic import Field

from nstjax.methods.base import Painter
from nstjax.methods.feedforward.options import NetworkControls


class TranslationControls(NetworkControls):
    reverse: bool = Field(default=False, description="translate the other way")

    def painter(self, model: Any) -> Painter:
        from nstjax.apps.translation.painter import TranslationPainter

        return TranslationPainter(
            model.redesigned(reverse=model.design.reverse != self.reverse), self
        )


class LineArtControls(NetworkControls):
    extract: bool = Field(default=False, description="CONTENT is a picture, to take lines from")

    def painter(self, model: Any) -> Painter:
        from nstjax.apps.translation.coloring import ColoringPainter

        return ColoringPainter(model, self)
