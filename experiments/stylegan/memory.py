"""What a step of the `paper` recipe at 1024 px needs on each of 8 devices. Nothing is run.

    python -m experiments.stylegan.memory

The state's size is exact. The scratch is XLA's plan for 8 simulated CPU devices, with its own
convolutions in float32; an accelerator's compiler will plan somewhat differently.
"""

import math

import jax
import numpy as np

import nstjax
from nstjax.modules import untuned
from nstjax.train.layout import Layout
from nstjax.train.programs import compile_step
from nstjax.train.step import Examples, init_state

DEVICES = 8
VARIANTS = ({}, {"shard": True}, {"shard": True, "remat": True}, {"shard": True, "accumulate": 4})


def megabytes(changes: dict) -> tuple[float, float]:
    """Of the state and of the scratch, in a step that has the R1 pass."""
    plan, options = nstjax.make_plan("stylegan", preset="paper", **changes)
    layout = Layout(jax.devices(), options)
    state = jax.eval_shape(lambda: init_state(plan, {}, jax.random.key(0)))
    shardings = layout.of_state(state)
    each = jax.tree.map(
        lambda x, s: math.prod(s.shard_shape(x.shape)) * x.dtype.itemsize, state, shardings
    )
    examples = Examples(
        jax.ShapeDtypeStruct((options.batch, options.size, options.size, 3), np.uint8),
        jax.ShapeDtypeStruct((options.batch,), np.uint32),
    )
    step = compile_step(plan, tuple(plan.stages[-1].phases), layout, shardings, options.accumulate)
    with untuned():
        planned = step.lower(state, {}, examples, plan.dials).compile().memory_analysis()
    return sum(jax.tree.leaves(each)) / 1e6, planned.temp_size_in_bytes / 1e6


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", DEVICES)
    for changes in VARIANTS:
        print(changes, "state {:.0f} MB, scratch {:.0f} MB".format(*megabytes(changes)), flush=True)
