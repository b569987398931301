"""The options for painting with a network that translates."""

from typing import Any

from pydantic import Field

from nstjax.methods.base import Painter
from nstjax.methods.feedforward.options import NetworkControls


class TranslationControls(NetworkControls):
    reverse: bool = Field(default=False, description="translate the other way")
    grade: bool = Field(
        default=True, description="a larger picture than the network sees takes only its colours"
    )

    def painter(self, model: Any) -> Painter:
        from nstjax.apps.translation.painter import TranslationPainter

        return TranslationPainter(
            model.redesigned(reverse=model.design.reverse != self.reverse), self
        )


class LineArtControls(NetworkControls):
    extract: bool = Field(default=False, description="CONTENT is a picture, to take lines from")
    flatten: float = Field(
        default=0.85, ge=0, le=1, description="how far each enclosed area takes one colour"
    )

    def painter(self, model: Any) -> Painter:
        from nstjax.apps.translation.coloring import ColoringPainter

        return ColoringPainter(model, self)
