"""The pure step and the loop, on a toy plan with everything that a GAN would need."""

import dataclasses
import errno
import functools
import json

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from tensorboardX.record_writer import RecordWriter

import nstjax
from nstjax.train.data import Sampler
from nstjax.train.layout import Layout
from nstjax.train.loop import Trainer
from nstjax.train.optimizers import make_optimizer
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Phase, Plan, Stage
from nstjax.train.programs import compile_step
from nstjax.train.sources import open_source
from nstjax.train.step import Examples, init_state, train_step
from nstjax.train.stopping import Stopper
from tests.support import assert_close, metrics, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

EXAMPLES = Examples(np.stack([picture(n, 8, 8) for n in range(8)]), np.arange(8, dtype="uint32"))


def errors(params, batch):
    noise = jax.vmap(lambda key: jax.random.normal(key, (512,)))(batch.keys)
    return batch.images.mean((1, 2)) @ params["a"] + params["b"] - noise


def fit(params, buffers, limit, batch):
    loss = jnp.square(errors(params, batch)).mean()
    return {"fit": loss, "fragile": jnp.sqrt(limit - batch.step) * 0}, buffers


def shrink(params, buffers, _, batch):
    return {"shrink": jnp.square(params["b"]).mean()}, {"lazy": buffers["lazy"] + 1}


FIT, LAZY = Phase(("a", "b"), fit), Phase(("b",), shrink, when=lambda step: step % 3 == 0)
PLAN = Plan(
    lambda key, _: (
        {"a": jax.random.normal(key, (3, 512)), "b": jnp.ones(512)},
        {"lazy": jnp.zeros(())},
    ),
    {"a": optax.sgd(30.0), "b": optax.adam(0.05)},
    [Stage(0, 8, [FIT]), Stage(2, 16, [FIT, LAZY])],
    constants=np.float32(100),
    averaged=("a",),
    average=0.5,
)


def start():
    return init_state(PLAN, PLAN.constants, jax.random.key(0))


def step(state, examples=EXAMPLES, **options):
    return train_step(PLAN, [FIT], state, PLAN.constants, examples, **options)


def test_a_step_is_gradient_descent_and_the_average_is_weighted_by_the_step():
    states = [start()]
    for _ in range(3):
        states.append(jax.jit(step)(states[-1])[0])
    weights = np.diff(np.arange(4) ** 2) / 9
    assert_close(
        states[3].best["a"],
        sum(w * s.params["a"] for w, s in zip(weights, states[1:], strict=True)),
    )

    first, means = states[0], EXAMPLES.images.mean((1, 2)) / 255
    root = jax.random.fold_in(jax.random.wrap_key_data(first.key), 0)
    noise = np.array([jax.random.normal(jax.random.fold_in(root, n), (512,)) for n in range(8)])
    gradient = 2 * means.T @ (means @ first.params["a"] + 1 - noise) / noise.size
    assert_close(states[1].params["a"], first.params["a"] - 30 * gradient)


def test_accumulation_and_a_users_pmap_change_nothing():
    expected = jax.jit(step)(start())
    assert_close(floats(jax.jit(functools.partial(step, accumulate=4))(start())), floats(expected))
    halves = jax.tree.map(lambda x: x.reshape(2, 4, *x.shape[1:]), EXAMPLES)
    mapped = jax.pmap(functools.partial(step, axis_name="i"), "i", in_axes=(None, 0))(
        start(), halves
    )
    assert_close(floats(jax.tree.map(lambda x: np.asarray(x)[1], mapped)), floats(expected))


def floats(tree):
    return [np.float64(leaf) for leaf in jax.tree.leaves(tree)]


@pytest.mark.parametrize("shard", [False, True])
def test_the_compiled_step_donates_shards_and_stays_on_the_devices(shard):
    layout = Layout(jax.devices()[:2], TrainOptions(batch=8, shard=shard))
    shardings = layout.of_state(start())
    state, examples = jax.device_put(start(), shardings), layout.put_examples(EXAMPLES)
    constants = layout.put_copies(PLAN.constants)
    compiled = compile_step(PLAN, (FIT,), layout, shardings, 2)
    with jax.transfer_guard("disallow"):
        new, _ = compiled(state, constants, examples, {})
    assert state.params["a"].is_deleted()
    for leaf in (new.params["b"], new.optimizers["b"][0].mu):
        assert leaf.addressable_shards[0].data.shape == (256 if shard else 512,)
    assert (
        "all-gather" in compiled.lower(new, constants, examples, {}).compile().as_text()
    ) == shard


@pytest.fixture
def run(photos, tmp_path):
    def run(name, plan=PLAN, devices=1, publish=lambda *_: None, **changes):
        options = TrainOptions(
            **{"steps": 10, "batch": 8, "log_every": 1, "save_every": 3} | changes
        )
        layout = Layout(jax.devices()[:devices], options)
        sampler = Sampler(open_source(photos), options)
        trainer = Trainer(tmp_path / name, options, layout, sampler, Stopper(options.minutes))
        return trainer.run(plan, publish)

    return run


def test_a_run_continues_exactly_and_on_other_devices(run, tmp_path):
    unbroken = run("unbroken")
    assert unbroken[2] == {"lazy": 3}
    assert [row["step"] for row in metrics(tmp_path / "unbroken") if "shrink" in row] == [4, 7, 10]
    run("broken", steps=4)
    for path in (tmp_path / "broken/checkpoints/3").glob("_*"):  # As if killed while deleting it.
        path.unlink()
    with (tmp_path / "broken/metrics.jsonl").open("a") as file:
        file.write('{"step": 5, "loss": 1}\n{"step": 6, "lo')
    chex.assert_trees_all_equal(run("broken"), unbroken)
    assert np.array_equal(*(metrics(tmp_path / name, "loss") for name in ("broken", "unbroken")))
    run("moved", steps=5, devices=2, shard=True)
    assert_close(run("moved"), unbroken)
    with pytest.raises(nstjax.InputError, match="is at step 10"):
        run("moved", steps=9)


def test_a_row_is_the_mean_since_the_last(run, tmp_path):
    run("each")
    run("some", log_every=4)
    assert metrics(tmp_path / "some", "step").tolist() == [4, 8, 10]
    means = [part.mean() for part in np.split(metrics(tmp_path / "each", "loss"), [4, 8])]
    assert_close(list(metrics(tmp_path / "some", "loss")), means)


def test_a_term_that_is_not_finite_is_named_and_the_state_before_it_is_kept(run, tmp_path):
    published = {}

    def publish(step, *state):
        published[step] = state

    fragile = dataclasses.replace(PLAN, constants=np.float32(4.5))
    for _ in range(2):
        with pytest.raises(
            nstjax.DivergenceError, match=r"step 6: fragile .* after step 5 is kept"
        ):
            run("nan", fragile, publish=publish, log_every=4, save_every=8)
    chex.assert_trees_all_equal(published, {5: run("good", steps=5)[1:]})
    json.dumps(metrics(tmp_path / "nan"), allow_nan=False)
    chex.assert_trees_all_equal(run("nan"), run("good"))


def test_a_time_limit_ends_the_run_with_a_checkpoint(run, tmp_path):
    assert run("short", minutes=1e-6)[0] == 1
    assert (tmp_path / "short/checkpoints/1").is_dir()


def test_a_damaged_checkpoint_is_named(run, tmp_path):
    run("run", steps=4)
    for path in (tmp_path / "run/checkpoints/4").rglob("*"):
        if path.is_file():
            path.write_bytes(b"")
    with pytest.raises(nstjax.InputError, match="4: cannot be read"):
        run("run")


def test_a_full_disk_ends_the_run_and_it_continues(run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(nstjax.InputError, match="tensorboard: cannot be written: No space"):
        run("run", steps=20, publish=lambda *_: monkeypatch.setattr(RecordWriter, "write", refuse))
    monkeypatch.undo()
    chex.assert_trees_all_equal(run("run", steps=20), run("unbroken", steps=20))


@pytest.mark.parametrize(("decay", "last"), [("none", 1), ("stairs", 0.64), ("root", 3**-0.5)])
def test_schedules(decay, last):
    options = TrainOptions(learning_rate=1, warmup=1, decay=decay, decay_steps=2)
    rule, rates = make_optimizer(options), []
    state = rule.init(jnp.zeros(()))
    for _ in range(5):
        update, state = rule.update(jnp.ones(()), state, None, dials={})
        rates.append(-update)
    assert_close([rates[0], rates[4]], [0.5, last], 1e-3)
