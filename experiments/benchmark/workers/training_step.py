"""The trainer's compiled step, on one batch, for timing."""

from collections.abc import Callable

import jax
import numpy as np

from nstjax.train.layout import Layout
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Paintings, Plan
from nstjax.train.programs import compile_step
from nstjax.train.step import Examples, init_state


def training_step(
    plan: Plan,
    options: TrainOptions,
    images: np.ndarray,
    styles: np.ndarray | None = None,
    like_step: int = 0,
) -> Callable[[], float]:
    """Each call of the result makes one step with the phases of that one, and gives its loss."""
    layout, numbers = Layout(jax.devices()[:1], options), np.arange(len(images), dtype="uint32")
    constants = layout.put_copies(plan.constants)
    state = layout.put_copies(jax.jit(lambda c: init_state(plan, c, jax.random.key(0)))(constants))
    step = compile_step(plan, plan.phases_at(like_step), layout, layout.of_state(state), 1)
    paintings = None if styles is None else Paintings(np.uint8(np.rint(styles * 255)), numbers)
    examples = Examples(np.uint8(np.rint(images * 255)), numbers, paintings)

    def work() -> float:
        nonlocal state
        state, report = step(state, constants, examples, plan.dials)
        return float(sum(jax.device_get(report.terms).values()))

    return work
