"""AugGAN: CycleGAN whose encoders must also segment, so that things survive the translation."""

import collections
from pathlib import Path

import jax
import jax.numpy as jnp
import optax
from jax import Array
from pydantic import Field, model_validator

from nstjax.apps.translation import design as shared
from nstjax.apps.translation.course import translation
from nstjax.apps.translation.duel import Duel, domains, pixel_l1, weighted
from nstjax.apps.translation.networks.auggan import AugGanNet
from nstjax.apps.translation.networks.critic import PatchCritic, least_squares
from nstjax.losses import tone_distance
from nstjax.methods.feedforward.lesson import GENERATOR
from nstjax.methods.feedforward.options import width_field
from nstjax.modules.layers import Upsampling
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Plan, Terms, Tree


class AugGanDesign(shared.TranslationDesign):
    width: int = width_field(64)
    blocks: int = Field(default=9, ge=1, le=32, description="residual blocks")
    classes: int = Field(default=0, ge=0, le=255, description="of --labels; others are ignored")
    upsampling: Upsampling = Field(default="transposed", description="of the decoders")
    reverse: bool = shared.REVERSE

    def network(self, styles: int) -> AugGanNet:
        return AugGanNet(self.width, self.blocks, self.classes, self.upsampling, self.reverse)


class AugGanOptions(shared.AdversarialOptions, AugGanDesign):
    labels: Path | None = Field(default=None, description="a folder of class maps, for either side")
    history: int = Field(
        default=50, ge=1, le=1000, description="old results that critics see again"
    )
    cycle_weight: Weight = Field(default=10.0, description="of translating back")
    identity_weight: Weight = Field(
        default=0.0, description="of leaving a picture of the goal alone"
    )
    tone_weight: Weight = shared.TONE
    segmenting_weight: Weight = Field(default=1.0, description="of the labels' cross-entropy")
    tying_weight: Weight = Field(default=0.2, description="of the two decoders' likeness")

    def critic(self) -> PatchCritic:
        return PatchCritic(self.critic_width, (2, 2, 2, 1), norm=True)

    @model_validator(mode="after")
    def _labels_have_classes(self) -> "AugGanOptions":
        if self.labels and self.classes < 2:
            raise ValueError("--classes: say how many --labels has, from 2 up")
        return self


def generator_loss(duel: Duel, params: Groups, buffers: Tree, batch: Batch) -> tuple[Terms, Tree]:
    terms = collections.defaultdict(list)
    for own, labelled in enumerate(domains(batch)):
        images = labelled[..., :3]
        fake, logits = duel.run(params, "out_of", images, own)
        terms["adversarial"].append(least_squares(duel.scores(params, 1 - own, fake), 1))
        terms["cycle"].append(pixel_l1(duel.run(params, "out_of", fake, 1 - own)[0], images))
        terms["tone"].append(tone_distance(fake, images))
        if duel.options.identity_weight:
            terms["identity"].append(
                pixel_l1(duel.run(params, "out_of", images, 1 - own)[0], images)
            )
        if labelled.shape[-1] > 3:
            terms["segmenting"].append(cross_entropy(logits, labelled[..., 3]))
            terms["tying"].append(_unlikeness(params[GENERATOR][f"translators_{own}"]))
    return weighted(batch, **terms), buffers


def cross_entropy(logits: Array, channel: Array) -> Array:
    """The channel holds each pixel's class over 255. A class past the logits' counts as nothing."""
    wanted = jax.nn.one_hot(jnp.rint(255 * channel).astype(int), logits.shape[-1])
    return optax.softmax_cross_entropy(logits, wanted).mean()


def _unlikeness(translator: Tree) -> Array:
    kernels = (
        jnp.concatenate([layer["conv"]["kernel"].ravel() for layer in translator[name].values()])
        for name in ("picture", "parts")
    )
    return optax.cosine_distance(*kernels)


def critic_loss(duel: Duel, params: Groups, buffers: Tree, batch: Batch) -> tuple[Terms, Tree]:
    images, terms, kept = [x[..., :3] for x in domains(batch)], {}, {}
    for own, other in ((0, 1), (1, 0)):
        fake, _ = duel.run(params, "out_of", images[other], other)
        fake, kept[str(own)] = with_history(fake, buffers[str(own)], batch)
        real = least_squares(duel.scores(params, own, images[own]), 1)
        terms[f"critic {own}"] = (real + least_squares(duel.scores(params, own, fake), 0)) / 2
    return terms, kept


def with_history(fakes: Array, history: Array, batch: Batch) -> tuple[Array, Array]:
    """Half of the fakes give way to earlier ones. The history is a ring, in the examples' order."""
    count = len(history)
    picks = jax.vmap(lambda key: jax.random.randint(key, (), 0, 2 * count))(batch.keys)
    is_old = picks < jnp.minimum(batch.numbers.min(), count)
    shown = jnp.where(is_old[:, None, None, None], history[picks % count], fakes)
    return shown, history.at[batch.numbers[-count:] % count].set(fakes[-count:])


def _plan(duel: Duel) -> Plan:
    shape = duel.options.history, duel.options.size, duel.options.size, 3
    return duel.plan(
        generator_loss, critic_loss, buffers=lambda: {n: jnp.zeros(shape) for n in "01"}
    )


TRAINABLE = translation(
    AugGanDesign,
    {
        "paper": AugGanOptions(
            steps=200_000,
            batch=1,
            learning_rate=2e-4,
            momentum=0.5,
            decay="stairs",
            decay_steps=25_000,
            log_every=100,
            save_every=10_000,
        ),
        "compact": AugGanOptions.of(
            shared.COMPACT,
            smallest_crop=0.5,
            width=12,
            blocks=3,
            upsampling="nearest",
            critic_width=16,
            tone_weight=0.7,
        ),
        "tiny": AugGanOptions.of(shared.TINY, history=4),
    },
    _plan,
)
