"""Compiles programs for eight simulated devices, and prints what they hold and send, as JSON."""

import json
import math
import re
import sys

import jax
import numpy as np

import nstjax
from nstjax.methods.base import Inputs
from nstjax.methods.gatys.objective import Goal
from nstjax.methods.gatys.options import PRESETS
from nstjax.methods.gatys.painter import GatysPainter
from nstjax.modules import untuned
from nstjax.ops import rows
from nstjax.optimize import descent
from nstjax.picture import Picture
from nstjax.train.layout import Layout
from nstjax.train.plan import Paintings
from nstjax.train.programs import compile_step
from nstjax.train.step import Examples, init_state
from tests.support import picture

HUGE = jax.ShapeDtypeStruct((4001, 3000, 3), np.float32)  # A prime number of rows.
_COLLECTIVE = re.compile(
    r"= (.*?) (all-\w+(?:-all)?|reduce-scatter|collective-permute)(?:-start)?\("
)


def facts(lowered):
    """Sizes are of one device. `sent` lists the values of each collective, by its kind."""
    compiled, sent = lowered.compile(), {}
    for line in compiled.as_text().splitlines():
        if found := _COLLECTIVE.search(line):
            shapes = re.findall(r"\[([\d,]*)\]", found[1])
            count = sum(math.prod(int(n) for n in shape.split(",") if n) for shape in shapes)
            sent.setdefault(found[2], []).append(count)
    memory = compiled.memory_analysis()
    return {
        "sent": sent,
        "scratch": memory.temp_size_in_bytes,
        "results": memory.output_size_in_bytes,
    }


def size_of(tree):
    return sum(x.size for x in jax.tree.leaves(tree))


def step(method, encoder, **options):
    own = {} if method == "stylegan" else {"style": picture(1), "encoder": encoder}
    plan, options = nstjax.make_plan(method, preset="tiny", batch=8, **own, **options)
    layout, numbers = Layout(jax.devices(), options), np.arange(8, dtype=np.uint32)
    state = jax.eval_shape(lambda c: init_state(plan, c, jax.random.key(0)), plan.constants)
    images = np.zeros((8, *[plan.stage_at(0).size] * 2, 3), np.uint8)
    paintings = Paintings(images, numbers) if options.draws_styles else None
    phases = plan.phases_at(0)
    jitted = compile_step(plan, phases, layout, layout.of_state(state), 1)
    with untuned():  # As on an accelerator.
        lowered = jitted.lower(
            state, plan.constants, Examples(images, numbers, paintings), plan.dials
        )
    trained = [state.params[group] for phase in phases for group in phase.groups]
    return facts(lowered) | {"trained": size_of(trained), "state": 4 * size_of(state)}


def gatys(encoder):
    """The default objective. Its content target is of the whole size, but is never made."""
    inputs = Inputs(Picture(picture(0), "content"), (Picture(picture(1), "style"),), (1.0,), ())
    painter = GatysPainter(PRESETS["default"].changed({"encoder": encoder}))
    objective = painter.objective(inputs, (48, 48))
    target = jax.ShapeDtypeStruct((HUGE.shape[0] // 8, HUGE.shape[1] // 8, 512), np.float32)
    objective = objective.replace(content={"relu4_2": Goal(target, 1.0)})

    def lower():
        state = descent._initial_state.lower(objective, HUGE, "lbfgs").compile().out_info
        return descent._run.lower(objective, HUGE, state, 1, 0.1, "lbfgs", False)

    return alone_and_split(lower)


def johnson(encoder):
    model = nstjax.init("johnson", "tiny", width=32, blocks=0)
    return alone_and_split(lambda: jax.jit(model.apply).lower(model.params, HUGE))


def alone_and_split(lower):
    found = []
    for count in (1, 8):
        with rows.split_over(jax.devices()[:count]), untuned():
            found.append(facts(lower()) | {"pixels": HUGE.size // 3})
    return found


CASES = {
    "copied": lambda encoder: step("johnson", encoder, width=16),
    "sharded": lambda encoder: step("johnson", encoder, width=16, shard=True),
    "any style": lambda encoder: step("adain", encoder),
    "stylegan": lambda encoder: step("stylegan", encoder),
    "gatys": gatys,
    "johnson": johnson,
}

if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 8)
    jax.config.update("jax_disable_most_optimizations", True)
    print(json.dumps({name: CASES[name](sys.argv[1]) for name in sys.argv[2:]}))
