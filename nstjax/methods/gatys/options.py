"""The options of `gatys`, and its presets."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from nstjax.methods.base import Controls
from nstjax.options import Weight
from nstjax.vgg_layout import VGG_DEPTHS, Pooling, check_layers

ENCODER: Any = Field(
    default="vgg16", union_mode="left_to_right", description="vgg16, vgg19 or a file of weights"
)


class GatysOptions(Controls):
    steps: int = Field(
        default=30, ge=1, le=10**6, description="evaluations of the loss at the full size"
    )
    coarsest: int = Field(
        default=384,
        ge=0,
        description="first solve at halved sizes down to this longer side; 0 for none",
    )
    start: Literal["recolored", "fast", "content", "noise"] = Field(
        default="fast",
        description="the first image: the content in the style's colours, or that method's result",
    )
    optimizer: Literal["lbfgs", "adam"] = Field(
        default="lbfgs", description="how the loss is minimised"
    )
    learning_rate: float = Field(
        default=0.02, gt=0, le=1, description="of Adam, in pixel values of 0 to 1"
    )

    style_trim: float = Field(
        default=0.04,
        ge=0,
        lt=0.5,
        description="share cut from each edge of the style, where frames are",
    )
    style_loss: Literal["wasserstein", "gram", "mean-variance", "patch"] = Field(
        default="wasserstein", description="how the style's features are compared"
    )
    style_layers: tuple[str, ...] = Field(
        default=("relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1"),
        min_length=1,
        description="VGG layers of the style loss",
    )
    style_loss_weight: Weight = Field(default=1.0, description="of the style loss, at strength 1")
    layer_decay: float = Field(
        default=0.8, gt=0, le=100, description="factor on the style loss for each deeper VGG block"
    )
    content_layers: tuple[str, ...] = Field(
        default=("relu4_2",), min_length=1, description="VGG layers of the content loss"
    )
    content_weight: Weight = Field(
        default=0.4, description="of the content loss; 0 synthesises a texture"
    )
    tv_weight: Weight = Field(default=10.0, description="of the total variation, which smooths")
    matting_weight: Weight = Field(
        default=0.0, description="of the matting Laplacian, which keeps the result photographic"
    )
    relative: bool = Field(default=True, description="divide each loss by the size of its target")

    temporal_weight: Weight = Field(
        default=50.0, description="on video, of a frame's change from the last, at --smoothing 0.5"
    )
    look_back: tuple[Annotated[int, Field(ge=1, le=100)], ...] = Field(
        default=(1,), min_length=1, description="on video, how many frames back are compared"
    )

    encoder: Literal["vgg16", "vgg19"] | Path = ENCODER
    pooling: Pooling = Field(default="max", description="between VGG's blocks")
    padding: Literal["edge", "reflect", "zeros"] = Field(
        default="reflect", description="of VGG's layers"
    )

    @property
    def layers(self) -> tuple[str, ...]:
        return (*self.style_layers, *self.content_layers)

    def check_layers(self, depth: int) -> None:
        check_layers(depth, style_layers=self.style_layers, content_layers=self.content_layers)

    @pydantic.model_validator(mode="after")
    def _layers_exist(self) -> "GatysOptions":
        # A file's depth is known only once it is read.
        self.check_layers(VGG_DEPTHS.get(str(self.encoder), 19))
        return self


_REFERENCE = GatysOptions(
    steps=100,
    coarsest=0,
    start="recolored",
    style_trim=0,
    style_loss="gram",
    style_loss_weight=1e5,
    layer_decay=1,
    content_layers=("relu4_2",),
    content_weight=1,
    tv_weight=0,
    relative=False,
    temporal_weight=500,
    padding="zeros",
)

PRESETS = {
    "default": GatysOptions(),
    "paper": GatysOptions.of(
        _REFERENCE.model_dump(),
        steps=500,
        start="noise",
        pooling="average",
        style_loss_weight=1e6,
        temporal_weight=5000,
    ),
    "reference": _REFERENCE,
    "photo": GatysOptions(
        start="recolored",
        style_trim=0,
        style_loss="mean-variance",
        style_loss_weight=0.3,
        tv_weight=0,
        matting_weight=300,
    ),
    "texture": GatysOptions(start="noise", coarsest=128, content_weight=0),
}
