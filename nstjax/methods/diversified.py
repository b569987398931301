"""Diversified synthesis (Li, Fang, Yang, Wang, Lu and Yang, 2017): a selector picks the style."""

from typing import Literal

import jax.numpy as jnp
from pydantic import Field

from nstjax.losses import feature_diversity
from nstjax.methods.feedforward import options as shared
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson
from nstjax.methods.trainable import Trainable
from nstjax.modules.diversified import SelectorTextureNet, SelectorTransferNet
from nstjax.modules.generator import Generator
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree


class DiversifiedDesign(shared.Design):
    width: int = Field(default=64, ge=2, le=1024, description="channels of the first layer")
    padding: Literal["wrap", "reflect"] = Field(default="wrap", description="for style transfer")
    decoder_norm: bool = shared.DECODER_NORM
    bounded: bool = shared.BOUNDED
    texture: bool = shared.TEXTURE
    doublings: int = Field(default=5, ge=1, le=5, description="from 8 px to a texture's tile")

    def network(self, styles: int) -> Generator:
        if self.texture:
            return SelectorTextureNet(styles, self.width, self.doublings, self.bounded)
        return SelectorTransferNet(
            styles, self.width, self.padding, self.decoder_norm, self.bounded
        )


class DiversifiedOptions(shared.PerceptualOptions, DiversifiedDesign):
    curriculum: int = Field(default=0, ge=0, description="steps after which one more style joins")
    diversity: Weight = Field(default=0.0, description="weight of the results' distance apart")
    samples: int = Field(default=2, ge=2, le=64, description="results of a content, for diversity")


def plan(lesson: Lesson) -> Plan:
    options = lesson.options
    samples = options.samples if options.diversity else 1
    layer = options.content_layers[-1]
    also = [layer] if options.diversity else []

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        chosen = lesson.in_turn(batch)
        if options.curriculum:
            joined = jnp.minimum(batch.step // options.curriculum + 1, len(lesson.styles))
            chosen = jnp.full_like(chosen, batch.step % joined)
        code = lesson.code(jnp.repeat(chosen, samples))
        painted, buffers = lesson.paint(params, buffers, batch, code, samples)
        terms, features = constants.perceptual.terms(painted, batch.images, chosen, also)
        if options.diversity:
            variants = features[layer].reshape(-1, samples, *features[layer].shape[1:])
            terms["diversity"] = -batch.dials["diversity"] * feature_diversity(variants)
        return terms, buffers

    constants = Constants(lesson.start, lesson.perceptual_with(also))
    return lesson.plan(Phase((GENERATOR,), loss), constants=constants)


_PAPER = DiversifiedOptions(**shared.PAPER).changed(
    {
        "steps": 1_000_000,
        "batch": 1,
        "size": 512,
        "learning_rate": 0.1,
        "decay": "stairs",
        "decay_steps": 48_000,
        "curriculum": 800,
        "style_size": 512,
        "style_loss": "covariance",
        "style_layers": shared.GATYS_LAYERS,
        "content_layers": ("relu4_2",),
    }
)
_QUICK = {"padding": "reflect", "decoder_norm": False, "bounded": True}
_COMPACT = DiversifiedOptions(**shared.COMPACT_DEEP, width=16).changed(_QUICK)

TRAINABLE = Trainable(
    DiversifiedDesign,
    {
        "paper": _PAPER,
        "compact": _COMPACT,
        "tiny": DiversifiedOptions(**shared.TINY, width=2).changed(_QUICK),
        "paper-texture": _PAPER.changed(
            {"texture": True, "size": 256, "style_size": 256, "learning_rate": 0.01}
            | {"diversity": 1, "samples": 4}
        ),
        "compact-texture": _COMPACT.changed(
            {
                "texture": True,
                "width": 24,
                "doublings": 4,
                "size": 128,
                "batch": 1,
                "diversity": 0.5,
            }
        ),
    },
    plan,
)
