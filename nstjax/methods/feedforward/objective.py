"""The perceptual loss of a batch, in which each image has one of several styles."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from nstjax.losses import STYLE_LOSSES, detail_of, tone_distance, total_variation
from nstjax.methods.feedforward.options import PerceptualOptions
from nstjax.modules import Encoder
from nstjax.ops import norm, resample
from nstjax.picture import Canvas
from nstjax.train.plan import Terms
from nstjax.vgg_layout import vgg_layers


@struct.dataclass
class Perceptual:
    """Each layer's targets and units have a leading axis of styles. Absent terms cost nothing.

    With `softening`, an image whose style loss is far above that counts for less.
    """

    encoder: Encoder
    targets: dict[str, Any]
    units: dict[str, Array]
    style_weights: dict[str, float]
    content_weights: dict[str, float]
    tone_weight: float | None
    tv_weight: float | None
    style_loss: str = struct.field(pytree_node=False)
    relative: bool = struct.field(pytree_node=False)
    softening: float | None = None
    plain_weight: float | None = None
    standard_floor: float = 0.5
    standard_content: bool = struct.field(pytree_node=False, default=False)

    def aimed_at(self, features: dict[str, Array]) -> "Perceptual":
        """With a style for each image in a batch of features."""
        own = {layer: features[layer] for layer in self.style_weights}
        targets, units = jax.vmap(lambda one: _goals(one, None, self.style_loss))(own)
        return dataclasses.replace(self, targets=targets, units=units)

    def terms(
        self,
        painted: Array,
        contents: Array,
        chosen: Array | None,
        also: Sequence[str] = (),
        wanted: dict[str, Array] | None = None,
    ) -> tuple[Terms, dict[str, Array]]:
        """The terms, and the features of `painted`, which may hold n in a row for each content.

        Without `chosen`, each image has the style in its own place, and so on its own device.
        `wanted` takes the place of the contents' features.
        """
        copies = len(painted) // len(contents)
        features = self.encoder(painted, (*self.targets, *self.content_weights, *also))
        wanted = wanted or self.encoder(contents, tuple(self.content_weights))
        wanted, contents, chosen = jax.tree.map(
            lambda x: jnp.repeat(x, copies, 0), (wanted, contents, chosen)
        )
        terms = {}
        for layer, weight in self.content_weights.items():
            own, goal = features[layer], wanted[layer]
            if self.standard_content:
                own, goal = (_standardized(x, self.standard_floor) for x in (own, goal))
            places: Any = 1
            if self.plain_weight is not None:
                detail = detail_of(contents, goal.shape[1:3])
                places = detail + self.plain_weight * (1 - detail)
            terms[f"content {layer}"] = weight * feature_distance(own, goal, self.relative, places)
        loss = STYLE_LOSSES[self.style_loss]
        distances = jax.vmap(lambda x, target: loss.distance(loss.summary(x, None), target))
        targets, units = self.targets, self.units
        if chosen is not None:
            targets, units = jax.tree.map(lambda x: x[chosen], (targets, units))
        styles = {
            layer: distances(features[layer], target)
            * (self.style_weights[layer] / (units[layer] if self.relative else 1))
            for layer, target in targets.items()
        }
        shares = 1 if self.softening is None else 1 / (1 + sum(styles.values()) / self.softening)
        for layer, losses in styles.items():
            terms[f"style {layer}"] = (jax.lax.stop_gradient(shares) * losses).mean()
        if self.tone_weight is not None:
            terms["tone"] = self.tone_weight * tone_distance(painted, contents)
        if self.tv_weight is not None:
            terms["total variation"] = self.tv_weight * total_variation(painted)
        return terms, features


def feature_distance(own: Array, goal: Array, relative: bool, weights: Any = 1) -> Array:
    errors = (weights * jnp.square(own - goal)).mean((1, 2, 3))
    return (errors / (jnp.square(goal).mean((1, 2, 3)) + 1e-12 if relative else 1)).mean()


def build_perceptual(
    encoder: Encoder, styles: Sequence[Canvas], options: PerceptualOptions, has_content: bool
) -> Perceptual:
    layers = options.style_layers if options.style_loss_weight else ()
    quick = encoder.configured(tuned=False)
    goals = [
        _goals_of_picture(quick, *style, layers, options.style_loss) for style in styles if layers
    ]
    targets, units = jax.tree.map(lambda *x: jnp.stack(x), *goals) if goals else ({}, {})
    contents = options.content_layers if has_content and options.content_weight else ()
    depths = {layer: vgg_layers(19)[layer].block - 1 for layer in layers}
    return Perceptual(
        encoder,
        targets,
        units,
        {layer: options.style_loss_weight * options.layer_decay**n for layer, n in depths.items()},
        dict.fromkeys(contents, options.content_weight),
        options.tone_weight if has_content and options.tone_weight else None,
        options.tv_weight or None,
        options.style_loss,
        options.relative,
    )


@functools.partial(jax.jit, static_argnames=("layers", "style_loss"))
def _goals_of_picture(
    encoder: Encoder, rgb: Array, alpha: Array | None, layers: tuple[str, ...], style_loss: str
) -> tuple[dict[str, Any], dict[str, Array]]:
    return _goals({name: x[0] for name, x in encoder(rgb[None], layers).items()}, alpha, style_loss)


def _standardized(x: Array, floor: float) -> Array:
    """Each channel without its mean and, unless it is faint, its spread: those are the style's."""
    mean, variance = (part[:, None, None] for part in norm.mean_variance(x))
    return (x - mean) * jax.lax.rsqrt(variance + floor * variance.mean(-1, keepdims=True) + 1e-6)


def _goals(
    features: dict[str, Array], alpha: Array | None, style_loss: str
) -> tuple[dict[str, Any], dict[str, Array]]:
    loss = STYLE_LOSSES[style_loss]
    targets = {
        layer: loss.target(x, None if alpha is None else resample.cell_weights(alpha, x))
        for layer, x in features.items()
    }
    return targets, {layer: loss.unit(target) + 1e-20 for layer, target in targets.items()}
