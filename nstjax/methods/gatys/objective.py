"""The loss that `gatys` minimises, as a pytree of targets and weights."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from nstjax.losses import STYLE_LOSSES, StyleLoss, total_variation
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

    def terms(self, image: Array) -> dict[str, Array]:
        features = _encode(self.encoder, image, (*self.content, *self.styles[0]))
        terms = {"total variation": self.tv_weight * total_variation(image)}
        for layer, (target, weight) in self.content.items():
            terms[f"content {layer}"] = weight * jnp.square(features[layer] - target).mean()
        for layer in self.styles[0]:
            terms[f"style {layer}"] = self._style_term(layer, features[layer])
        return terms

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
                cells = _cells(region, features)
                total += (
                    weight * cells.mean() * loss.distance(loss.summary(features, cells), target)
                )
        return total


def build_objective(
    encoder: Encoder, content: Array, brushes: Sequence[Brush], options: GatysOptions
) -> GatysObjective:
    layers = tuple(sorted(set(options.layers)))
    # Squared, since the loss is: the pull on the features then grows about as the strength does.
    style_weight = options.style_loss_weight * options.strength**2

    def goals(image: ArrayLike, alpha: ArrayLike | None, loss: str | None, weights: dict) -> dict:
        features = _encode(encoder.configured(tuned=False), image, layers)
        return _goals({k: features[k] for k in weights}, alpha, weights, loss, options.relative)

    def style_weights(share: float) -> dict[str, float]:
        decay = {k: options.layer_decay ** (_LAYERS[k].block - 1) for k in options.style_layers}
        return {k: style_weight * share * factor for k, factor in decay.items()}

    return GatysObjective(
        encoder,
        goals(content, None, None, dict.fromkeys(options.content_layers, options.content_weight)),
        [goals(*b.style, options.style_loss, style_weights(b.share)) for b in brushes],
        [brush.region for brush in brushes],
        options.tv_weight,
        options.style_loss,
    )


@functools.partial(jax.jit, static_argnames="layers")
def _encode(encoder: Encoder, image: Array, layers: tuple[str, ...]) -> dict[str, Array]:
    return {layer: maps[0] for layer, maps in encoder(image[None], layers).items()}


@functools.partial(jax.jit, static_argnames=("style_loss", "relative"))
def _goals(
    features: dict[str, Array],
    alpha: Array | None,
    weights: dict[str, float],
    style_loss: str | None,
    relative: bool,
) -> dict[str, Goal]:
    """Without a style loss, the features themselves are the targets."""
    goals = {}
    for layer, target in features.items():
        unit = jnp.square(target).mean()
        if style_loss:
            loss = _loss_at(style_loss, layer)
            target = loss.target(target, None if alpha is None else _cells(alpha, target))
            unit = loss.unit(target)
        goals[layer] = Goal(target, weights[layer] / (unit + 1e-20 if relative else 1))
    return goals


def _loss_at(name: str, layer: str) -> StyleLoss:
    """The first two blocks have too many patches to match, and too little in each."""
    return STYLE_LOSSES["wasserstein" if name == "patch" and _LAYERS[layer].block < 3 else name]


def _cells(weights: Array, features: Array) -> Array:
    return resample.resize(weights[..., None], features.shape[:2], "linear")[..., 0]
