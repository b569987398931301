"""MCCNet (Deng and others, 2021), which learns to give nearly equal frames nearly equal results."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.anystyle.backbone import is_encoder, with_backbone
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson, variables_of
from nstjax.methods.feedforward.objective import feature_distance
from nstjax.methods.feedforward.options import GATYS_LAYERS
from nstjax.methods.trainable import Trainable
from nstjax.modules.generator import Generator
from nstjax.modules.mccnet import MccNet
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree

_NOISE = 0.01, 0.02


class MccDesign(shared.BackboneDesign):
    level: int = Field(default=4, ge=3, le=4, description="of VGG, where the module acts")
    reads_moments: bool = Field(
        default=False, description="the gains also see the style's means and deviations"
    )

    def network(self, styles: int) -> Generator:
        return MccNet(self.shape, self.level, self.reads_moments)


class MccOptions(shared.BackboneOptions, MccDesign):
    illumination_weight: Weight = Field(
        default=3000.0, description="of the change that faint noise in the photo makes"
    )
    identity_weight: Weight = Field(
        default=70.0, description="of the pixels' error when a picture is its own style"
    )
    identity_feature_weight: Weight = Field(
        default=1.0, description="of that error at each of --style-layers"
    )
    roughness_weight: Weight = Field(
        default=0.0, description="of the mean absolute difference between neighbouring pixels"
    )


def plan(lesson: Lesson) -> Plan:
    lesson, _ = with_backbone(lesson)
    lessons.check_sizes(lesson)
    options = lesson.options

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        network: Any = lesson.network.bind(variables_of(params, buffers))
        judge, photos, paintings = constants.perceptual, batch.images, lessons.paintings(batch)
        contents, styles = network.features(photos), network.features(paintings)
        painted = network.transfer(contents, styles)
        aimed = judge.aimed_at(judge.encoder(paintings, judge.style_weights))
        terms, dials = lessons.pair_terms(lesson, aimed, painted, batch), batch.dials

        if options.illumination_weight:
            noisy = network.features(photos + jax.vmap(_noise)(batch.keys, photos))
            change = network.transfer(noisy, styles) - painted
            terms["illumination"] = dials["illumination_weight"] * jnp.square(change).mean()
        if options.roughness_weight:
            roughness = sum(abs(jnp.diff(painted, axis=n)).mean() for n in (1, 2))
            terms["roughness"] = dials["roughness_weight"] * roughness
        for name, images, x in (("photo", photos, contents), ("painting", paintings, styles)):
            restored = network.transfer(x, x)
            error = jnp.square(restored - images).mean()
            terms[f"identity {name}"] = dials["identity_weight"] * error
            if options.identity_feature_weight:
                own, wanted = (judge.encoder(y, options.style_layers) for y in (restored, images))
                errors = (feature_distance(own[n], wanted[n], options.relative) for n in own)
                terms[f"identity {name} features"] = dials["identity_feature_weight"] * sum(errors)
        return terms, buffers

    constants = lessons.pair_constants(lesson)
    return lesson.plan(Phase((GENERATOR,), loss), constants=constants, frozen=is_encoder)


def _noise(key: Array, image: Array) -> Array:
    first, second = jax.random.split(key)
    return jax.random.uniform(first, (), float, *_NOISE) * jax.random.normal(second, image.shape)


TRAINABLE = Trainable(
    MccDesign,
    {
        "paper": MccOptions.of(
            shared.PAPER,
            steps=160_000,
            decay="inverse",
            decay_steps=20_000,
            style_layers=GATYS_LAYERS,
            content_layers=("relu4_1", "relu5_1"),
            content_weight=3.0,
            standard_content=True,
            standard_floor=0.0,
            # The authors take 1e-4 of the sum over each GPU's four pictures.
            roughness_weight=1e-4 * 4 * 3 * 256 * 255,
        ),
        "compact": MccOptions.of(
            shared.PAIRED,
            shared.NARROW,
            level=3,
            reads_moments=True,
            judge="encoder",
            content_weight=0.7,
            palette_weight=40.0,
            tv_weight=15.0,
            illumination_weight=600.0,
            identity_weight=4.0,
            identity_feature_weight=0.0,
        ),
        "tiny": MccOptions.of(shared.TINY_BACKBONE, level=3),
    },
    plan,
)
