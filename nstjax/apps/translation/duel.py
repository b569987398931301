"""The plan of a generator and its critics, which take turns."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from nstjax.methods.feedforward.lesson import GENERATOR
from nstjax.modules import untuned
from nstjax.modules.generator import Generator
from nstjax.train.optimizers import make_optimizer
from nstjax.train.plan import Batch, Groups, Phase, Plan, Stage, Terms, Tree

CRITICS = "critics"
Loss = Callable[["Duel", Groups, Tree, Batch], tuple[Terms, Tree]]


@dataclasses.dataclass(frozen=True)
class Duel:
    options: Any
    network: Generator
    start: Tree

    def run(self, params: Groups, method: str, *arguments: Any) -> Any:
        return self.network.apply({"params": params[GENERATOR]}, *arguments, method=method)

    def scores(self, params: Groups, domain: int, images: Array) -> list[Array]:
        return self.options.critic().apply({"params": params[CRITICS][str(domain)]}, images)

    def plan(
        self,
        of_generator: Loss,
        of_critics: Loss,
        critics: int = 2,
        buffers: Callable[[], Tree] = dict,
        weight_decay: float = 0.0,
    ) -> Plan:
        options = self.options

        def init(key: Array, start: Tree) -> tuple[Groups, Tree]:
            blank = jnp.zeros((1, options.size, options.size, 3))
            # This generator compiles several times sooner than the default one.
            keys = [jax.random.key(x, impl="rbg") for x in jax.random.bits(key, (critics,))]
            with untuned():
                made = {
                    str(n): options.critic().init(k, blank)["params"] for n, k in enumerate(keys)
                }
            return {GENERATOR: start, CRITICS: made}, buffers()

        def phase(group: str, loss: Loss) -> Phase:
            return Phase((group,), lambda params, kept, _, batch: loss(self, params, kept, batch))

        rule = optax.chain(optax.add_decayed_weights(weight_decay), make_optimizer(options))
        phases = phase(GENERATOR, of_generator), phase(CRITICS, of_critics)
        return Plan(
            init,
            {GENERATOR: rule, CRITICS: rule},
            [Stage(0, options.size, phases)],
            self.start,
            (GENERATOR,) if options.average else (),
            options.average,
            dials=options.dials,
        )


def domains(batch: Batch) -> tuple[Array, Array]:
    """The images of --content and of --style, with any channel of labels."""
    assert batch.paintings
    return batch.images, batch.paintings.images


def weighted(batch: Batch, **terms: list[Array]) -> Terms:
    """Each term summed over the directions, times the dial NAME_weight."""
    return {name: batch.dials[f"{name}_weight"] * sum(parts) for name, parts in terms.items()}


def l1(a: Array, b: Array) -> Array:
    return jnp.abs(a - b).mean()


def pixel_l1(a: Array, b: Array) -> Array:
    """The papers' weights are for images from -1 to 1."""
    return 2 * l1(a, b)
