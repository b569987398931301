"""The loss that `gatys` minimises, as a pytree of targets and weights."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from nstjax.losses import STYLE_LOSSES, StyleLoss, total_variation
from nstjax.losses.matting import matting_basis, matting_loss
from nstjax.methods.controls import Brush
from nstjax.methods.gatys.options import GatysOptions
from nstjax.modules import Encoder
from nstjax.ops import resample
from nstjax.vgg_layout import vgg_layers

_LAYERS = vgg_layers(19)


class Goal(NamedTuple):
    target: Any
    weight: Array | float


@struct.dataclass
class GatysObjective:
    encoder: Encoder
    content: dict[str, Goal]
    styles: list[dict[str, Goal]]
    regions: list[Any]
    tv_weight: float
    style_loss: str = struct.field(pytree_node=False)
    temporal: Goal | None = None
    matting: Goal | None = None

    def terms(self, image: Array) -> dict[str, Array]:
        features = encode_one(self.encoder, image, (*self.content, *self.styles[0]))
        terms = {"total variation": self.tv_weight * total_variation(image)}
        for layer, (target, weight) in self.content.items():
            terms[f"content {layer}"] = weight * jnp.square(features[layer] - target).mean()
        for layer in self.styles[0]:
            terms[f"style {layer}"] = self._style_term(layer, features[layer])
        if self.temporal is not None:
            target, weights = self.temporal
            terms["temporal"] = (weights * jnp.square(image - target)).mean()
        if self.matting is not None:
            terms["matting"] = self.matting.weight * matting_loss(image, self.matting.target)
        return terms

    def for_frame(self, content: Array, temporal: Goal) -> "GatysObjective":
        """For a later frame of the same shot. The temporal weight is one for each pixel."""
        features = encode_one(self.encoder, content, tuple(self.content))
        goals = {name: Goal(features[name], goal.weight) for name, goal in self.content.items()}
        matting = self.matting and self.matting._replace(target=matting_basis(content))
        return dataclasses.replace(self, content=goals, temporal=temporal, matting=matting)

    def _style_term(self, layer: str, features: Array) -> Array:
        loss = _loss_at(self.style_loss, layer)
        everywhere = loss.summary(features, None)
        total = jnp.float32(0)
        for goals, region in zip(self.styles, self.regions, strict=True):
            target, weight = goals[layer]
            if region is None:
                total += weight * loss.distance(everywhere, target)
            else:
                # Weighted by area, a region that vanishes in a deep layer fades out of it.
                cells = resample.cell_weights(region, features)
                total += (
                    weight * cells.mean() * loss.distance(loss.summary(features, cells), target)
                )
        return total


def build_objective(
    encoder: Encoder, content: Array, brushes: Sequence[Brush], options: GatysOptions
) -> GatysObjective:
    quick = encoder.configured(tuned=False)
    features, powers = _content_features(quick, content, options.layers, options.content_layers)

    def style_goals(brush: Brush) -> dict[str, Goal]:
        # Squared, as the loss is: the pull on the features then grows about as the strength does.
        weight = options.style_loss_weight * options.strength**2 * brush.share
        decay = options.layer_decay
        weights = {k: weight * decay ** (_LAYERS[k].block - 1) for k in options.style_layers}
        return _style_goals(
            quick, *brush.style, powers, weights, options.style_loss, options.relative
        )

    def content_goal(layer: str) -> Goal:
        power = float(powers[layer]) if options.relative else 1.0
        return Goal(features[layer], options.content_weight / power)

    return GatysObjective(
        encoder,
        {layer: content_goal(layer) for layer in options.content_layers},
        [style_goals(brush) for brush in brushes],
        [brush.region for brush in brushes],
        options.tv_weight * min(1.0, options.strength**2),  # Or a light touch would only blur.
        options.style_loss,
        matting=Goal(matting_basis(content), weight)
        if (weight := options.matting_weight)
        else None,
    )


@functools.partial(jax.jit, static_argnames="layers")
def encode_one(encoder: Encoder, image: Array, layers: tuple[str, ...]) -> dict[str, Array]:
    return {layer: maps[0] for layer, maps in encoder(image[None], layers).items()}


@functools.partial(jax.jit, static_argnames=("layers", "kept"))
def _content_features(
    encoder: Encoder, image: Array, layers: tuple[str, ...], kept: tuple[str, ...]
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The maps that are kept, and the power of each. The others never leave the program."""
    features = encode_one(encoder, image, layers)
    return {layer: features[layer] for layer in kept}, jax.tree.map(_power, features)


@functools.partial(jax.jit, static_argnames=("style_loss", "relative"))
def _style_goals(
    encoder: Encoder,
    image: Array,
    alpha: Array | None,
    content_powers: dict[str, Array],
    weights: dict[str, float],
    style_loss: str,
    relative: bool,
) -> dict[str, Goal]:
    goals, style = {}, encode_one(encoder, image, tuple(weights))
    for layer, weight in weights.items():
        loss = _loss_at(style_loss, layer)
        target = loss.target(
            style[layer], None if alpha is None else resample.cell_weights(alpha, style[layer])
        )
        # Measured by its own small scale alone, a quiet style would wipe out a busy content.
        quietness = jnp.clip(content_powers[layer] / _power(style[layer]), 1, 5) ** 2
        unit = loss.unit(target) * quietness + 1e-20
        goals[layer] = Goal(target, weight / (unit if relative else 1))
    return goals


def _power(features: Array) -> Array:
    return jnp.square(features).mean() + 1e-12


def _loss_at(name: str, layer: str) -> StyleLoss:
    """The first two blocks have too many patches to match, and too little in each."""
    return STYLE_LOSSES["wasserstein" if name == "patch" and _LAYERS[layer].block < 3 else name]
