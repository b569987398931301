import json
import shutil
import signal
import subprocess

import chex
import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.train import programs
from tests.bench.support import by_name, table
from tests.support import COMMAND, assert_close, metrics, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


@pytest.fixture
def brief(tiny):
    small = {"steps": 4, "batch": 2, "width": 2, "blocks": 0, "compare": {"size": 32, "photos": 2}}
    return tiny | {"method": "johnson"} | small


def as_toml(options, path):
    def lines(table):
        return [f"{key} = {json.dumps(x, default=str)}\n" for key, x in table.items()]

    tables = {key: options.pop(key) for key, x in list(options.items()) if isinstance(x, dict)}
    rest = [line for key, x in tables.items() for line in (f"[{key}]\n", *lines(x))]
    path.write_text("".join([*lines(options), *rest]))
    return path


def test_numbers_share_a_program_and_each_trial_is_its_own_command(
    brief, paintings, tmp_path, monkeypatch
):
    made, program = [], programs._Program
    monkeypatch.setattr(programs, "_Program", lambda *x: made.append(x) or program(*x))
    settings = [
        {"learning_rate": 1e-3, "pixel_weight": 1.0},
        {"learning_rate": 1e30, "pixel_weight": 5.0, "style": paintings[1]},
        {"learning_rate": 3e-3, "pixel_weight": 9.0, "style": paintings[1], "content_weight": 2.0},
    ]
    search, out = brief | {"grid": {"setting": settings, "seed": [0, 1]}}, tmp_path / "out"
    rows = nstjax.sweep(search, output=out, devices=2)
    assert len(made) == 2  # One for each device.
    assert [row.get("rank") for row in rows] == [1, 2, 1, 2, None, None]
    assert all(row["status"] == "diverged" and "not finite" in row["message"] for row in rows[4:])
    assert [row["name"] for row in table(out / "results.csv")] == [row["name"] for row in rows]
    assert [row["seeds"] for row in table(out / "settings.csv")] == ["2"] * 3

    last = next(row for row in rows if (row["pixel_weight"], row["seed"]) == (9, 1))
    alone = {k: x for k, x in brief.items() if k != "compare"} | settings[2] | {"seed": 1}
    nstjax.train_model(run=tmp_path / "alone", **alone)
    models = (run / "model.safetensors" for run in (tmp_path / "alone", out / last["name"]))
    assert len({path.read_bytes() for path in models}) == 1

    times = {path: path.stat().st_mtime_ns for path in out.glob("*/config.json")}
    assert nstjax.sweep(search, output=out) == rows
    assert times == {path: path.stat().st_mtime_ns for path in out.glob("*/config.json")}
    with pytest.raises(nstjax.InputError, match="--batch was 2 and is 4"):
        nstjax.sweep(search | {"batch": 4}, output=out)


def test_workers_stop_with_the_sweep_and_it_continues(brief, tmp_path):
    search, out = brief | {"grid": {"norm": ["instance", "batch"]}}, tmp_path / "out"
    file = as_toml(search | {"steps": 10**6}, tmp_path / "sweep.toml")
    with subprocess.Popen([*COMMAND, "sweep", file, "--out", out, "--workers", "2"]) as process:
        wait_for(
            lambda: sum(x.stat().st_size > 0 for x in out.glob("*/metrics.jsonl")) == 2, process
        )
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 143
    steps = max(nstjax.load(run).card["steps"] for run in out.glob("norm=*")) + 1
    first = metrics(out / "norm=batch")
    rows = nstjax.sweep(search | {"steps": steps, "grid": {"norm": ["batch"]}}, output=out)
    assert [(row["status"], row["step"]) for row in rows] == [("finished", steps)]
    assert metrics(out / "norm=batch")[: len(first)] == first


def test_gatys_settings_are_swept_as_stylize_paints_them(quick, pair, tmp_path):
    search = quick | {"content": pair[0], "style": pair[1], "size": 56}
    grid = {"content_weight": [0.01, 100], "seed": [3]}
    rows = by_name(nstjax.sweep(search | {"grid": grid}, output=tmp_path / "out", devices=2))
    loose, tight = (rows[f"content-weight={weight}_seed=3"] for weight in (0.01, 100))
    assert tight["ssim"] > loose["ssim"]
    assert tight["style_vgg"] > loose["style_vgg"]
    folder = tmp_path / "out" / loose["name"]
    alone = nstjax.stylize(*pair, **quick, content_weight=0.01, seed=3)
    assert_close(np.asarray(Image.open(folder / "photo--painting.png")) / 255, alone, 0.003)
    losses = metrics(folder, "loss")
    assert losses[0] > losses[-1] == loose["loss"]


def test_a_run_is_replayed_bit_for_bit_from_moved_inputs(brief, photos, paintings, tmp_path):
    options = {k: x for k, x in brief.items() if k != "compare"} | {"run": tmp_path / "run"}
    options |= {"content": shutil.copytree(photos, tmp_path / "photos"), "seed": 5}
    nstjax.train_model(**options | {"steps": 2})
    first = nstjax.train_model(**options | {"devices": 2})
    setups = json.loads((tmp_path / "run/config.json").read_text())["setups"]
    assert [(one["after_step"], one["devices"]) for one in setups] == [(0, 1), (2, 2)]
    assert setups == first.card["setups"]

    moved, again = (tmp_path / "photos").rename(tmp_path / "moved"), tmp_path / "again"
    with pytest.raises(nstjax.InputError, match=r"its content \(12 pictures\) has moved"):
        nstjax.replay(tmp_path / "run", output=again)
    second = nstjax.replay(tmp_path / "run/model.safetensors", output=again, inputs=[moved])
    chex.assert_trees_all_equal(second.variables, first.variables)
    assert second.card == first.card

    data = (moved / "0.png").read_bytes()
    (moved / "0.png").write_bytes(data[:-1] + b"x")
    with pytest.raises(nstjax.InputError, match="--content was"):
        nstjax.train_model(**options | {"content": moved})
