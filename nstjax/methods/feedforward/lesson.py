"""The parts from which a method builds its plan for the trainer."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import traverse_util
from jax import Array

from nstjax.methods.feedforward.objective import Perceptual, build_perceptual
from nstjax.modules import Encoder
from nstjax.modules.generator import Generator, is_per_style
from nstjax.ops import resample
from nstjax.picture import Canvas
from nstjax.train.optimizers import make_optimizer
from nstjax.train.plan import Batch, Groups, Phase, Plan, Stage, Terms, Tree

if TYPE_CHECKING:  # Painting imports this file too, and need not wait for Grain.
    from nstjax.train.data import Sampler

GENERATOR, FROZEN = "generator", "frozen"


class Constants(NamedTuple):
    """The network's variables before the first step, the loss, and whatever the method adds."""

    start: Tree
    perceptual: Perceptual
    extra: Any = None


@dataclasses.dataclass(frozen=True)
class Lesson:
    """One network, and the styles that it is to learn after the `known` ones that it keeps.

    `train_first(name, plan, steps)` runs a plan that this one depends on, and gives its parameters.
    """

    options: Any
    network: Generator
    start: Tree
    styles: Sequence[Canvas]
    known: int
    encoder: Encoder
    sampler: "Sampler"
    train_first: Callable[[str, Plan, int], Groups]
    painting_names: Sequence[str] = ()

    @functools.cached_property
    def perceptual(self) -> Perceptual:
        return self.perceptual_with(())

    def perceptual_with(self, also: Sequence[str]) -> Perceptual:
        """With an encoder that reaches those layers too."""
        options = self.options
        contents = options.content_layers if options.needs_content else ()
        encoder = self.encoder.frozen((*options.style_layers, *contents, *also) or ["relu1_1"])
        return build_perceptual(encoder, self.styles, options, options.needs_content)

    def in_turn(self, batch: Batch) -> Array:
        """A style for each example."""
        return batch.numbers % max(len(self.styles), 1)

    def code(self, chosen: Array) -> Array | None:
        if self.network.example_code() is None:
            return None
        return jax.nn.one_hot(self.known + chosen, self.known + len(self.styles))

    def paint(
        self, params: Groups, buffers: Tree, batch: Batch, code: Any, copies: int = 1
    ) -> tuple[Array, Tree]:
        """The network's results in training mode, `copies` in a row for each image's noises."""
        images, keys = degraded(batch.images, self.network.upscale), batch.keys
        if copies > 1:
            images = jnp.repeat(images, copies, 0)
            keys = jax.vmap(lambda key: jax.random.split(key, copies))(keys).reshape(-1)

        def apply(variables: Tree, code: Any) -> tuple[Array, Tree]:
            return self.network.apply(variables, images, code, keys, mutable=["batch_stats"])

        apply = jax.checkpoint(apply) if self.options.remat else apply
        painted, changed = apply(variables_of(params, buffers), code)
        height, width = batch.images.shape[1:3]
        return painted[:, :height, :width], buffers | {"network": buffers["network"] | changed}

    def transfer_loss(
        self, params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        """The loss of most methods."""
        chosen = self.in_turn(batch)
        painted, buffers = self.paint(params, buffers, batch, self.code(chosen))
        return constants.perceptual.terms(painted, batch.images, chosen)[0], buffers

    def plan(
        self,
        *phases: Phase,
        constants: Constants | None = None,
        frozen: Callable[[tuple[str, ...]], bool] | None = None,
        others: Callable[[Array], tuple[Groups, dict]] = lambda key: ({}, {}),
    ) -> Plan:
        """By default, one phase of `transfer_loss`.

        `frozen` picks parameters by their path, and `others` starts further groups and buffers.
        """
        options = self.options
        frozen = frozen or (lambda path: bool(self.known) and not is_per_style(path))
        phases = phases or (Phase((GENERATOR,), self.transfer_loss),)

        def init(key: Array, constants: Constants) -> tuple[Groups, Tree]:
            collections = dict(constants.start)
            flat = traverse_util.flatten_dict(collections.pop("params"))
            params = {
                group: traverse_util.unflatten_dict(
                    {path: x for path, x in flat.items() if frozen(path) == (group == FROZEN)}
                )
                for group in (GENERATOR, FROZEN)
            }
            more_params, more_buffers = others(key)
            return params | more_params, {"network": collections} | more_buffers

        return Plan(
            init,
            {group: make_optimizer(options) for phase in phases for group in phase.groups},
            [
                Stage(0, options.small_size, phases),
                Stage(options.small_steps, options.size, phases),
            ],
            constants or Constants(self.start, self.perceptual),
            (GENERATOR,) if options.average else (),
            options.average,
            dials=options.dials,
        )


def variables_of(params: Groups, buffers: Tree) -> Tree:
    """The network's Flax variables, out of the trainer's state."""
    trained, frozen = (traverse_util.flatten_dict(params[group]) for group in (GENERATOR, FROZEN))
    return {"params": traverse_util.unflatten_dict(trained | frozen), **buffers["network"]}


def degraded(images: Array, factor: int) -> Array:
    """What a network that enlarges by `factor` is given, to restore the images."""
    if factor == 1:
        return images
    return resample.resize(images, tuple(side // factor for side in images.shape[1:3]), "cubic")
