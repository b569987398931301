"""Compiles a plan's steps, once for all the runs that can share them."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import jax

from nstjax.train.layout import Layout
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Phase, Plan, Tree
from nstjax.train.step import train_step


def compile_step(
    plan: Plan, phases: tuple[Phase, ...], layout: Layout, shardings: Tree, accumulate: int
) -> Any:
    """Takes the state, constants, examples and dials. The next state overwrites that state."""
    step = functools.partial(train_step, plan, phases, accumulate=accumulate, gather=layout.gather)
    return jax.jit(
        step,
        in_shardings=(shardings, layout.copied, layout.by_example, layout.copied),
        out_shardings=(shardings, layout.copied),
        donate_argnums=0,
    )


class Programs:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    def step(
        self,
        plan: Plan,
        phases: tuple[Phase, ...],
        layout: Layout,
        options: TrainOptions,
        arguments: tuple,
    ) -> Callable:
        step = compile_step(plan, phases, layout, layout.of_state(arguments[0]), options.accumulate)
        with self._lock:
            return step.lower(*arguments).compile()
