import os
import socket
import subprocess
import sys

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import nstjax
from nstjax.files.model import read_header
from nstjax.methods.stylegan import TRAINABLE, schedule
from nstjax.methods.stylegan.lesson import _Game
from nstjax.train.optimizers import restarting
from nstjax.train.step import Examples, init_state, train_step
from tests.support import ROOT, assert_close, flags, metrics

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

TINY = {"preset": "tiny", "size": 8, "save_every": 3, "score_samples": 12}


def test_a_run_stopped_in_a_fade_ends_as_an_unbroken_one(photos, tmp_path):
    """Three steps at 4 px, and then a fade of three."""
    growing = {"grow": True, "first_size": 4, "period": 16, "batch": 6, "augment": True}
    augmenting = {"augment_target": -0.99, "augment_period": 40, "flip": True}
    options = TINY | growing | augmenting | {"content": photos, "devices": 1}
    unbroken = nstjax.train_model("stylegan", run=tmp_path / "whole", steps=6, **options)
    stopped = nstjax.train_model("stylegan", run=tmp_path / "parts", steps=5, **options)
    assert stopped.painting.level == pytest.approx(2 + 1 / 3)
    resumed = nstjax.train_model("stylegan", run=tmp_path / "parts", steps=6, **options)
    chex.assert_trees_all_equal(resumed.variables, unbroken.variables)
    for name in ("loss", "augmented"):
        assert np.array_equal(*(metrics(tmp_path / run, name) for run in ("whole", "parts")))
    assert metrics(tmp_path / "whole", "augmented")[-1] == pytest.approx(24 / 40)
    assert resumed.card["fid"] == unbroken.card["fid"]


@pytest.mark.usefixtures("full_compiling")
def test_it_learns_keeps_its_best_and_is_the_same_on_two_hosts(photos, tmp_path):
    run, options = tmp_path / "one", TINY | {"content": photos, "learning_rate": 0.01}
    quick = {"steps": 240, "save_every": 20, "devices": 1}
    latest = nstjax.train_model("stylegan", run=run, **options | quick)
    scores = {row["step"]: row["fid"] for row in metrics(run) if "fid" in row}
    best = min(scores, key=scores.get)
    assert scores[best] < 0.5 * scores[20]
    card = read_header(run / "best.safetensors").card
    assert (card["steps"], card["fid"]["value"]) == (best, scores[best])
    assert {int(path.name) for path in (run / "checkpoints").iterdir()} == {best, 220, 240}
    assert len(list((run / "samples").iterdir())) == 12
    assert latest.card["fid"]["protocol"]["generated"] == 12
    assert_close(latest.mean_w, latest.map(latest.latents(range(3000))).mean(0), 0.1)
    assert nstjax.train_model("stylegan", run=run, **options | quick).card == latest.card

    plan, _ = nstjax.make_plan("stylegan", preset="tiny", weights=run)
    assert set(plan.constants) == {"generator", "critic"}
    chex.assert_trees_all_equal(plan.constants["generator"], latest.params)

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    shared = flags(options | {"run": tmp_path / "two", "steps": 2, "devices": 2, "accumulate": 2})
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [ROOT / "launch/local.sh", "2", "train", "stylegan", *shared, "--shard", "--remat"]
    subprocess.run(
        command, check=True, timeout=600, env=os.environ | {"PORT": str(port), "PATH": path}
    )
    for name in ("critic", "penalty", "generator"):
        assert_close(metrics(tmp_path / "two", name), metrics(run, name)[:2], 2e-3)


def test_lazy_r1_and_the_wasserstein_loss_have_their_terms():
    def terms(step, **options):
        plan, _ = nstjax.make_plan("stylegan", preset="tiny", size=8, **options)
        state = jax.eval_shape(lambda: init_state(plan, {}, jax.random.key(0)))
        examples = Examples(np.zeros((4, 8, 8, 3), np.uint8), np.arange(4))
        advance = jax.jit(lambda state: train_step(plan, plan.phases_at(step), state, {}, examples))
        traced = advance.trace(state)
        return traced, set(traced.out_info[1].terms)

    assert terms(17, penalty_every=16)[1] == {"critic", "generator"}
    assert terms(32, penalty_every=16)[1] == {"critic", "penalty", "generator"}
    traced, names = terms(0, loss="wgan-gp")
    assert names == {"critic", "penalty", "drift", "generator"}
    assert "bf16" in traced.lower(lowering_platforms=("tpu",)).as_text()


def test_adam_starts_anew_at_each_boundary_with_its_own_rate():
    rule, one = restarting(optax.adam(1.0, 0, 0.99), {0: 1.0, 2: 3.0}), jnp.ones(())
    state, sizes = rule.init(one), []
    for step, gradient in ((0, 100), (1, 1), (2, 1), (2, 0.01)):
        update, state = rule.update(gradient * one, state, one, step=step)
        sizes.append(-float(update))
    assert sizes == pytest.approx([1, 0.0142, 3, 0.0425], 0.01)


@pytest.mark.parametrize(("signs", "chance"), [(32, 0.52), (0, 0.48)])
def test_augmenting_adapts_towards_its_target(signs, chance):
    options = TRAINABLE.preset("tiny").changed({"augment": True, "augment_period": 1600})
    game = _Game(options, schedule.periods(options)[0])
    buffers = {"chance": 0.5, "signs": float(signs), "count": 32.0, "sign": 0.0}
    assert game.adapt({}, buffers)[1]["chance"] == pytest.approx(chance)
    assert game.adapt({}, buffers | {"count": 24.0})[1]["chance"] == 0.5


@pytest.mark.parametrize(
    ("changes", "named"),
    [({"size": 48}, "power of 2"), ({"adain": False}, "--no-constant"), ({"extractor": "x"}, "x:")],
)
def test_refusals_leave_no_run(photos, tmp_path, changes, named):
    with pytest.raises(nstjax.InputError, match=named):
        nstjax.train_model("stylegan", run=tmp_path / "run", content=photos, **TINY | changes)
    assert not (tmp_path / "run").exists()
