"""StyleBank (Chen, Yuan, Liao, Yu and Hua, 2017): a style is a kernel inside an autoencoder."""

import jax.numpy as jnp
import optax
from pydantic import Field

from nstjax.methods.feedforward import options as shared
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.layers import Upsampling
from nstjax.modules.stylebank import StyleBankNet
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree

_LAST_NORM = "stylising_gradient_norm"


class StyleBankDesign(shared.Design):
    width: int = shared.width_field(32)
    bank_side: int = Field(default=3, ge=1, le=9, description="of each style's kernel; odd")
    upsampling: Upsampling = Field(default="transposed", description="how the size is doubled")
    bounded: bool = shared.BOUNDED
    decoder_norm: bool = shared.DECODER_NORM

    def network(self, styles: int) -> Generator:
        return StyleBankNet(
            styles, self.width, self.bank_side | 1, self.upsampling, self.bounded, self.decoder_norm
        )


class StyleBankOptions(shared.PerceptualOptions, StyleBankDesign):
    add_styles: bool = shared.ADD_STYLES
    stylising_steps: int = Field(default=2, ge=1, description="before each autoencoder step")
    autoencoder_weight: Weight = Field(
        default=1.0, description="length of its gradient, over the stylising one's"
    )


def plan(lesson: Lesson) -> Plan:
    if lesson.known:
        return lesson.plan()  # The autoencoder is frozen.
    options = lesson.options

    def reconstruct(
        params: Groups, buffers: Tree, _: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        restored, buffers = lesson.paint(params, buffers, batch, None)
        return {"autoencoder": jnp.square(restored - batch.images).mean()}, buffers

    def remember(gradients: Groups, buffers: Tree) -> tuple[Groups, Tree]:
        return gradients, buffers | {_LAST_NORM: optax.tree.norm(gradients)}

    def rescale(gradients: Groups, buffers: Tree) -> tuple[Groups, Tree]:
        length = options.autoencoder_weight * buffers[_LAST_NORM]
        return optax.tree.scale(length / (optax.tree.norm(gradients) + 1e-12), gradients), buffers

    return lesson.plan(
        Phase((GENERATOR,), lesson.transfer_loss, adjust=remember),
        Phase((GENERATOR,), reconstruct, lambda n: (n + 1) % options.stylising_steps == 0, rescale),
        others=lambda key: ({}, {_LAST_NORM: jnp.float32(0)}),
    )


_SMOOTH = {"upsampling": "nearest", "bounded": True, "decoder_norm": False}

TRAINABLE = Trainable(
    StyleBankDesign,
    {
        "paper": StyleBankOptions(**shared.PAPER).changed(
            {
                "steps": 200_000,
                "size": 512,
                "learning_rate": 0.01,
                "decay": "stairs",
                "decay_steps": 20_000,
                "style_size": 512,
                "style_layers": ("relu1_2", "relu2_2", "relu3_2", "relu4_2"),
                "content_layers": ("relu4_2",),
                "tv_weight": 10,
            }
        ),
        "compact": StyleBankOptions(**shared.COMPACT, width=24, bank_side=5).changed(
            # With no norms, the usual rate kills half of the decoder's channels.
            _SMOOTH | {"learning_rate": 2.5e-3, "content_weight": 0.7}
        ),
        "tiny": StyleBankOptions(**shared.TINY, width=4).changed(_SMOOTH),
    },
    plan,
)
