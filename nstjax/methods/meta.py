"""Meta networks (Shen, Yan and Zeng, 2018): one network learns to make another's kernels."""

from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.options import JOHNSON_LAYERS, width_field
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.layers import Upsampling
from nstjax.modules.meta import MetaNet


class MetaDesign(shared.BackboneDesign):
    read_blocks: int = Field(default=4, ge=1, le=4, description="of the encoder, for a style")
    width: int = width_field(8)
    blocks: int = Field(default=5, ge=0, le=64, description="pairs of middle layers")
    hidden: int = width_field(128, "values from which each kernel is made")
    upsampling: Upsampling = Field(default="transposed", description="how the map is doubled")
    residual: bool = Field(default=False, description="add each pair's input to its output")
    affine: bool = Field(default=False, description="the style also scales and shifts the norms")

    def network(self, styles: int) -> Generator:
        fields = self.model_dump(
            include={"width", "blocks", "hidden", "upsampling", "residual", "affine"}
        )
        return MetaNet(self.shape, JOHNSON_LAYERS[: self.read_blocks], **fields)


class MetaOptions(shared.BackboneOptions, MetaDesign):
    pass


_QUICK = {"upsampling": "nearest", "residual": True, "affine": True}

TRAINABLE = Trainable(
    MetaDesign,
    {
        "paper": MetaOptions.of(
            shared.PAPER,
            learning_rate=1e-3,
            content_layers=("relu3_3",),
            layout="vgg16",
            steps=600_000,
            style_layers=JOHNSON_LAYERS,
        ),
        "compact": MetaOptions.of(
            shared.PAIRED,
            shared.NARROW,
            _QUICK,
            read_blocks=3,
            width=12,
            blocks=2,
            hidden=4,
        ),
        "tiny": MetaOptions.of(
            shared.TINY_BACKBONE, _QUICK, read_blocks=1, width=2, blocks=0, hidden=2
        ),
    },
    lessons.judged_pair_plan,
)
