"""The options of the methods that paint one thing in a picture."""

from pathlib import Path

from pydantic import Field, model_validator

from nstjax.apps.options import Share
from nstjax.methods.base import Controls


class RegionOptions(Controls):
    box: tuple[Share, Share, Share, Share] | None = Field(
        default=None, description="left, top, right and bottom, from 0 to 1, in place of --masks"
    )
    band: float = Field(
        default=0.05, ge=0, le=0.5, description="how far a mask's edge may move; 0 keeps it"
    )

    @model_validator(mode="after")
    def _box_has_an_inside(self) -> "RegionOptions":
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("--box: left must be less than right, and top less than bottom")
        return self


class ObjectOptions(RegionOptions):
    by: str | None = Field(default=None, description="the method that paints; else the default")
    model: Path | None = Field(default=None, description="its model or run; else the bundled one")


class GarmentOptions(RegionOptions):
    shading: float = Field(default=1.0, ge=0, le=4, description="depth of the garment's shadows")
    drape: float = Field(default=1.0, ge=0, le=10, description="how far folds bend the pattern")
