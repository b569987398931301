"""AdaIN (Huang and Belongie, 2017): a decoder learns to paint features with new statistics."""

from typing import Any

from nstjax.errors import InputError
from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.anystyle.backbone import is_encoder, with_backbone
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson, variables_of
from nstjax.methods.trainable import Trainable
from nstjax.modules import adain
from nstjax.modules.generator import Generator
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree

_TAP = "relu4_1"


class AdainDesign(shared.BackboneDesign):
    def network(self, styles: int) -> Generator:
        return adain.AdainNet(self.shape)


class AdainOptions(shared.BackboneOptions, AdainDesign):
    pass


def plan(lesson: Lesson) -> Plan:
    """As published, the own encoder judges, and the transformed features are the content target."""
    if lesson.options.judge == "encoder":
        return lessons.judged_pair_plan(lesson)
    lesson, _ = with_backbone(lesson)
    lessons.check_sizes(lesson)
    if lesson.options.content_layers != (_TAP,):
        raise InputError(f"--content-layers: is {_TAP} alone, unless with --judge encoder")

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        perceptual, encoder = constants.perceptual, constants.perceptual.encoder
        styles = encoder(lessons.paintings(batch), (*perceptual.style_weights, _TAP))
        wanted = {
            _TAP: adain.transformed(
                encoder(batch.images, [_TAP])[_TAP], adain.code_of(styles[_TAP])
            )
        }
        variables = variables_of(params, buffers)
        painted: Any = lesson.network.apply(variables, wanted, 4, method="reconstruct")
        return lessons.pair_terms(
            lesson, perceptual.aimed_at(styles), painted, batch, wanted
        ), buffers

    constants = lessons.pair_constants(lesson)
    return lesson.plan(Phase((GENERATOR,), loss), constants=constants, frozen=is_encoder)


TRAINABLE = Trainable(
    AdainDesign,
    {
        "paper": AdainOptions.of(shared.PAPER, steps=160_000, decay="inverse", decay_steps=20_000),
        "compact": AdainOptions.of(
            shared.PAIRED, shared.NARROW, content_layers=(_TAP,), content_weight=1.5, tv_weight=10.0
        ),
        "tiny": AdainOptions.of(shared.TINY_BACKBONE, judge="backbone", content_layers=(_TAP,)),
    },
    plan,
)
