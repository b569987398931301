import functools

import jax
import numpy as np
import pytest

import nstjax
from nstjax.methods.base import Inputs
from nstjax.methods.gatys.options import PRESETS
from nstjax.methods.gatys.painter import GatysPainter
from nstjax.modules import untuned
from nstjax.optimize import descent
from nstjax.picture import Picture
from nstjax.train.plan import Paintings
from nstjax.train.step import Examples, init_state, train_step
from tests.support import picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


def check_lowers(function, *arguments):
    """To XLA's own convolutions in bfloat16, with none of the CPU's routines and no callback."""
    with untuned():  # The same for these platforms, and sooner traced.
        traced = function.trace(*arguments)
    for platform in ("cuda", "tpu"):
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        convolutions = [line for line in text.splitlines() if "stablehlo.convolution" in line]
        assert convolutions
        assert all("bf16" in line and "f32" not in line for line in convolutions)
        assert "lapack" not in text
        assert "callback" not in text


@pytest.mark.parametrize("method", ["mgan", "fast", "avatar", "stylegan"])
def test_a_training_step(method, seeded_encoder):
    own = {} if method == "stylegan" else {"style": picture(1), "encoder": seeded_encoder}
    plan, options = nstjax.make_plan(method, preset="tiny", **own)
    state = jax.eval_shape(lambda c: init_state(plan, c, jax.random.key(0)), plan.constants)
    images, numbers = np.zeros((8, *[plan.stage_at(0).size] * 2, 3), np.uint8), np.arange(8)
    examples = Examples(
        images, numbers, Paintings(images, numbers) if options.draws_styles else None
    )
    step = jax.jit(functools.partial(train_step, plan, plan.phases_at(0)))
    check_lowers(step, state, plan.constants, examples)


def test_a_run_of_gatys(quick):
    options = PRESETS["default"].changed({k: x for k, x in quick.items() if k != "method"})
    content, style = Picture(picture(0), "content"), Picture(picture(1), "style")
    objective = GatysPainter(options).objective(Inputs(content, (style,), (1.0,), ()), content.size)
    start = content.canvas().rgb
    state = descent._initial_state(objective, start, "lbfgs")
    check_lowers(descent._run, objective, start, state, 1, 0.1, "lbfgs", False)
