"""From a sweep's file to its trials. Nothing trains here."""

import shlex
import shutil

import numpy as np
import pytest

from nstjax.bench.sweep.search import read_search
from nstjax.bench.sweep.trials import name_of, trials_of
from nstjax.cli.arguments import parse
from nstjax.cli.main import main
from nstjax.jobs.train_request import read_options

pytestmark = pytest.mark.slow


@pytest.fixture
def write(photos, paintings, seeded_encoder, tmp_path):
    (tmp_path / "photos").symlink_to(photos)
    for path in paintings[:2]:
        shutil.copy(path, tmp_path)
    top = 'method = "johnson"\npreset = "tiny"\ncontent = "photos"\nstyle = "wave.png"\n'

    def write(text, **settings):
        path = tmp_path / "sweep.toml"
        path.write_text(f"{top}encoder = '{seeded_encoder}'\n{text}", **settings)
        return path

    return write


def test_a_dry_run_lists_commands_and_writes_nothing(write, tmp_path, capsys):
    grid = "[grid]\nseed = [0, 1, 0]\nlearning-rate = [1e-3, 2e-3]\n"
    grid += "net = [{width = 2}, {bounded = false}]"
    path = write(grid, encoding="utf-8-sig", newline="\r\n")
    assert main(["sweep", str(path), "--out", str(tmp_path / "out"), "--dry-run"]) == 0
    lines, trials = capsys.readouterr().out.splitlines(), trials_of(read_search(path))
    assert lines[0] == "# seed=0_learning-rate=0.001_width=2: unfinished, program 1"
    assert [line[-1] for line in lines[::2]] == list("11112222")
    assert not (tmp_path / "out").exists()
    for trial in trials:
        given = parse(shlex.split(trial.command(tmp_path))[1:])
        own = {name: x for name, x in given.items() if name in type(trial.options()).model_fields}
        assert read_options(given["method"], given["preset"], own, None) == trial.options()
        assert given["style"] == [str(tmp_path / "wave.png")]


def test_a_random_search_keeps_its_draws_as_it_grows():
    ranges = {"a": {"log": [1e-4, 1]}, "b": {"uniform": [2, 3]}, "c": {"whole": [1, 3]}}
    few = read_search({"random": {"trials": 5, **ranges}}).points
    many = read_search({"random": {"trials": 600, "d": ["x", "y"], **ranges}}).points
    assert all(small.items() < large.items() for small, large in zip(few, many, strict=False))
    assert few != read_search({"random": {"trials": 5, "draw": 1, **ranges}}).points
    a, b, c, d = (np.array([point[key] for point in many]) for key in "abcd")
    assert np.quantile(np.log10(a), [0, 0.5, 1]) == pytest.approx([-4, -2, 0], abs=0.2)
    assert np.quantile(b, [0, 0.5, 1]) == pytest.approx([2, 2.5, 3], abs=0.05)
    assert (np.bincount(c)[1:] > 170).tolist() == [True] * 3
    assert set(d) == {"x", "y"}


def test_folders_are_safe_and_never_the_same():
    values = ["a/x.jpg", "b/x.jpg", "X", "x", "../..", "é", "ê", "x" * 300, "x" * 301, 1e-05, -1]
    names = [name_of({"style": value}) for value in values]
    assert len({name.casefold() for name in names}) == len(values)
    assert all(name.isascii() and "/" not in name and len(name) < 120 for name in names)
    assert names[-2:] == ["style=1e-05", "style=-1"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[grid]\nlearning_rat = [1]", "'learning_rat'; did you mean learning_rate?"),
        ("[gird]\nseed = [1]", "did you mean grid?"),
        ("[grid]\nseed = 3", "should be a list"),
        ("[grid]\nseed = []", "should be a list"),
        ("[grid]\nseed = [0, -1]", "--seed"),
        ("[grid]\nstyle = ['wave.png', 'gone.png']", "gone.png"),
        ("[grid]\nseed = [0]\n[random]\ntrials = 2\nseed = [1, 2]", "seed is given twice"),
        ("[random]\nseed = [0, 1]", "needs trials"),
        ("[random]\ntrials = 2\nmomentum = { log = [0, 1] }", "rising range"),
        ("[random]\ntrials = 99999999999\nseed = [0]", "at most 10,000"),
        ("[compare]\nsizes = 3", "did you mean size?"),
        ("[compare]\nstyle = 'night.png'", "has none of those that a trial learns"),
        ("devices = 64", "devices = 64"),
        ("steps = ", "is not TOML"),
    ],
)
def test_refusals_come_before_any_trial(write, tmp_path, capsys, text, named):
    assert main(["sweep", str(write(text)), "--out", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert not (tmp_path / "out").exists()
