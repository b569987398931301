"""The loop: steps run on the device in runs of a few seconds, and the best image is kept."""

import functools
import math
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from nstjax.errors import DivergenceError
from nstjax.ops import rows
from nstjax.optimize.lbfgs import damped_lbfgs
from nstjax.optimize.spectrum import change_of_image
from nstjax.runtime.memory import release_freed_memory

OptimizerName = Literal["lbfgs", "adam"]

_GAMUT_PENALTY = 100.0


class Objective(Protocol):
    """A pytree, so that new targets and weights need no new compilation."""

    def terms(self, image: Array) -> dict[str, Array]:
        """The weighted parts of the loss of one image, [height, width, 3]."""


class Best(NamedTuple):
    image: Array
    loss: Array
    step: Array


class State(NamedTuple):
    step: Array
    params: Array
    optimizer: optax.OptState
    terms: dict[str, Array]
    best: Best


def descend(
    objective: Objective,
    start: Array,
    steps: int,
    optimizer: OptimizerName = "lbfgs",
    learning_rate: float = 0.02,
    seconds_per_run: float = 2.5,
    in_pixels: bool = False,
) -> Iterator[tuple[int, Best]]:
    """Yield the number of steps so far, each one evaluation, and the best image among them.

    The result does not depend on how the steps are grouped into runs. With `in_pixels`, L-BFGS
    does without the basis that suits photos.
    """
    # Adam scales each coordinate by itself, which would undo the spectrum's weighting.
    run_to = functools.partial(
        _run, optimizer=optimizer, in_pixels=in_pixels or optimizer == "adam"
    )
    state = _initial_state(objective, start, optimizer)
    release_freed_memory()
    state = run_to(objective, start, state, 0, learning_rate)  # Only compiles.
    release_freed_memory()
    done, run = 0, 1
    while done < steps:
        began = time.perf_counter()
        stop = min(steps, done + run)
        state = run_to(objective, start, state, stop, learning_rate)
        # Copies: the next run reuses the state's memory.
        step, terms, best = jax.tree.map(np.array, (state.step, state.terms, state.best))
        if broken := [name for name, value in terms.items() if not np.isfinite(value)]:
            if step > 1:
                yield int(step) - 1, best
            raise DivergenceError(f"the {broken[0]} loss is not finite at step {step}")
        pace = (time.perf_counter() - began) / (stop - done)
        done, run = stop, math.ceil(seconds_per_run / pace) or 1
        yield done, best


def _optimizer(name: OptimizerName, learning_rate: Array | float) -> optax.GradientTransformation:
    if name == "adam":
        return optax.adam(learning_rate, b2=0.99, eps=1e-12)
    return damped_lbfgs(first_step=0.01, largest_step=0.1, memory=10)


@functools.partial(jax.jit, static_argnames="optimizer")
def _initial_state(objective: Objective, start: Array, optimizer: OptimizerName) -> State:
    # Between runs, only rows that divide evenly stay split over devices.
    params = jnp.zeros((len(start) + -len(start) % rows.parts(), *start.shape[1:]))
    terms = jax.tree.map(jnp.zeros_like, jax.eval_shape(objective.terms, start))
    best = Best(start, jnp.float32(jnp.inf), jnp.int32(0))
    return _split(State(jnp.int32(0), params, _optimizer(optimizer, 0.0).init(params), terms, best))


def _split(state: State) -> State:
    """Whatever is like the image. L-BFGS keeps twenty of those."""
    return jax.tree.map(lambda x: rows.split(x) if x.ndim >= 3 else x, state)


@functools.partial(jax.jit, static_argnames=("optimizer", "in_pixels"), donate_argnames="state")
def _run(
    objective: Objective,
    start: Array,
    state: State,
    stop: int,
    learning_rate: float,
    optimizer: OptimizerName,
    in_pixels: bool,
) -> State:
    def loss(params: Array) -> tuple[Array, tuple[Array, dict[str, Array]]]:
        used = params[: len(start)]
        free = start + (used if in_pixels else change_of_image(used))
        # The loss is that of the picture as it will be saved; a penalty brings clipped pixels back.
        image = jnp.where((free < 0) | (free > 1), lax.stop_gradient(free.clip(0, 1)), free)
        terms = objective.terms(image)
        return sum(terms.values()) + _GAMUT_PENALTY * jnp.square(free - image).mean(), (
            image,
            terms,
        )

    def step(state: State) -> State:
        gradient, (image, terms) = jax.grad(loss, has_aux=True)(state.params)
        update, optimizer_state = _optimizer(optimizer, learning_rate).update(
            gradient, state.optimizer, state.params
        )
        seen = Best(image, jnp.asarray(sum(terms.values())), state.step + 1)
        best = optax.tree.where(seen.loss < state.best.loss, seen, state.best)
        return _split(State(seen.step, state.params + update, optimizer_state, terms, best))

    def unfinished(state: State) -> Array:
        return (state.step < stop) & jnp.isfinite(jnp.array([*state.terms.values()])).all()

    return lax.while_loop(unfinished, step, state)
