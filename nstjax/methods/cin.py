"""Conditional instance norm (Dumoulin, Shlens and Kudlur, 2017): a style is scales and shifts."""

from pydantic import Field

from nstjax.methods.feedforward import options as shared
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.johnson import JohnsonNet


class CinDesign(shared.Design):
    width: int = shared.width_field(32)
    blocks: int = Field(default=5, ge=0, le=64, description="residual blocks")

    def network(self, styles: int) -> Generator:
        return JohnsonNet(self.width, self.blocks, styles=styles)


class CinOptions(shared.PerceptualOptions, CinDesign):
    add_styles: bool = shared.ADD_STYLES


TRAINABLE = Trainable(
    CinDesign,
    {
        "paper": CinOptions(
            **shared.PAPER,
            steps=40_000,
            batch=16,
            style_size=512,
            style_layers=shared.JOHNSON_LAYERS,
            content_layers=("relu3_3",),
            encoder_pooling="average",
        ),
        "compact": CinOptions(**shared.COMPACT, width=24),
        "tiny": CinOptions(**shared.TINY, width=4, blocks=1),
    },
)
