"""Texture networks (Ulyanov, Lebedev, Vedaldi and Lempitsky, 2016): many scales, with noise."""

from typing import Literal

from pydantic import Field

from nstjax.methods.feedforward import options as shared
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.layers import NormKind
from nstjax.modules.pyramid import PyramidNet


class TextureNetDesign(shared.Design):
    width: int = shared.width_field(8, "channels that each scale adds")
    scales: int = Field(default=6, ge=2, le=8, description="of the pyramid")
    norm: NormKind = Field(default="batch", description="after each convolution")
    padding: Literal["wrap", "reflect"] = Field(default="wrap", description="of the network")
    bounded: bool = shared.BOUNDED
    texture: bool = shared.TEXTURE

    def network(self, styles: int) -> Generator:
        return PyramidNet(
            self.width,
            self.scales,
            self.norm,
            padding=self.padding,
            bounded=self.bounded,
            texture=self.texture,
        )


class TextureNetOptions(shared.PerceptualOptions, TextureNetDesign):
    pass


TRAINABLE = Trainable(
    TextureNetDesign,
    {
        "paper": TextureNetOptions(
            **shared.PAPER,
            steps=3000,
            learning_rate=0.1,
            decay="stairs",
            decay_steps=300,
            style_size=256,
            style_layers=shared.GATYS_LAYERS,
            content_layers=("relu4_2",),
        ),
        "compact": TextureNetOptions(**shared.COMPACT, scales=4, padding="reflect", bounded=True),
        "tiny": TextureNetOptions(**shared.TINY, width=2, scales=2, bounded=True),
    },
)
