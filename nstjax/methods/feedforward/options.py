"""The options that the trained networks share."""

import collections
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pydantic
from pydantic import Field

from nstjax.errors import InputError
from nstjax.methods.architecture import Architecture
from nstjax.methods.base import Controls, Painter
from nstjax.methods.gatys.options import ENCODER
from nstjax.options import Weight
from nstjax.train.options import TrainOptions
from nstjax.vgg_layout import VGG_DEPTHS, Pooling, check_layers

if TYPE_CHECKING:
    from nstjax.methods.feedforward.model import Model
    from nstjax.modules.generator import Generator

_STYLES_BY_DEFAULT = 10


class NetworkControls(Controls):
    weights: Path | None = Field(default=None, description="a model or run; else the bundled one")

    def painter(self, model: Any) -> "Painter":
        from nstjax.methods.feedforward.painter import NetworkPainter

        return NetworkPainter(model, self)


class Design(Architecture):
    """The architecture of a network that paints pictures."""

    def network(self, styles: int) -> "Generator":
        raise NotImplementedError

    def variables(self, key: Any, styles: int) -> Any:
        return self.network(styles).untrained(key)

    def blank_code(self, styles: int) -> Any:
        network = self.network(styles)
        return network.example_code() if network.reads_styles else None

    @property
    def default_styles(self) -> int:
        several = self.network(1).example_code() is not None
        return _STYLES_BY_DEFAULT if several else int(self.needs_style)

    def model_type(self) -> type["Model"]:
        from nstjax.methods.feedforward.model import Model

        return Model

    @property
    def needs_content(self) -> bool:
        return not getattr(self, "texture", False)

    @property
    def needs_style(self) -> bool:
        return getattr(self, "upscale", 1) == 1

    def check_styles(self, names: Sequence[str], method: str) -> None:
        most = 10_000 if self.network(1).example_code() is not None else int(self.needs_style)
        if not self.needs_style <= len(names) <= most:
            count = {0: "no style when it upscales", 1: "one style"}.get(
                most, f"1 to {most} styles"
            )
            raise InputError(f"--style: {method} learns {count}, not {len(names)}")
        if twice := [name for name, uses in collections.Counter(names).items() if uses > 1]:
            raise InputError(f"--style: two are named {twice[0]}; rename one of the files")


def width_field(default: int, description: str = "channels of the first layer") -> Any:
    return Field(default=default, ge=1, le=1024, description=description)


class PerceptualOptions(TrainOptions):
    """The defaults are the `compact` recipe."""

    small_size: int = Field(default=64, ge=8, le=8192, description="side of the first examples")
    small_steps: int = Field(default=0, ge=0, description="steps at --small-size")
    style_size: int | None = Field(
        default=448, ge=16, le=8192, description="the styles get this square's area; sets strokes"
    )
    style_trim: float = Field(
        default=0.04, ge=0, lt=0.5, description="share cut from each edge of a style"
    )
    style_loss: Literal["gram", "covariance", "whitened", "mean-variance", "wasserstein"] = Field(
        default="whitened", description="how a style's features are compared"
    )
    style_layers: tuple[str, ...] = Field(
        default=("relu1_1", "relu2_1", "relu3_1", "relu4_1"), description="of VGG"
    )
    style_loss_weight: Weight = Field(default=4.0, description="of the first block's style loss")
    layer_decay: float = Field(
        default=0.55, gt=0, le=100, description="factor on the style loss for each deeper VGG block"
    )
    content_layers: tuple[str, ...] = Field(
        default=("relu3_1",), min_length=1, description="of VGG"
    )
    content_weight: Weight = Field(default=0.4, description="of each layer's content loss")
    tone_weight: Weight = Field(default=0.4, description="of keeping the content's light and shade")
    tv_weight: Weight = Field(default=10.0, description="of the total variation, which smooths")
    relative: bool = Field(default=True, description="divide each loss by the size of its target")
    encoder: Literal["vgg16", "vgg19"] | Path = ENCODER
    encoder_pooling: Pooling = Field(default="max", description="between VGG's blocks")
    encoder_padding: Literal["reflect", "zeros"] = Field(default="reflect", description="of VGG")

    def check_layers(self, depth: int) -> None:
        check_layers(depth, style_layers=self.style_layers, content_layers=self.content_layers)

    @pydantic.model_validator(mode="after")
    def _layers_exist(self) -> "PerceptualOptions":
        self.check_layers(VGG_DEPTHS.get(str(self.encoder), 19))
        return self


ADD_STYLES: Any = Field(
    default=False, description="keep the styles of --weights, and train only what new ones own"
)
BOUNDED: Any = Field(default=False, description="end in a sigmoid")
DECODER_NORM: Any = Field(
    default=True, description="as published; without, each style's own colours are learnt sooner"
)
TEXTURE: Any = Field(default=False, description="synthesise the style from noise, with no content")

COMPACT: dict[str, Any] = {
    "steps": 3000,
    "batch": 2,
    "size": 96,
    "smallest_crop": 0.4,
    "optimizer": "muon",
    "learning_rate": 7e-3,
    "warmup": 20,
    "decay": "root",
    "decay_steps": 300,
    "average": 0.06,
}

# Deep networks with no short path for the content need more of a reason to keep it.
COMPACT_DEEP: dict[str, Any] = COMPACT | {"content_weight": 1.2, "tone_weight": 0.8}

TINY: dict[str, Any] = {
    "steps": 20,
    "batch": 8,
    "size": 32,
    "learning_rate": 5e-3,
    "log_every": 1,
    "save_every": 10,
    "style_size": 48,
    "style_loss": "gram",
    "style_layers": ("relu1_1",),
    "content_layers": ("relu1_1",),
}

# The published weights of the terms belong to Caffe's VGGs, whose features have other scales.
PAPER: dict[str, Any] = {
    "style_trim": 0,
    "style_loss": "gram",
    "style_loss_weight": 1.0,
    "layer_decay": 1.0,
    "content_weight": 2.0,
    "tone_weight": 0,
    "tv_weight": 0,
    "encoder_padding": "zeros",
    "log_every": 100,
    "save_every": 2000,
}
JOHNSON_LAYERS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")
GATYS_LAYERS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1")
