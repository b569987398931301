"""The options that the networks of any style share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from nstjax.errors import InputError
from nstjax.methods.base import Painter
from nstjax.methods.feedforward import options as shared
from nstjax.options import Weight
from nstjax.vgg_layout import VGG_DEPTHS, Backbone

if TYPE_CHECKING:
    from nstjax.methods.feedforward.model import Model

Levels = Annotated[tuple[Annotated[int, Field(ge=1, le=5)], ...], Field(min_length=1)]


def _odd(side: int) -> int:
    if side % 2 == 0:
        raise PydanticCustomError("odd", "Input should be odd")
    return side


Patch = Annotated[int, Field(ge=1, le=5), AfterValidator(_odd)]


class AnyStyleControls(shared.NetworkControls):
    tile: int | None = Field(
        default=None, ge=128, le=2048, description="longest side of a tile; else by the memory"
    )

    def painter(self, model: Any) -> Painter:
        from nstjax.methods.anystyle.painter import AnyStylePainter

        return AnyStylePainter(model, self)


class WctControls(AnyStyleControls):
    levels: Levels | None = Field(default=None, description="of VGG, to paint with; else all")

    def painter(self, model: Any) -> Painter:
        return super().painter(model.redesigned(levels=self.levels) if self.levels else model)


class AnyStyleDesign(shared.Design):
    view_size: int = Field(
        default=512,
        ge=64,
        le=2048,
        multiple_of=64,
        description="side of the square that the network sees a style in",
    )

    def model_type(self) -> type["Model"]:
        from nstjax.methods.anystyle.model import AnyStyleModel

        return AnyStyleModel

    @property
    def default_styles(self) -> int:
        return 0

    @property
    def draws_styles(self) -> bool:
        return True

    def check_styles(self, names: Sequence[str], method: str) -> None:
        if names:
            raise InputError(f"styles: {method} takes any picture, and has no styles by name")


class BackboneDesign(AnyStyleDesign):
    """Of a network that holds an encoder."""

    layout: Literal["vgg16", "vgg19"] = Field(default="vgg19", description="of the own encoder")
    encoder_width: int = shared.width_field(64, "channels of the own encoder's first block")
    widest: int = shared.width_field(512, "most channels in any of its blocks")

    @property
    def shape(self) -> Backbone:
        return Backbone(VGG_DEPTHS[self.layout], self.encoder_width, self.widest)


class PairOptions(shared.PerceptualOptions):
    """Of training in which every photo comes with a painting."""

    style_size: int = Field(default=112, ge=16, le=8192, description="side of the paintings' crops")
    style_crop: float = Field(
        default=0.7, gt=0, le=1, description="largest share of a painting's shorter side in a crop"
    )
    style_trim: float = Field(
        default=0.0, ge=0, le=0, description="unused: crops seldom hold a frame"
    )
    standard_content: bool = Field(
        default=False, description="compare the content's features without their mean and spread"
    )
    standard_floor: Weight = Field(
        default=0.5, description="share of the mean variance that is added to each spread there"
    )
    plain_weight: Weight | None = Field(
        default=None, description="factor on the content loss where the photo is plain, as in skies"
    )
    palette_weight: Weight = Field(default=0.0, description="of taking on the painting's colours")
    softening: float | None = Field(
        default=4.0, gt=0, description="a pair whose style loss is far above this counts for less"
    )


class BackboneOptions(PairOptions):
    backbone: Literal["bundled", "vgg", "distilled", "random"] | Path = Field(
        default="bundled",
        union_mode="left_to_right",
        description="own encoder: a wct model's, --encoder, a narrow copy of that, or untrained",
    )
    distil_steps: int = Field(default=2000, ge=1, le=10**8, description="to make that narrow copy")
    judge: Literal["encoder", "backbone"] = Field(
        default="backbone", description="which of the two gives the losses their features"
    )


class RestoringOptions(BackboneOptions):
    """Of a decoder that learns to undo its encoder. --content-weight is of the features' error."""

    pixel_weight: Weight = Field(default=1.0, description="of the pixels' squared error")


PATCH_STRIDE: Any = Field(default=1, ge=1, le=8, description="cells between the style's patches")
RIDGE: Any = Field(
    default=0.0, ge=0, le=100, description="share of the mean variance that whitening adds"
)

NARROW: dict[str, Any] = {"layout": "vgg16", "encoder_width": 16, "widest": 96}
COMPACT: dict[str, Any] = shared.COMPACT | {
    "batch": 4,
    "style_size": 96,
    "smallest_crop": 0.3,
    "learning_rate": 3e-3,
    "decay_steps": 500,
    "save_every": 1000,
}
PAIRED: dict[str, Any] = COMPACT | {
    "content_weight": 1.0,
    "palette_weight": 25.0,
    "tv_weight": 25.0,
}
RESTORING: dict[str, Any] = COMPACT | {
    "content_weight": 1.0,
    "pixel_weight": 50.0,
    "tone_weight": 0,
    "tv_weight": 0,
}

TINY: dict[str, Any] = shared.TINY | {"style_size": 32, "view_size": 64}
TINY_BACKBONE: dict[str, Any] = TINY | {
    "layout": "vgg16",
    "encoder_width": 4,
    "widest": 8,
    "backbone": "random",
    "judge": "encoder",
}

# These papers weigh their terms for a VGG of unit mean activation, which backbone "vgg" makes.
PAPER: dict[str, Any] = shared.PAPER | {
    "batch": 8,
    "smallest_crop": 0.5,
    "style_size": 256,
    "learning_rate": 1e-4,
    "style_loss": "mean-variance",
    "style_loss_weight": 10.0,
    "content_layers": ("relu4_1",),
    "content_weight": 1.0,
    "relative": False,
    "softening": None,
    "encoder_padding": "reflect",
    "backbone": "vgg",
}
