"""MUNIT: a picture is a content, which the two domains share, and a style, which is each one's."""

import collections

import jax
from jax import Array
from pydantic import Field

from nstjax.apps.translation import design as shared
from nstjax.apps.translation.course import translation
from nstjax.apps.translation.duel import Duel, domains, l1, pixel_l1, weighted
from nstjax.apps.translation.networks.critic import PatchCritic, least_squares
from nstjax.apps.translation.networks.munit import MunitNet
from nstjax.losses import tone_distance
from nstjax.methods.feedforward.options import width_field
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Terms, Tree

_WEIGHT_DECAY = 1e-4


class MunitDesign(shared.TranslationDesign):
    width: int = width_field(64)
    blocks: int = Field(default=4, ge=1, le=32, description="residual blocks in each half")
    code_size: int = width_field(8, "numbers in a style")
    reverse: bool = shared.REVERSE

    def network(self, styles: int) -> MunitNet:
        return MunitNet(self.width, self.blocks, self.code_size, self.view_size, self.reverse)


class MunitOptions(shared.AdversarialOptions, MunitDesign):
    critic_scales: int = Field(default=3, ge=1, le=4, description="sizes that the critics judge")
    restoring_weight: Weight = Field(default=10.0, description="of decoding a picture's own codes")
    content_weight: Weight = Field(default=1.0, description="of finding the content again")
    code_weight: Weight = Field(default=1.0, description="of finding the drawn style again")
    cycle_weight: Weight = Field(default=10.0, description="of translating back")
    tone_weight: Weight = shared.TONE

    def critic(self) -> PatchCritic:
        depth = min(4, self.size.bit_length() - self.critic_scales)
        return PatchCritic(self.critic_width, (2,) * depth, self.critic_scales)


def _translated(duel: Duel, params: Groups, batch: Batch, content: Array, to: int) -> tuple:
    style = duel.run(params, "drawn", jax.vmap(jax.random.fold_in, (0, None))(batch.keys, to))
    return duel.run(params, "joined", content, style, to), style


def generator_loss(duel: Duel, params: Groups, buffers: Tree, batch: Batch) -> tuple[Terms, Tree]:
    terms = collections.defaultdict(list)
    for own, images in enumerate(domains(batch)):
        content, style = duel.run(params, "split", images, own)
        fake, drawn = _translated(duel, params, batch, content, 1 - own)
        content_again, drawn_again = duel.run(params, "split", fake, 1 - own)
        for name, source in (("restoring", content), ("cycle", content_again)):
            terms[name].append(pixel_l1(duel.run(params, "joined", source, style, own), images))
        terms["content"].append(l1(content_again, content))
        terms["tone"].append(tone_distance(fake, images))
        terms["code"].append(l1(drawn_again, drawn))
        terms["adversarial"].append(least_squares(duel.scores(params, 1 - own, fake), 1))
    return weighted(batch, **terms), buffers


def critic_loss(duel: Duel, params: Groups, buffers: Tree, batch: Batch) -> tuple[Terms, Tree]:
    images, terms = domains(batch), {}
    for own, other in ((0, 1), (1, 0)):
        content, _ = duel.run(params, "split", images[other], other)
        fake, _ = _translated(duel, params, batch, content, own)
        terms[f"critic {own}"] = least_squares(duel.scores(params, own, images[own]), 1)
        terms[f"critic {own}"] += least_squares(duel.scores(params, own, fake), 0)
    return terms, buffers


TRAINABLE = translation(
    MunitDesign,
    {
        "paper": MunitOptions(
            steps=1_000_000,
            batch=1,
            learning_rate=1e-4,
            momentum=0.5,
            decay="stairs",
            decay_steps=32_000,
            log_every=100,
            save_every=10_000,
        ),
        "compact": MunitOptions.of(
            shared.COMPACT,
            smallest_crop=0.5,
            width=12,
            blocks=2,
            critic_width=12,
            critic_scales=2,
            tone_weight=1.5,
        ),
        "tiny": MunitOptions.of(shared.TINY, critic_scales=1),
    },
    lambda duel: duel.plan(generator_loss, critic_loss, weight_decay=_WEIGHT_DECAY),
)
