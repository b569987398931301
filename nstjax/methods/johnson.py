"""Johnson, Alahi and Fei-Fei (2016): a residual network learns one style, or super-resolution."""

from typing import Annotated, Literal

import jax.numpy as jnp
from pydantic import BeforeValidator, Field

from nstjax.methods.feedforward import options as shared
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.johnson import JohnsonNet, SuperResolutionNet
from nstjax.modules.layers import NormKind, Upsampling
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree


class JohnsonDesign(shared.Design):
    width: int = shared.width_field(32)
    blocks: int = Field(default=5, ge=0, le=64, description="residual blocks")
    norm: NormKind = Field(default="instance", description="after each convolution")
    upsampling: Upsampling = Field(default="nearest", description="how the size is doubled")
    bounded: bool = shared.BOUNDED
    upscale: Annotated[Literal[1, 2, 4, 8], BeforeValidator(int)] = Field(
        default=1, description="learn super-resolution by this factor, in place of a style"
    )

    def network(self, styles: int) -> Generator:
        if self.upscale > 1:
            return SuperResolutionNet(
                self.upscale, self.width, self.blocks, self.norm, self.upsampling
            )
        return JohnsonNet(
            self.width, self.blocks, self.norm, upsampling=self.upsampling, bounded=self.bounded
        )


class JohnsonOptions(shared.PerceptualOptions, JohnsonDesign):
    pixel_weight: Weight = Field(default=0.0, description="of the squared error of the pixels")


def plan(lesson: Lesson) -> Plan:
    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        painted, buffers = lesson.paint(params, buffers, batch, None)
        terms, _ = constants.perceptual.terms(painted, batch.images, lesson.in_turn(batch))
        if lesson.options.pixel_weight:
            error = jnp.square(painted - batch.images).mean()
            terms["pixels"] = batch.dials["pixel_weight"] * error
        return terms, buffers

    return lesson.plan(Phase((GENERATOR,), loss))


# As in PyTorch's example, whose loss network is this one: two epochs of COCO 2014.
_PAPER = JohnsonOptions(**shared.PAPER).changed(
    {
        "steps": 41_392,
        "style_size": None,
        "style_layers": shared.JOHNSON_LAYERS,
        "style_loss_weight": 1e10,
        "content_layers": ("relu2_2",),
        "content_weight": 1e5,
        "relative": False,
    }
)
_UPSCALING = {
    "upscale": 4,
    "blocks": 4,
    "style_layers": (),
    "content_layers": ("relu2_2",),
    "content_weight": 1,
    "tone_weight": 0,
    "tv_weight": 0,
}

TRAINABLE = Trainable(
    JohnsonDesign,
    {
        "paper": _PAPER,
        "compact": JohnsonOptions(**shared.COMPACT, width=16, bounded=True),
        "tiny": JohnsonOptions(**shared.TINY, width=4, blocks=1, bounded=True),
        "paper-upscale": _PAPER.changed(
            _UPSCALING
            | {"width": 64, "norm": "batch", "upsampling": "transposed"}
            | {"steps": 200_000, "size": 288}
        ),
        "compact-upscale": JohnsonOptions(**shared.COMPACT).changed(
            _UPSCALING | {"width": 24, "norm": "batch", "batch": 4, "pixel_weight": 100}
        ),
    },
    plan,
)
