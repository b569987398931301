"""Trains a narrow VGG whose features, through a linear map, are those of the wide one.

The best such map spans the wide features' principal components. Each level also has to keep a
thumbnail of the picture, which VGG's deeper ones lose and a small decoder cannot make up.
"""

from typing import Any

import einops
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.methods.feedforward.lesson import Lesson
from nstjax.modules import Encoder, untuned
from nstjax.modules.autoencoder import encoder_of
from nstjax.ops import resample
from nstjax.train.optimizers import make_optimizer
from nstjax.train.plan import Batch, Groups, Phase, Plan, Stage, Terms, Tree
from nstjax.vgg_layout import Backbone, tap

STUDENT, _MAPS = "student", "maps"
_LEVELS = range(1, 6)
_THUMBNAIL_WEIGHT = 10.0


def plan(lesson: Lesson, shape: Backbone) -> Plan:
    taps, student = [tap(level) for level in _LEVELS], encoder_of(shape)

    def thumbnail(images: Array, level: int) -> Array:
        """Two by two pixels for each cell."""
        side, cell = images.shape[1] >> (level - 1), 2 ** (level - 1)
        images = images[:, : side * cell, : side * cell] - 0.5
        if level == 1:
            return images
        small = einops.reduce(images, "b (h i) (w j) c -> b h w c", "mean", h=2 * side, w=2 * side)
        return resample.space_to_depth(small, 2)

    def init(key: Array, teacher: Encoder) -> tuple[Groups, Tree]:
        with untuned():
            params = student.init(key, jnp.zeros((1, 32, 32, 3)), taps)["params"]
        maps = {
            tap(n): {
                "features": jnp.zeros((shape.channels(n), Backbone().channels(n))),
                "pixels": jnp.zeros((shape.channels(n), 3 if n == 1 else 12)),
            }
            for n in _LEVELS
        }
        return {STUDENT: params, _MAPS: maps}, {}

    def loss(params: Groups, buffers: Tree, teacher: Encoder, batch: Batch) -> tuple[Terms, Tree]:
        variables = {"params": params[STUDENT], "input": teacher.variables["input"]}
        own: Any = student.apply(variables, batch.images, taps)
        wanted, terms = teacher(batch.images, taps), {}
        for level, name in zip(_LEVELS, taps, strict=True):
            x, maps = own[name], params[_MAPS][name]
            x, y = (z - z.mean((0, 1, 2)) for z in (x, wanted[name]))
            y *= jax.lax.rsqrt(jnp.square(y).mean() + 1e-12)
            terms[f"features {name}"] = jnp.square(0.5 * x @ maps["features"] - y).mean()
            errors = 0.05 * own[name] @ maps["pixels"] - thumbnail(batch.images, level)
            terms[f"pixels {name}"] = _THUMBNAIL_WEIGHT * jnp.square(errors).mean()
        return terms, buffers

    groups = (STUDENT, _MAPS)
    return Plan(
        init,
        {group: make_optimizer(lesson.options) for group in groups},
        [Stage(0, max(lesson.options.size, 32), [Phase(groups, loss)])],
        lesson.encoder.frozen(taps),
        (STUDENT,),
        0.05,
    )
