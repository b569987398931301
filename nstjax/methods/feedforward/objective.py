"""The perceptual loss of a batch, in which each image has one of several styles."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from nstjax.losses import STYLE_LOSSES, tone_distance, total_variation
from nstjax.methods.feedforward.options import PerceptualOptions
from nstjax.modules import Encoder
from nstjax.ops import resample
from nstjax.picture import Canvas
from nstjax.train.plan import Terms
from nstjax.vgg_layout import vgg_layers


@struct.dataclass
class Perceptual:
    """Each layer's targets and weights have a leading axis of styles. Absent terms cost nothing."""

    encoder: Encoder
    targets: dict[str, Any]
    style_weights: dict[str, Array]
    content_weights: dict[str, float]
    tone_weight: float | None
    tv_weight: float | None
    style_loss: str = struct.field(pytree_node=False)
    relative: bool = struct.field(pytree_node=False)

    def terms(
        self, painted: Array, contents: Array, chosen: Array, also: Sequence[str] = ()
    ) -> tuple[Terms, dict[str, Array]]:
        """The terms, and the features of `painted`, which may hold n in a row for each content."""
        copies = len(painted) // len(contents)
        features = self.encoder(painted, (*self.targets, *self.content_weights, *also))
        wanted = self.encoder(contents, tuple(self.content_weights))
        wanted, contents, chosen = jax.tree.map(
            lambda x: jnp.repeat(x, copies, 0), (wanted, contents, chosen)
        )
        terms = {}
        for layer, weight in self.content_weights.items():
            errors = jnp.square(features[layer] - wanted[layer]).mean((1, 2, 3))
            unit = jnp.square(wanted[layer]).mean((1, 2, 3)) + 1e-12 if self.relative else 1
            terms[f"content {layer}"] = weight * (errors / unit).mean()
        loss = STYLE_LOSSES[self.style_loss]
        distances = jax.vmap(lambda x, target: loss.distance(loss.summary(x, None), target))
        goals = jax.tree.map(lambda x: x[chosen], (self.targets, self.style_weights))
        for layer, targets in goals[0].items():
            terms[f"style {layer}"] = (goals[1][layer] * distances(features[layer], targets)).mean()
        if self.tone_weight is not None:
            terms["tone"] = self.tone_weight * tone_distance(painted, contents)
        if self.tv_weight is not None:
            terms["total variation"] = self.tv_weight * total_variation(painted)
        return terms, features


def build_perceptual(
    encoder: Encoder, styles: Sequence[Canvas], options: PerceptualOptions, has_content: bool
) -> Perceptual:
    layers = options.style_layers if styles and options.style_loss_weight else ()
    quick = encoder.configured(tuned=False)
    goals = [_goals(quick, *style, layers, options.style_loss) for style in styles if layers]
    targets, units = jax.tree.map(lambda *x: jnp.stack(x), *goals) if goals else ({}, {})
    contents = options.content_layers if has_content and options.content_weight else ()

    def weights(layer: str, units: Array) -> Array:
        decay = options.layer_decay ** (vgg_layers(19)[layer].block - 1)
        return decay * options.style_loss_weight / (units if options.relative else units**0)

    return Perceptual(
        encoder,
        targets,
        {layer: weights(layer, unit) for layer, unit in units.items()},
        dict.fromkeys(contents, options.content_weight),
        options.tone_weight if has_content and options.tone_weight else None,
        options.tv_weight or None,
        options.style_loss,
        options.relative,
    )


@functools.partial(jax.jit, static_argnames=("layers", "style_loss"))
def _goals(
    encoder: Encoder, rgb: Array, alpha: Array | None, layers: tuple[str, ...], style_loss: str
) -> tuple[dict[str, Any], dict[str, Array]]:
    loss = STYLE_LOSSES[style_loss]
    targets = {
        layer: loss.target(x, None if alpha is None else resample.cell_weights(alpha, x))
        for layer, (x,) in encoder(rgb[None], layers).items()
    }
    return targets, {layer: loss.unit(target) + 1e-20 for layer, target in targets.items()}
