"""The training state and one step of it, as pure functions for `jit` or `pmap`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from nstjax.train.plan import Batch, Dials, Groups, Paintings, Phase, Plan, Terms, Tree


class State(NamedTuple):
    """Once a step is not finite, `healthy` is false and no later step changes anything."""

    step: Array
    key: Array
    params: Groups
    averages: Groups
    optimizers: Groups
    buffers: Tree
    healthy: Array

    @property
    def best(self) -> Groups:
        """The parameters to use: averaged where there are averages."""
        return self.params | self.averages


class Examples(NamedTuple):
    """Uint8 images, and their numbers in the whole run, which decide their noise."""

    images: Any
    numbers: Any
    paintings: Paintings | None = None
    indices: Any = None


class Report(NamedTuple):
    terms: Terms
    gradient_norms: dict[str, Array]


def init_state(plan: Plan, constants: Tree, key: Array) -> State:
    for_weights, for_steps = jax.random.split(key)
    params, buffers = plan.init(for_weights, constants)
    return State(
        step=jnp.int32(0),
        key=jax.random.key_data(for_steps),
        params=params,
        averages={name: jax.tree.map(jnp.copy, params[name]) for name in plan.averaged},
        optimizers={name: rule.init(params[name]) for name, rule in plan.optimizers.items()},
        buffers=buffers,
        healthy=jnp.bool_(True),
    )


def train_step(
    plan: Plan,
    phases: Sequence[Phase],
    state: State,
    constants: Tree,
    examples: Examples,
    dials: Dials | None = None,
    *,
    accumulate: int = 1,
    axis_name: str | None = None,
    gather: Callable[[Groups], Groups] = lambda params: params,
) -> tuple[State, Report]:
    """Run the phases in turn. Under `pmap`, name its axis. `gather` joins sharded parameters."""
    params, optimizers, buffers = dict(state.params), dict(state.optimizers), state.buffers
    report, dials = Report({}, {}), plan.dials if dials is None else dials
    for index, phase in enumerate(phases):
        root = jax.random.fold_in(jax.random.wrap_key_data(state.key), index)
        differentiate = functools.partial(_gradients, phase, gather(params), constants, dials, root)
        found = _accumulated(differentiate, state.step, buffers, examples, accumulate)
        gradients, terms, buffers = lax.pmean(found, axis_name) if axis_name else found
        gradients, buffers = phase.adjust(gradients, buffers)
        report.terms.update(terms)
        for name in phase.groups:
            report.gradient_norms[name] = optax.tree.norm(gradients[name])
            updates, optimizers[name] = optax.with_extra_args_support(plan.optimizers[name]).update(
                gradients[name], optimizers[name], params[name], step=state.step, dials=dials
            )
            params[name] = optax.apply_updates(params[name], updates)

    kept = plan.kept_at(state.step)
    averages = {
        name: optax.incremental_update(params[name], average, 1 - kept)
        for name, average in state.averages.items()
    }
    finite = jnp.isfinite(jnp.stack(jax.tree.leaves(report))).all()
    new = State(state.step + 1, state.key, params, averages, optimizers, buffers, state.healthy)
    good = state.healthy & finite
    return optax.tree.where(good, new, state)._replace(healthy=good), report


def _gradients(
    phase: Phase,
    params: Groups,
    constants: Tree,
    dials: Dials,
    root: Array,
    step: Array,
    buffers: Tree,
    examples: Examples,
) -> tuple[Groups, Terms, Tree]:
    keys = jax.vmap(jax.random.fold_in, (None, 0))(root, examples.numbers)
    paintings = examples.paintings
    paintings = paintings and paintings._replace(images=paintings.images / 255.0)
    batch = Batch(
        examples.images / 255.0, keys, examples.numbers, step, paintings, examples.indices, dials
    )

    def total(trained: Groups) -> tuple[Array, tuple[Terms, Tree]]:
        terms, new_buffers = phase.loss(params | trained, buffers, constants, batch)
        return jnp.stack(list(terms.values())).sum(), (terms, new_buffers)

    gradients, (terms, buffers) = jax.grad(total, has_aux=True)(
        {name: params[name] for name in phase.groups}
    )
    return gradients, terms, buffers


def _accumulated(
    differentiate: Callable, step: Array, buffers: Tree, examples: Examples, parts: int
) -> tuple[Groups, Terms, Tree]:
    if parts == 1:
        return differentiate(step, buffers, examples)
    # Every part takes every n-th example, and so some from each device.
    split = jax.tree.map(lambda x: x.reshape(-1, parts, *x.shape[1:]).swapaxes(0, 1), examples)
    differentiate = jax.jit(differentiate)

    def add(carry: tuple, part: Examples) -> tuple[tuple, None]:
        sums, buffers = carry
        *found, buffers = differentiate(step, buffers, part)
        return (optax.tree.add_scale(sums, 1 / parts, found), buffers), None

    *shapes, _ = jax.eval_shape(differentiate, step, buffers, jax.tree.map(lambda x: x[0], split))
    ((gradients, terms), buffers), _ = lax.scan(
        add, (optax.tree.zeros_like(shapes), buffers), split
    )
    return gradients, terms, buffers
