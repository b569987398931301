import json
import shutil

import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.cli.main import main
from tests.bench.support import by_name, table
from tests.support import assert_close, flags, picture, save_picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


@pytest.fixture
def quickly(paintings, tmp_path, monkeypatch):
    """Two photos, two styles, and a folder whose results are the photos themselves."""
    monkeypatch.chdir(tmp_path)
    for name in ("photos", "copies"):
        (tmp_path / name).mkdir()
    for n in range(2):
        photo = save_picture(tmp_path / f"photos/{n}.png", n, (48, 60))
        for style in ("wave", "night"):
            shutil.copy(photo, tmp_path / f"copies/{n}_in_{style}.png")
    return {"content": "photos", "style": paintings[:2], "size": 48, "metrics": ["ssim"]}


COPIES = "copies:pattern={content}_in_{style}"


@pytest.mark.filterwarnings("ignore:copies")
def test_methods_models_and_folders_on_the_same_pairs(quickly, seeded_encoder, tmp_path, capsys):
    nstjax.save(nstjax.init("johnson", "tiny", styles=["wave"]), "one.safetensors")
    gatys = "gatys:steps=2,start=noise,style-layers=[relu1_1],content_layers=[relu1_2],name=slow"
    entries = ["one.safetensors", f"{gatys},encoder={seeded_encoder}", COPIES]
    own = {
        "metrics": ["vgg", "ssim", "noise", "warping"],
        "encoder": seeded_encoder,
        "seeds": "0-1",
    }
    words = ["compare", *entries, *flags(quickly | own), "-o", "out"]
    assert main(words) == 0
    rows = by_name(table(tmp_path / "out/results.csv"))
    assert {name: (row["pairs"], row["of"]) for name, row in rows.items()} == {
        "copies": ("4", "2"),
        "slow": ("4", "2"),
        "one": ("2", "3"),
    }
    assert (float(rows["copies"]["ssim"]), rows["copies"]["seconds"]) == (pytest.approx(1), "")
    for name in ("seconds", "noise_gain", "warping_error", "style_vgg"):
        low, mean, high = (float(rows["slow"][name + end]) for end in ("_low", "", "_high"))
        assert 0 <= low < mean < high
    pictures = [row for row in table(tmp_path / "out/pictures.csv") if row["name"] == "slow"]
    assert len({row["ssim"] for row in pictures}) == 8

    painted = nstjax.stylize("out/inputs/content/1.png", weights="one.safetensors")
    assert_close(np.asarray(Image.open("out/one/1--wave.png")) / 255, painted, 0.003)
    again = nstjax.evaluate("out/one", **quickly)["ssim"]
    assert again["value"] == pytest.approx(float(rows["one"]["ssim"]))

    stored = (tmp_path / "out/slow/scores.json").read_text()
    assert str(tmp_path.parent) not in stored + (tmp_path / "out/report.html").read_text()
    assert main(words) == 0
    assert (tmp_path / "out/slow/scores.json").read_text() == stored  # It holds times.
    capsys.readouterr()
    assert main([word.replace("steps=2", "steps=3") for word in words]) == 2
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.pretrained
@pytest.mark.usefixtures("full_compiling")
def test_the_scores_of_inception_and_lpips(quickly, tmp_path, capsys):
    (tmp_path / "styles").mkdir()
    for n, style in np.ndindex(2, 2):
        path = quickly["style"][style]
        Image.open(path).crop((4, 0, 52, 48)).save(f"styles/{n}--{path.stem}.png")
    own = {"metrics": ["sifid", "artfid"], "lpips": "equal"}
    assert main(["evaluate", "styles", *flags(quickly | own), "-o", "scores.json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert json.loads((tmp_path / "scores.json").read_text())["scores"] == scores
    assert scores["sifid"]["value"] == pytest.approx(0, abs=1e-6)
    assert scores["lpips"]["value"] > 0.5
    assert scores["artfid"]["value"] == pytest.approx(1 + scores["lpips"]["value"], 1e-3)
    assert scores["artfid"]["protocol"]["extractor"] == "Inception-v3, torchvision"


@pytest.mark.parametrize(
    ("entries", "changes", "named"),
    [
        (["fats"], {}, "fats: is no model"),
        (["fast", "fast"], {}, "two entries are named fast"),
        (["fast:strenght=1"], {}, "--strenght"),
        (["fast:size=9"], {}, "all share --size"),
        (["stylegan"], {}, "paints no photo"),
        (["johnson"], {}, "paints only van-gogh"),
        (["copies"], {}, "no picture named like 0--wave"),
        (["wide"], {}, "another shape"),
        (["fast"], {"content": ["photos", "photos/0.png"]}, "the same photo"),
        (["fast"], {"style": "missing.png"}, "missing.png"),
        (["fast"], {"rank_by": "lpips"}, "needs lpips"),
        (["fast"], {"metrics": ["resnet"], "resnet": "none"}, "none: --resnet"),
        (["fast"], {"out": "photos"}, "holds other files"),
    ],
)
def test_refusals_come_before_any_work(quickly, tmp_path, capsys, entries, changes, named):
    (tmp_path / "wide").mkdir()
    Image.fromarray(picture(0, 20, 60)).save("wide/0--wave.png")
    assert main(["compare", *entries, *flags(quickly | {"out": "out"} | changes)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert not (tmp_path / "out").exists()
