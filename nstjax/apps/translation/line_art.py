"""Line-art colouring. Each picture is its own reference, and its extracted lines are the sketch."""

import jax
import jax.numpy as jnp
from jax import Array
from pydantic import Field

from nstjax.apps.translation import design as shared
from nstjax.apps.translation.course import translation
from nstjax.apps.translation.duel import Duel, l1, weighted
from nstjax.apps.translation.networks.critic import PatchCritic, least_squares
from nstjax.apps.translation.networks.line_art import HINT_SIZE, LineArtNet, hint_of, lines_of
from nstjax.losses import palette_distance
from nstjax.methods.feedforward.options import width_field
from nstjax.ops.color import luminance
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Terms, Tree

_PAPER = 0.96


class LineArtDesign(shared.TranslationDesign):
    width: int = width_field(32)
    blocks: int = Field(default=2, ge=1, le=32, description="residual blocks in the bottleneck")

    def network(self, styles: int) -> LineArtNet:
        return LineArtNet(self.width, self.blocks, self.view_size)

    @property
    def needs_style(self) -> bool:
        return False

    def shown(self, photos: Array) -> Array:
        return lines_of(photos)


class LineArtOptions(shared.AdversarialOptions, LineArtDesign):
    adversarial_weight: Weight = Field(default=0.01, description="of fooling the critic")
    pixel_weight: Weight = Field(default=1.0, description="of the result's error")
    entry_weight: Weight = Field(default=0.3, description="of the first guide's, against grey")
    exit_weight: Weight = Field(default=0.9, description="of the second guide's")
    palette_weight: Weight = Field(default=0.0, description="of taking on the reference's colours")

    def critic(self) -> PatchCritic:
        return PatchCritic(self.critic_width, outputs=HINT_SIZE)


def _recolored(batch: Batch) -> Batch:
    """With its channels in any order, a picture's colours can be known only from the hint."""

    def recolored(image: Array, number: Array) -> Array:
        return image[..., jax.random.permutation(jax.random.key(number), 3)]

    return batch._replace(images=jax.vmap(recolored)(batch.images, batch.numbers))


def _colored(duel: Duel, params: Groups, batch: Batch) -> tuple[Array, Array, Array]:
    darkness = jax.vmap(lambda key: jax.random.uniform(key, (1, 1, 1), minval=1.5, maxval=5))
    sketches = lines_of(batch.images, darkness(batch.keys))
    return duel.run(params, "with_guides", sketches, hint_of(batch.images))


def _error(made: Array, wanted: Array) -> Array:
    """Where paper is wanted, whiter than white is no error: results are clipped."""
    return l1(jnp.where(wanted > _PAPER, jnp.minimum(made, 1), made), wanted)


def _aim(batch: Batch) -> Array:
    """The critic answers a real picture with its hint, and a fake one with zeros."""
    return HINT_SIZE**0.5 * hint_of(batch.images)[:, None, None]


def generator_loss(duel: Duel, params: Groups, buffers: Tree, batch: Batch) -> tuple[Terms, Tree]:
    batch = _recolored(batch)
    colored, at_entry, at_exit = _colored(duel, params, batch)
    seen = colored.clip(0, 1)
    terms = {
        "pixel": [_error(colored, batch.images)],
        "entry": [_error(at_entry, luminance(batch.images))],
        "exit": [_error(at_exit, batch.images)],
        "adversarial": [least_squares(duel.scores(params, 0, seen), _aim(batch))],
    }
    if duel.options.palette_weight:
        terms["palette"] = [palette_distance(seen, batch.images)]
    return weighted(batch, **terms), buffers


def critic_loss(duel: Duel, params: Groups, buffers: Tree, batch: Batch) -> tuple[Terms, Tree]:
    batch = _recolored(batch)
    fake = least_squares(duel.scores(params, 0, _colored(duel, params, batch)[0].clip(0, 1)), 0)
    return {
        "critic": fake + least_squares(duel.scores(params, 0, batch.images), _aim(batch))
    }, buffers


TRAINABLE = translation(
    LineArtDesign,
    {
        "paper": LineArtOptions(
            steps=200_000,
            batch=16,
            learning_rate=2e-4,
            momentum=0.5,
            log_every=100,
            save_every=10_000,
        ),
        "compact": LineArtOptions.of(
            shared.COMPACT,
            batch=4,
            size=96,
            smallest_crop=0.7,
            momentum=0.9,
            learning_rate=4e-3,
            width=8,
            critic_width=8,
            palette_weight=0.5,
        ),
        "tiny": LineArtOptions.of(shared.TINY),
    },
    lambda duel: duel.plan(generator_loss, critic_loss, critics=1),
)
