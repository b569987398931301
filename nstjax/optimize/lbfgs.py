"""L-BFGS at one evaluation a step: safeguards stand in for the line search."""

from typing import NamedTuple

import jax.numpy as jnp
import optax
from jax import Array


class State(NamedTuple):
    history: optax.ScaleByLBFGSState
    last_rate: Array


def damped_lbfgs(
    first_step: float, largest_step: float, memory: int
) -> optax.GradientTransformation:
    """For one array. Step lengths are root mean squares, so that any size behaves alike."""
    inverse_hessian = optax.scale_by_lbfgs(memory)

    def init(params: Array) -> State:
        return State(inverse_hessian.init(params), jnp.float32(0))

    def update(gradient: Array, state: State, params: Array) -> tuple[Array, State]:
        history = state.history
        # Powell's damping: where the loss curved less than foreseen, or the wrong way, mix in the
        # foreseen change of gradient. The estimate then stays positive definite.
        step = params - history.params
        seen, foreseen = gradient - history.updates, -state.last_rate * history.updates
        seen_curve, foreseen_curve = jnp.vdot(step, seen), jnp.vdot(step, foreseen)
        trust = jnp.where(
            seen_curve < 0.1 * foreseen_curve,
            0.9 * foreseen_curve / (foreseen_curve - seen_curve),
            1.0,
        )
        damped = history._replace(updates=gradient - (trust * seen + (1 - trust) * foreseen))
        direction, new_history = inverse_hessian.update(gradient, damped, params)

        length = jnp.sqrt(jnp.square(direction).mean())
        rate = jnp.where(
            history.count == 0, first_step / length, jnp.minimum(1, largest_step / length)
        )
        # At a minimum the lengths underflow: stay there.
        rate = jnp.where(jnp.isfinite(rate) & jnp.isfinite(length), rate, 0.0)
        return jnp.where(rate > 0, -rate * direction, 0.0), State(new_history, rate)

    return optax.GradientTransformation(init, update)
