"""docs/new-method.md, followed at a small size, and what a plug-in must not be able to do."""

import re
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.cli.main import main
from nstjax.methods import METHODS, plugins
from tests.bench.support import table
from tests.support import ROOT, assert_close, metrics, save_picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

GUIDE = (ROOT / "docs/new-method.md").read_text()


def blocks(language):
    return "".join(re.findall(f"```{language}\n(.*?)```", GUIDE, re.DOTALL))


def forget():
    for name in list(plugins._FILES):
        del METHODS[name], plugins._FILES[name]


@pytest.fixture(autouse=True)
def desk(photos, paintings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(photos, "photos")
    shutil.copy(paintings[0], "painting.jpg")
    (tmp_path / "held-out").mkdir()
    for n in (40, 41):
        save_picture(tmp_path / f"held-out/{n}.png", n)
    yield
    forget()


@pytest.mark.pretrained
def test_the_guide(tmp_path, capsys):
    (tmp_path / "edge_net.py").write_text(blocks("python"))
    small = blocks("toml").replace('"compact"', '"tiny"').replace("steps = 300", "steps = 3")
    (tmp_path / "edges.toml").write_text(small)
    less = {"train": "--steps 3 --devices 1", "sweep": "--devices 1"}
    less["compare"] = "--size 64 --metrics vgg"
    for line in blocks("sh").splitlines():
        forget()  # Each command is a new process.
        words = shlex.split(line)[1:]
        assert main([*words, *less.get(words[0], "").split()]) == 0
    assert "bit for bit" in capsys.readouterr().err
    assert [row["status"] for row in table(tmp_path / "edges/results.csv")] == ["finished"] * 4
    light, heavy = (metrics(tmp_path / f"edges/edge-weight={n}_seed=1", "edges") for n in (1, 30))
    assert heavy[0] == pytest.approx(30 * light[0], 1e-5)
    assert {row["name"] for row in table(tmp_path / "versus/results.csv")} == {"mine", "fast"}
    assert "edge-weight=30" in (tmp_path / "edges/report.html").read_text()

    forget()
    with pytest.raises(nstjax.InputError, match="name that file with --plugin"):
        nstjax.load("first")


def test_a_number_in_a_closure_is_never_another_trials(tiny, tmp_path):
    baked = "jnp.asarray([lesson.options.edge_weight] * 999).mean()"
    (tmp_path / "baked.py").write_text(
        blocks("python").replace('batch.dials["edge_weight"]', baked)
    )
    search = tiny | {"method": nstjax.add_method("baked.py"), "steps": 1, "batch": 1}
    search |= {"grid": {"edge_weight": [1, 2, 4]}, "compare": {"metrics": ["ssim"], "size": 32}}
    nstjax.sweep(search, output="out", devices=1, together=1)
    terms = [metrics(tmp_path / f"out/edge-weight={n}", "edges")[0] / n for n in (1, 2, 4)]
    assert terms == pytest.approx([terms[0]] * 3, 1e-5)


FADE = """
from nstjax import kit

class FadeControls(kit.Controls):
    share: float = 0.5

class Fade(kit.Painter):
    def __init__(self, options):
        self.share = options.share

    def paint(self, inputs, size, limit):
        photo, style = (x.canvas(size).rgb for x in (inputs.content, inputs.styles[0]))
        yield kit.Draft(0, 1.0, lambda: photo + self.share * (style - photo))

METHOD = kit.Method("fade", "optimisation", "Fades", {"default": FadeControls()}, Fade)
"""


def test_a_method_without_training_paints_and_is_swept(tmp_path):
    (tmp_path / "fade.py").write_text(FADE)
    pair = {"content": "held-out/40.png", "style": "painting.jpg"}
    search = pair | {"method": nstjax.add_method("fade.py"), "grid": {"share": [0.9, 0.0]}}
    rows = nstjax.sweep(search | {"size": 56, "compare": {"metrics": ["ssim"]}}, output="out")
    assert [row["share"] for row in rows] == [0, 0.9]
    assert rows[0]["ssim"] == pytest.approx(1, abs=1e-3)
    photo = np.asarray(Image.open(pair["content"])) / 255
    assert_close(nstjax.stylize(*pair.values(), method="fade", share=0), photo, 1e-3)


def test_a_model_cannot_name_code_to_run(tmp_path):
    (tmp_path / "trap.py").write_text("open('ran', 'w')")
    model = nstjax.init("johnson", "tiny")
    for name in ("trap", "trap.py"):
        header = model.header.model_copy(update={"method": name})
        nstjax.save(type(model)(header, model.design, model.params, {}), "m", overwrite=True)
        assert main(["stylize", "painting.jpg", "--weights", "m", "-o", "out.png"]) == 2
    assert not (tmp_path / "ran").exists()
