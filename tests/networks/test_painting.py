"""Trained networks under `nstjax stylize` and its controls."""

import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.cli.main import main
from nstjax.methods import METHODS
from tests.support import assert_close, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

PHOTO = picture(3, 64, 96) / np.float32(255)
LEFT = np.tile(np.arange(96) < 48, (64, 1))


def paint(method, *styles, **options):
    return nstjax.stylize(
        PHOTO, [METHODS[method].styles[n] for n in styles], method=method, **options
    )


def test_the_command_matches_the_model_and_replays(pair, tmp_path):
    name, out = METHODS["cin"].styles[1], tmp_path / "out.png"
    weights = ["--weights", str(METHODS["cin"].bundled)]
    assert main(["stylize", str(pair[0]), name, "-o", str(out), *weights]) == 0
    model = nstjax.load("cin")
    expected = model(pair[0], model.encode_style(name))
    assert np.abs(np.asarray(Image.open(out)) - 255 * expected).max() < 0.6
    assert_close(nstjax.replay(out), expected, 1e-3)


def test_strength_size_scale_and_colours():
    full = paint("johnson")
    assert_close(paint("johnson", 0, strength=0.25), 0.75 * PHOTO + 0.25 * full)
    assert np.array_equal(paint("johnson", strength=0), PHOTO)
    assert paint("johnson", size=48).shape == (32, 48, 3)

    def roughness(image):
        return np.abs(np.diff(image, axis=1)).mean()

    assert roughness(paint("johnson", style_scale=2)) < 0.75 * roughness(full)
    kept = paint("johnson", keep_colors=True)
    chroma = [image - image.mean(2, keepdims=True) for image in (kept, full, PHOTO)]
    assert np.abs(chroma[0] - chroma[2]).mean() < 0.3 * np.abs(chroma[1] - chroma[2]).mean()


@pytest.mark.parametrize("method", ["cin", "stylebank"])
def test_blends_and_regions(method):
    first, second = paint(method, 0), paint(method, 1)
    apart = np.abs(first - second).mean()
    assert_close(paint(method, 0, 1, style_weights=[0, 2]), second)
    blend = paint(method, 0, 1)
    assert 0.1 * apart < np.abs(blend - first).mean() < apart
    halves = paint(method, 0, 1, masks=[LEFT, ~LEFT])
    assert np.abs(halves - first)[:, :24].mean() < 0.05 * apart
    assert np.abs(halves - second)[:, -24:].mean() < 0.05 * apart
    assert_close(paint(method, 0, masks=LEFT)[:, 49:], PHOTO[:, 49:])


def test_msgnet_takes_any_picture():
    one, other = (nstjax.stylize(PHOTO, picture(n), method="msgnet") for n in (1, 2))
    assert np.abs(one - other).mean() > 1e-3


def test_the_seed_varies_a_diverse_network():
    first, again, other = (paint("texture-net-v2", seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert np.abs(first - other).mean() > 0.02


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--method cin", "STYLE: name one"),
        ("monet --method cin", "monet: this cin model paints"),
        ("painting.png --method johnson", "painting.png: this johnson model paints"),
        ("--method johnson --preset paper", "--weights"),
        ("--method johnson --steps 3", "--steps"),
        ("--method johnson --size 60000", "fits"),
        ("--weights missing", "missing"),
        ("--weights painting.png", "painting.png: not"),
        (f"--method johnson --weights {METHODS['cin'].bundled}", "is a model of cin"),
    ],
)
def test_refusals(pair, monkeypatch, capsys, words, named):
    monkeypatch.chdir(pair[0].parent)
    assert main(["stylize", "photo.png", *words.split(), "-o", "out.png"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
