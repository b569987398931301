"""The options for painting with `photo`."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from nstjax.apps.options import Labelled
from nstjax.methods.anystyle.options import AnyStyleControls
from nstjax.methods.base import Painter
from nstjax.methods.gatys.options import ENCODER


class PhotoControls(Labelled, AnyStyleControls):
    style_scale: float = Field(default=1.0, ge=1, le=1, description="unused: there are no strokes")
    tile: None = Field(default=None, description="unused: any size takes little memory")
    steps: int = Field(
        default=0,
        ge=0,
        le=10**6,
        description="of Gatys's method under the matting loss, afterwards",
    )
    encoder: Literal["vgg16", "vgg19"] | Path = ENCODER

    def painter(self, model: Any) -> Painter:
        from nstjax.apps.photo.painter import PhotoPainter

        return PhotoPainter(model, self)
