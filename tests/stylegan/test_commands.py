import dataclasses
import json
import shutil

import av
import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.cli.main import main
from nstjax.files.model import Style
from nstjax.methods import METHODS
from tests.stylegan.support import seeded_model
from tests.support import assert_close, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


@pytest.fixture(scope="module")
def model():
    model = seeded_model()
    header = model.header.model_copy(update={"styles": (Style(name="smile"),)})
    return dataclasses.replace(model, header=header, codes=np.eye(16, dtype=np.float32)[:1])


@pytest.fixture
def run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nstjax.save(model, "model.safetensors")
    return lambda line: main([*line.split(), "--weights", "model.safetensors", "-q"])


def read(path):
    return np.asarray(Image.open(path))


def as_bytes(images):
    return np.rint(np.asarray(images) * 255)


def cells(figure, side=16):
    return figure.reshape(-1, side, figure.shape[1] // side, side, 3).swapaxes(1, 2)


def test_pictures_figures_and_videos(run, model, tmp_path):
    assert run("generate --seeds 3-5,9,3 -o out --truncation 0.5") == 0
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["seed0003.png", "seed0004.png", "seed0005.png", "seed0009.png"]
    assert np.array_equal(read("out/seed0009.png"), as_bytes(model(9, 0.5)))
    assert main(["replay", "out/seed0009.png", "-o", "again.png"]) == 0
    assert np.array_equal(read("again.png"), read("out/seed0009.png"))
    assert run("generate --seeds 8-9 -o out") == 2
    assert not (tmp_path / "out/seed0008.png").exists()

    def figure(name, **options):
        return cells(nstjax.generate([0, 1], weights=model, figure=name, **options))

    own, w = model([0, 1]), model.styles_of([0, 1, 7])
    mixing = figure("mixing", mix_seeds=7)
    assert mixing.shape[:2] == (7, 2)
    assert np.array_equal(mixing[:, 0][1:], np.tile(own, (3, 1, 1, 1)))
    assert_close(mixing[4, 1], model.paint(model.mix(w[1:2], w[2:], [2, 3]))[0])
    truncation = figure("truncation")
    assert_close(truncation[:, :2], np.stack([own, model([0, 1], 0.7)], 1))
    assert_close(truncation[0, 3], truncation[1, 3])
    assert_close(figure("noise")[:, :2], np.stack([own, model([0, 1], noise="none")], 1))
    draws = model.paint(w[[0] * 100], model.noise_for(range(100)))
    deviation = draws.std(0).mean(-1)
    assert_close(figure("variation")[0, 4, ..., 0], deviation / deviation.max(), 1e-3)
    assert_close(figure("edit", edit="smile")[:, 6], model.paint(w[:2] + 2 * model.codes[0]))

    for space in "wz":
        assert run(f"generate --seeds 0-1 --frames 4 --space {space} -o {space}/%d.png") == 0
        frames = np.array([read(f"{space}/{n}.png") for n in range(1, 9)], float)
        assert np.abs(frames[[0, 4]] - as_bytes(own)).max() <= 1
    assert np.abs(read("w/3.png") - as_bytes(model.paint(w[:2].mean(0)[None])[0])).max() <= 1
    assert run("generate --seeds 0-2 --frames 5 --fps 10 -o trip.mp4") == 0
    with av.open("trip.mp4") as video:
        assert (len(list(video.decode())), video.duration) == (15, 1_500_000)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("generate --seeds 7-3 -o out", "--seeds"),
        ("generate --seeds 0-4000000000 -o out", "at most"),
        ("generate --truncation nan -o out", "--truncation"),
        ("generate --edit frown -o out", "smile"),
        ("generate --seeds 1 -o out.mp4", "two seeds"),
        ("generate --seeds 1 --figure mixing -o out.png", "two seeds"),
        ("generate --latents model.safetensors -o out", "--weights"),
        ("generate -o out.txt", "must end in"),
        ("project missing.png -o out", "missing.png"),
        ("evaluate --metrics fid", "--content"),
        ("directions --labels nowhere -o out.safetensors", "nowhere"),
        ("stylize a.png b.png -o out.png", "nstjax generate"),
    ],
)
def test_refusals(run, tmp_path, capsys, line, named):
    assert run(line) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert named in message
    assert [path.name for path in tmp_path.iterdir()] == ["model.safetensors"]


def test_projection_finds_a_generated_picture_again(run, model, seeded_encoder, capsys):
    target = as_bytes(model(4, truncation=0.7))
    Image.fromarray(np.uint8(target)).save("target.png")
    assert (
        run(f"project target.png -o found.png --steps 80 --lpips equal --encoder {seeded_encoder}")
        == 0
    )
    start = np.abs(as_bytes(model(4, truncation=0)) - target).mean()
    assert np.abs(read("found.png") - target).mean() < 0.6 * start
    assert run("generate --latents found.safetensors -o out") == 0
    assert np.array_equal(read("out/found.png"), read("found.png"))
    with pytest.raises(nstjax.InputError, match="another model"):
        nstjax.generate(latents="found.safetensors", weights=seeded_model(latent=8))
    shutil.copy("target.png", "kept.png")
    assert run("project target.png -o . --overwrite") == 2
    assert "also an input" in capsys.readouterr().err


@pytest.mark.usefixtures("full_compiling")
def test_scores_and_directions(run, model, tmp_path, capsys):
    """Pictures are labelled by their brightness, which the direction must then raise."""
    images = model(range(200), truncation=1.0, noise="random")
    light = images.mean((1, 2, 3))
    for index, image in enumerate(images):
        folder = tmp_path / "real" / ("light" if light[index] > np.median(light) else "dark")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(as_bytes(image))).save(folder / f"{index}.png")
    metrics = "--metrics fid kid separability"
    common = "--labels real --samples 400 --classifier-steps 150 --devices 2"
    assert run(f"evaluate --content real --extractor pixels {metrics} {common} -o s.json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert json.loads((tmp_path / "s.json").read_text())["scores"] == scores
    assert (scores["fid"]["protocol"]["real"], scores["kid"]["protocol"]["generated"]) == (200, 400)
    assert scores["separability, w"]["protocol"]["balanced_accuracy"]["light"] > 0.75
    assert 1 <= scores["separability, w, by side"]["value"] < 2

    (tmp_path / "other").mkdir()
    for seed in range(200):
        Image.fromarray(picture(seed, 16, 16)).save(tmp_path / f"other/{seed}.png")
    other = nstjax.evaluate(
        model, content="other", extractor="pixels", samples=400, metrics=["fid"]
    )
    assert scores["fid"]["value"] < 0.3 * other["fid"]["value"]

    assert run(f"directions {common} -o edited.safetensors") == 0
    edited = nstjax.load("edited.safetensors")
    assert list(edited.directions) == ["smile", "dark", "light"]
    w = edited.styles_of(range(30))
    darker, lighter = (edited.paint(edited.edit(w, "light", n)).mean() for n in (-2, 2))
    assert lighter - darker > light.std()


def test_the_bundled_model_draws_varied_clothes_on_black(tmp_path):
    model, path = nstjax.load("stylegan"), METHODS["stylegan"].bundled
    assert 2e6 < path.stat().st_size < 3.2e6
    assert "Fashion-MNIST" in model.card["terms"]
    assert "/" not in str(model.header.recipe | {"terms": ""})
    images = model(range(64), truncation=1.0)[..., 0]
    assert images[:, [0, -1]].mean() < 0.03 < 0.3 < images[:, 12:20, 12:20].mean()
    assert images.std(0)[4:-4, 4:-4].mean() > 0.2

    def tallness(attribute):
        edited = model.paint(model.edit(model.styles_of(range(32)), attribute, 4))[..., 0] > 0.2
        return edited.any(2).sum() / edited.any(1).sum()

    assert tallness("trouser") > 1.5 > 0.7 > tallness("sneaker")
