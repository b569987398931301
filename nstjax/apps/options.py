"""Options that applications of several groups share."""

from typing import Annotated

from pydantic import Field, model_validator

from nstjax.options import Options, PictureOption

Share = Annotated[float, Field(ge=0, le=1)]


class StyleLabelled(Options):
    style_labels: PictureOption = Field(default=None, description="a map of STYLE in flat colours")


class Labelled(StyleLabelled):
    labels: PictureOption = Field(default=None, description="a map of CONTENT in the same colours")

    @model_validator(mode="after")
    def _both_or_neither(self) -> "Labelled":
        if (self.labels is None) != (self.style_labels is None):
            raise ValueError("--labels and --style-labels: give both maps, or neither")
        return self
