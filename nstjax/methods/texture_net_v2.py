"""Improved texture networks (Ulyanov, Vedaldi and Lempitsky, 2017): instance norm and diversity."""

from typing import Literal

import pydantic
from pydantic import Field

from nstjax.losses import nearest_neighbor_entropy
from nstjax.methods.feedforward import options as shared
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.johnson import JohnsonNet
from nstjax.modules.layers import NormKind, Upsampling
from nstjax.modules.pyramid import PyramidNet
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree


class TextureNetV2Design(shared.Design):
    generator: Literal["johnson", "pyramid"] = Field(default="johnson", description="the network")
    width: int = shared.width_field(
        32, "of Johnson's first layer; a pyramid's scales add a quarter"
    )
    blocks: int = Field(default=5, ge=1, le=7, description="residual blocks, or a pyramid's joins")
    norm: NormKind = Field(default="instance", description="after each convolution")
    upsampling: Upsampling = Field(default="transposed", description="in Johnson's network")
    noise: int = Field(default=0, ge=0, le=64, description="channels of noise in the input")
    bounded: bool = shared.BOUNDED
    texture: bool = shared.TEXTURE

    def network(self, styles: int) -> Generator:
        common = self.model_dump(include={"norm", "noise", "bounded", "texture"})
        common["padding"] = "wrap" if self.texture else "edge"
        if self.generator == "pyramid":
            return PyramidNet(max(self.width // 4, 1), self.blocks + 1, slope=0, **common)
        return JohnsonNet(
            self.width, self.blocks, upsampling=self.upsampling, last_side=3, **common
        )


class TextureNetV2Options(shared.PerceptualOptions, TextureNetV2Design):
    diversity: Weight = Field(default=0.0, description="weight of the results' entropy")
    samples: int = Field(default=2, ge=2, le=64, description="results of a content, for diversity")

    @pydantic.model_validator(mode="after")
    def _has_noise(self) -> "TextureNetV2Options":
        if (self.diversity or self.texture) and not self.noise:
            raise ValueError("--diversity and --texture: need --noise, such as --noise 3")
        return self


def plan(lesson: Lesson) -> Plan:
    samples = lesson.options.samples

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        painted, buffers = lesson.paint(params, buffers, batch, None, samples)
        terms, _ = constants.perceptual.terms(painted, batch.images, lesson.in_turn(batch))
        variants = painted.reshape(-1, samples, *painted.shape[1:])
        diversity = -batch.dials["diversity"] * nearest_neighbor_entropy(variants)
        return terms | {"diversity": diversity}, buffers

    return lesson.plan(Phase((GENERATOR,), loss)) if lesson.options.diversity else lesson.plan()


_DIVERSE = {"upsampling": "nearest", "noise": 1, "diversity": 0.02, "bounded": True}

TRAINABLE = Trainable(
    TextureNetV2Design,
    {
        "paper": TextureNetV2Options(
            **shared.PAPER,
            steps=50_000,
            size=512,
            learning_rate=0.01,
            decay="stairs",
            decay_steps=2000,
            style_size=600,
            style_layers=("relu1_2", "relu2_2", "relu3_2", "relu4_2"),
            content_layers=("relu4_2",),
        ),
        "compact": TextureNetV2Options(**shared.COMPACT, width=16).changed(_DIVERSE | {"batch": 1}),
        "tiny": TextureNetV2Options(**shared.TINY, width=4, blocks=1).changed(_DIVERSE),
    },
    plan,
)
