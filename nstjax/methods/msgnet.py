"""MSG-Net (Zhang and Dana, 2017): one encoder reads both the content and the style."""

import numpy as np
from pydantic import Field

from nstjax.methods.feedforward import options as shared
from nstjax.methods.feedforward.lesson import (
    GENERATOR,
    Constants,
    Lesson,
    variables_of,
)
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.msgnet import MsgNet
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree


class MsgNetDesign(shared.Design):
    width: int = shared.width_field(128, "inner channels of the middle blocks")
    outer_width: int = Field(default=64, ge=4, le=1024, description="channels of the first layer")
    blocks: int = Field(default=6, ge=0, le=64, description="middle blocks")
    bounded: bool = shared.BOUNDED
    decoder_norm: bool = shared.DECODER_NORM
    view_size: int = Field(
        default=512,
        ge=32,
        le=4096,
        description="side of the square that the encoder sees a style as",
    )

    def network(self, styles: int) -> Generator:
        return MsgNet(
            self.width,
            self.outer_width,
            self.blocks,
            self.bounded,
            self.view_size,
            self.decoder_norm,
        )


class MsgNetOptions(shared.PerceptualOptions, MsgNetDesign):
    pass


def plan(lesson: Lesson) -> Plan:
    """One style to a step, so that the encoder reads only one."""

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        index = batch.step % len(lesson.styles)
        style = constants.extra[index][None]
        code = lesson.network.apply(variables_of(params, buffers), style, method="encode")[0]
        painted, buffers = lesson.paint(params, buffers, batch, code)
        chosen = index + np.zeros(len(painted), np.int32)
        return constants.perceptual.terms(painted, batch.images, chosen)[0], buffers

    views = np.stack(
        [style.resized((lesson.options.view_size,) * 2).rgb for style in lesson.styles]
    )
    constants = Constants(lesson.start, lesson.perceptual, views)
    return lesson.plan(Phase((GENERATOR,), loss), constants=constants)


TRAINABLE = Trainable(
    MsgNetDesign,
    {
        "paper": MsgNetOptions(
            **shared.PAPER,
            steps=41_392,
            style_size=512,
            style_layers=shared.JOHNSON_LAYERS,
            content_layers=("relu2_2",),
        ),
        "compact": MsgNetOptions(
            **shared.COMPACT_DEEP,
            width=32,
            outer_width=24,
            bounded=True,
            view_size=96,
            decoder_norm=False,
        ),
        "tiny": MsgNetOptions(
            **shared.TINY, width=4, outer_width=8, blocks=1, bounded=True, view_size=32
        ),
    },
    plan,
)
