"""`nstjax train`, in real processes where it matters."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import chex
import filelock
import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.cli.main import main
from tests.support import COMMAND, ROOT, assert_close, flags, metrics, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

STEPS = 30


@pytest.fixture(scope="module")
def words(tiny):
    def words(run, **changes):
        # Rounding can flip a ReLU, and a rate that overshoots would then amplify the difference.
        own = {"steps": STEPS, "save_every": 2, "learning_rate": 2e-4, "run": run}
        return ["train", "johnson", *flags(tiny | own | changes)]

    return words


@pytest.fixture(scope="module")
def unbroken(words, photos, tmp_path_factory):
    run = tmp_path_factory.mktemp("unbroken")
    assert main(words(run, save_every=STEPS, held_out=photos)) == 0
    return run


def assert_same_start(run, unbroken, steps):
    expected = metrics(unbroken, "loss")[:steps]
    assert expected[-1] < 0.8 * expected[0]  # So wrong updates would show.
    assert_close(metrics(run, "loss"), expected, 1e-4)


def test_the_run_folder(unbroken, capsys):
    rows = metrics(unbroken)
    assert [row["step"] for row in rows] == list(range(1, STEPS + 1))
    assert 0 < rows[0]["seconds"] < rows[-1]["seconds"]
    assert rows[0]["loss"] == pytest.approx(sum(list(rows[0].values())[3:]), 1e-5)
    assert json.loads((unbroken / "config.json").read_text())["nstjax_run"] == 1
    assert Image.open(unbroken / f"samples/{STEPS:07}.jpg").size == (2 * 96, 4 * 96)
    events = b"".join(path.read_bytes() for path in (unbroken / "tensorboard").iterdir())
    assert b"loss\x15" + np.float32(rows[-1]["loss"]).tobytes() in events
    assert b"\x89PNG" in events
    assert main(["card", str(unbroken)]) == 0
    card = capsys.readouterr().out
    assert set(json.loads(card)["card"]["held_out"]["losses"]) == {"wave"}
    assert str(unbroken.parent) not in card


def test_kills_and_sigterm_lose_nothing(words, unbroken, tmp_path):
    def checkpoints(pattern):
        return list(tmp_path.glob(f"checkpoints/{pattern}"))

    with subprocess.Popen([*COMMAND, *words(tmp_path)]) as process:
        wait_for(lambda: checkpoints("2") and checkpoints("*tmp*"), process)  # While it saves.
        process.kill()
    with subprocess.Popen(
        [*COMMAND, *words(tmp_path)], stderr=subprocess.PIPE, text=True
    ) as process:
        wait_for(lambda: checkpoints("10"), process)
        process.terminate()
        last = process.communicate()[1].splitlines()[-1]
    step = metrics(tmp_path)[-1]["step"]
    assert process.returncode == 128 + signal.SIGTERM
    assert f"saved step {step};" in last
    assert checkpoints(step)
    assert step < STEPS
    assert main(words(tmp_path, save_every=STEPS)) == 0
    chex.assert_trees_all_equal(nstjax.load(tmp_path).params, nstjax.load(unbroken).params)
    assert np.array_equal(metrics(tmp_path, "loss"), metrics(unbroken, "loss"))


def test_eight_devices_train_alike_and_one_continues(words, unbroken, tmp_path):
    subprocess.run([*COMMAND, *words(tmp_path, devices=8, steps=3), "--shard"], check=True)
    assert main(words(tmp_path, steps=6)) == 0
    assert_same_start(tmp_path, unbroken, 6)


def test_two_processes_train_alike_and_one_continues(words, unbroken, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [ROOT / "launch/local.sh", "2", *words(tmp_path, devices=2, steps=3), "--shard"]
    subprocess.run(
        command, check=True, timeout=300, env=os.environ | {"PORT": str(port), "PATH": path}
    )
    assert len(list((tmp_path / "tensorboard").iterdir())) == 1
    assert main(words(tmp_path, steps=6)) == 0
    assert_same_start(tmp_path, unbroken, 6)


def test_accumulating_and_recomputing_change_nothing(words, unbroken, tmp_path):
    assert main([*words(tmp_path, steps=4, accumulate=2, devices=2), "--remat"]) == 0
    assert_same_start(tmp_path, unbroken, 4)


def test_fine_tuning_starts_from_the_weights(words, unbroken, tmp_path):
    assert main(words(tmp_path, weights=unbroken, steps=2)) == 0
    losses = metrics(unbroken, "loss")
    assert metrics(tmp_path, "loss")[0] < (losses[0] + losses[-1]) / 2
    assert nstjax.load(tmp_path).card["started_from"]["steps"] == STEPS


def test_another_config_is_refused_with_the_difference(
    words, unbroken, paintings, tmp_path, capsys
):
    run = shutil.copytree(unbroken, tmp_path / "run")
    before = (run / "config.json").read_bytes()
    assert main(words(run, learning_rate=0.5, style=paintings[1], content=paintings[1].parent)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    for difference in ("--learning-rate was 0.0002 and is 0.5", "name wave", "pictures 3"):
        assert difference in line
    assert (run / "config.json").read_bytes() == before
    with filelock.FileLock(run / ".lock"):
        assert main(words(run)) == 2
    assert "another process" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"batch": 3, "devices": 2}, "--batch 3 must divide"),
        ({"accumulate": 3}, "--accumulate 3"),
        ({"steps": 0}, "--steps"),
        ({"learning_rat": 1}, "--learning-rat"),
        ({"preset": "huge"}, "--preset"),
        ({"style_layers": "relu9_9"}, "relu1_1"),
        ({"content": "nowhere"}, "nowhere"),
        ({"held_out": "nowhere"}, "nowhere"),
        ({"style": "missing.png"}, "missing.png"),
        ({"upscale": 2}, "no style"),
        ({"rank": 0}, "--coordinator"),
        ({"weights": "missing"}, "missing"),
    ],
)
def test_refusals_leave_no_run(words, tmp_path, capsys, changes, named):
    assert main(words(tmp_path / "run", **changes)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert not (tmp_path / "run").exists()


def test_a_model_is_never_replaced_by_a_run_that_did_not_make_it(words, unbroken, tmp_path, capsys):
    shutil.copy(unbroken / "model.safetensors", tmp_path)
    assert main(words(tmp_path)) == 2
    assert main(words(tmp_path, weights=tmp_path)) == 2
    assert main(words(tmp_path / "new", weights=tmp_path, width=5)) == 2
    causes = ("no config.json", "would replace it", "--width")
    lines = capsys.readouterr().err.splitlines()
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))
