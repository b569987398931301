"""Update rules. No schedule depends on the last step, so a longer run continues a shorter one."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from nstjax.train.options import TrainOptions
from nstjax.train.plan import Dials, Tree

_LOWEST_STAIR = 0.01


def make_optimizer(
    options: TrainOptions, second_beta: float = 0.999, share: float = 1.0
) -> optax.GradientTransformation:
    """Where lazy phases add updates, `share` is the other phases' part of all updates.

    If the plan has a dial for the learning rate, that takes the option's place.
    """

    def update(gradients: Tree, state: Tree, params: Tree, dials: Dials, **_: Any) -> Any:
        highest = dials.get("learning_rate", options.learning_rate) * share
        return _rule(options, highest, second_beta, share).update(gradients, state, params)

    return optax.GradientTransformationExtraArgs(_rule(options, 0, second_beta, share).init, update)


def _rule(
    options: TrainOptions, highest: Any, second_beta: float, share: float
) -> optax.GradientTransformation:
    def rate(step: Array) -> Array:
        time = step / options.decay_steps
        decay = {
            "none": jnp.ones(()),
            "stairs": jnp.maximum(0.8 ** jnp.floor(time), _LOWEST_STAIR),
            "inverse": 1 / (1 + time),
            "root": (1 + time) ** -0.5,
        }[options.decay]
        return highest * decay * jnp.minimum((step + 1) / (options.warmup + 1), 1)

    if options.optimizer == "adam":
        return optax.adam(rate, options.momentum**share, second_beta**share)
    return optax.contrib.muon(
        rate,
        beta=options.momentum,
        adam_b1=options.momentum,
        adam_b2=0.99,
        consistent_rms=0.2,  # Steps of Adam's size, so that one rate serves both.
        muon_weight_dimension_numbers=_kernels_as_matrices,
    )


def restarting(
    rule: optax.GradientTransformation, factors: Mapping[int, float]
) -> optax.GradientTransformation:
    """At each of those steps, from 0 up, the rule starts anew, with that factor on its rate."""

    def update(gradients: Tree, state: Tree, params: Tree, step: Array, **more: Any) -> Any:
        before, inner = state
        now = (step >= jnp.array(list(factors))).sum(dtype=jnp.int32) - 1
        if len(factors) > 1:
            inner = optax.tree.where(now == before, inner, rule.init(params))
        updates, inner = optax.with_extra_args_support(rule).update(
            gradients, inner, params, **more
        )
        return optax.tree.scale(jnp.array(list(factors.values()))[now], updates), (now, inner)

    return optax.GradientTransformationExtraArgs(lambda p: (jnp.int32(0), rule.init(p)), update)


def _kernels_as_matrices(params: Tree) -> Tree:
    """Muon takes the convolutions between hidden layers, and stacks of them. Adam the rest."""
    matrix = optax.contrib.MuonDimensionNumbers((-4, -3, -2), -1)
    return jax.tree.map(lambda p: matrix if p.ndim >= 4 and p.shape[-1] > 3 else None, params)
