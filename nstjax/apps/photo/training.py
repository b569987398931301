"""How `photo` learns: from pairs of unlike photos, and by undoing a random grade of one."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import Field

from nstjax.apps.photo.grid import apply_grid, centres
from nstjax.apps.photo.model import PhotoModel
from nstjax.apps.photo.network import PhotoNet
from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson, variables_of
from nstjax.methods.feedforward.options import width_field
from nstjax.methods.trainable import Trainable
from nstjax.ops.color import luminance
from nstjax.options import Weight
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree

_GRADE = np.array([0.2, 0.2, 0.2, 0.08])[:, None]  # Deviations of a grade's slopes and offsets.


class PhotoDesign(shared.AnyStyleDesign):
    width: int = width_field(32, "channels that describe a part of a picture")

    def network(self, styles: int) -> PhotoNet:
        return PhotoNet(self.width)

    def model_type(self) -> type[PhotoModel]:
        return PhotoModel


class PhotoOptions(shared.PairOptions, PhotoDesign):
    restoring_weight: Weight = Field(default=20.0, description="of undoing a random grade")
    detail_weight: Weight = Field(default=1.0, description="of keeping edges, and adding none")


def photo_plan(lesson: Lesson) -> Plan:
    lessons.check_sizes(lesson)

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        def painted(images: Array, styles: Array) -> Array:
            code = lesson.network.apply(variables_of(params, buffers), styles, method="encode")
            return lesson.paint(params, buffers, batch._replace(images=images), code)[0]

        styles, judge, dials = lessons.paintings(batch), constants.perceptual, batch.dials
        result = painted(batch.images, styles)
        judge = judge.aimed_at(judge.encoder(styles, judge.style_weights))
        terms = lessons.pair_terms(lesson, judge, result, batch)
        terms["detail"] = dials["detail_weight"] * _detail_distance(result, batch.images)
        # The two sides of a photo hold like things in other places.
        side = batch.images.shape[2] * 5 // 8
        left, right = batch.images[:, :, :side], batch.images[:, :, -side:]
        restored = painted(jax.vmap(_regraded)(left, batch.keys), right)
        terms["restoring"] = dials["restoring_weight"] * jnp.abs(restored - left).mean()
        return terms, buffers

    return lesson.plan(Phase((GENERATOR,), loss), constants=lessons.pair_constants(lesson))


def _regraded(rgb: Array, key: Array) -> Array:
    grid = jnp.eye(4, 3) + _GRADE * jax.random.normal(key, (2, 2, 3, 4, 3))
    return apply_grid(grid, rgb, *map(centres, rgb.shape[:2])).clip(0, 1)


def _detail_distance(images: Array, originals: Array) -> Array:
    """Between slopes, in units of each picture's contrast. Faint ones, as of halos, count most."""

    def slopes(x: Array) -> Array:
        unit = jnp.sqrt(luminance(x).var((1, 2), keepdims=True) + 2e-3)
        return jnp.stack([x[:, 1:, 1:] - x[:, :-1, 1:], x[:, 1:, 1:] - x[:, 1:, :-1]]) / unit

    own, wanted = slopes(images), slopes(originals)
    return (jnp.square(own - wanted) / (jnp.square(wanted).mean((0, -1))[..., None] + 5e-3)).mean()


_COMPACT = shared.COMPACT | {
    "steps": 1500,
    "size": 128,
    "style_size": 128,
    "smallest_crop": 0.8,
    "style_crop": 1.0,
    "view_size": 256,
    "optimizer": "adam",
    "learning_rate": 2e-3,
    "style_loss": "mean-variance",
    "style_layers": ("relu1_1", "relu2_1", "relu3_1"),
    "style_loss_weight": 0.5,
    "layer_decay": 0.7,
    "standard_content": True,
    "content_weight": 1.0,
    "palette_weight": 20.0,
    "tone_weight": 0.2,
    "tv_weight": 0,
}

TRAINABLE = Trainable(
    PhotoDesign,
    {
        # There is no paper. This is the same recipe at the scale of an accelerator.
        "paper": PhotoOptions.of(
            _COMPACT, steps=40_000, batch=16, size=256, style_size=256, width=64
        ),
        "compact": PhotoOptions.of(_COMPACT),
        "tiny": PhotoOptions.of(shared.TINY, width=2, batch=2),
    },
    photo_plan,
)
