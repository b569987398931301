import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import nstjax
from nstjax.apps.drawing import METHODS
from nstjax.cli.main import main
from tests.support import picture, save_picture

NAMES = [method.name for method in METHODS]
RAMP = np.tile(np.linspace(0, 1, 160), (64, 1))


def draw(method, image, **options):
    if image.ndim == 2:
        image = np.dstack([image] * 3).astype(np.float32)
    return nstjax.stylize(image, method=method, **options)


def light(method, image, **options):
    return draw(method, image, **options).mean(-1)


def halves(left, right):
    return np.tile(np.repeat([left, right], 48), (96, 1))


def test_painterly_strokes_follow_edges():
    stripes = np.tile(0.5 + 0.1 * np.sin(np.arange(96) / 6), (96, 1))
    options = {"brushes": [4], "value_jitter": 0.6, "relief": 0}
    for turn in (np.asarray, np.transpose):
        marks = turn(light("painterly", turn(stripes), **options)) - stripes
        assert abs(np.diff(marks, axis=1)).mean() > 2 * abs(np.diff(marks, axis=0)).mean()


def test_finer_brushes_add_detail():
    photo = cv2.resize(picture(0, 96, 96)[::8, ::8], (96, 96), interpolation=cv2.INTER_NEAREST)
    broad, fine = (
        abs(draw("painterly", photo, brushes=brushes, saturation=1, threshold=10) - photo / 255)
        for brushes in ([20], [20, 8, 3])
    )
    assert fine.mean() < 0.7 * broad.mean()


def test_blurred_ink_follows_the_tone():
    drawn = light("pen-and-ink", RAMP, lighten=0, outlines=0, size=320, style_scale=4)
    wanted = np.linspace(0, 1, 320)
    assert abs(gaussian_filter(drawn, 8) - wanted).mean() < 0.06
    assert (abs(drawn - wanted) > 0.2).mean() > 0.3  # By lines, not by greys.


def test_pencil_lines_lie_on_edges():
    columns = light("pencil", halves(0.3, 0.8), shading=0).mean(0)
    assert abs(columns.argmin() - 47.5) < 2
    assert columns.min() < 0.7
    assert min(columns[:40].min(), columns[56:].min()) > 0.95


def test_pencil_shading_keeps_the_order_of_tones():
    drawn = light("pencil", RAMP)
    assert (np.diff(drawn.reshape(64, 5, 32).mean((0, 2))) > 0.03).all()


def test_cartoon_makes_steps_and_lines():
    row = light("cartoon", RAMP, levels=4, outlines=0)[32]
    assert np.sort(np.bincount(np.rint(row * 50).astype(int)))[-4:].sum() > 0.9 * len(row)
    columns = light("cartoon", halves(0.5, 0.9)).mean(0)
    assert abs(columns.argmin() - 47.5) < 2
    assert columns.min() < 0.6 * columns[10]


def test_washes_darken_at_their_rims():
    plain, rimmed = (
        light("watercolor", halves(0.5, 1.0), edge_darkening=amount, wobble=0) for amount in (0, 2)
    )
    gathered = (plain - rimmed).mean(0)
    assert gathered[44:48].mean() > 0.03 + gathered[:24].mean()


def test_crayon_keeps_hues_and_pressure_fills_the_grain():
    blue = np.full((64, 64, 3), (40, 80, 200), np.uint8)
    soft, hard = (draw("crayon", blue, pressure=pressure) for pressure in (0.4, 2.5))
    assert (np.diff(soft.mean((0, 1))) > 0.05).all()
    assert (soft[..., 0] > 0.6).mean() > 0.2 + (hard[..., 0] > 0.6).mean()


def test_ink_wash_leaves_light_bare_and_creeps():
    dry, wet = (light("ink-wash", halves(0.1, 0.95), bleed=b, outlines=0) for b in (0, 3))
    assert dry[:, 70:].min() > 0.88
    assert dry[:, :40].mean() < 0.3
    assert wet[:, 51:55].mean() < dry[:, 51:55].mean() - 0.02


def test_pixel_art_has_square_cells_and_few_colours():
    drawn = draw("pixel", picture(1, 101, 123), colors=6, style_scale=5)
    assert len(np.unique(drawn.reshape(-1, 3), axis=0)) == 6
    assert np.array_equal(drawn, drawn[::5, ::5].repeat(5, 0).repeat(5, 1)[:101, :123])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", NAMES)
def test_odd_inputs(method):
    cut_out = np.dstack([picture(2, 19, 23), picture(3, 19, 23)[..., :1]])
    for image, options in (
        (picture(0, 1, 1), {}),
        (picture(0, 1, 97), {}),
        (picture(0, 83, 2), {}),
        (np.zeros((17, 13, 3), np.uint8), {}),
        (np.full((17, 13, 3), 255, np.uint8), {}),
        (cut_out, {"style_scale": 0.01}),
        (picture(0, 131, 97), {"style_scale": 100}),
    ):
        drawn = draw(method, image, **options)
        assert (drawn.shape, drawn.dtype) == (image.shape, np.float32)
        assert ((drawn >= 0) & (drawn <= 1)).all()


@pytest.mark.parametrize("method", NAMES)
def test_a_seed_fixes_the_picture(method):
    first, again, other = (draw(method, picture(4, 32, 40), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.array_equal(first, other) == (method == "cartoon")


def test_the_command_replays_and_refuses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_picture(tmp_path / "in.png")
    method = ["--method", "painterly", "--preset", "pointillist"]
    assert main(["stylize", "in.png", *method, "--brushes", "6", "3", "-o", "out.png"]) == 0
    assert main(["replay", "out.png", "-o", "again.png"]) == 0
    assert np.array_equal(Image.open("out.png"), Image.open("again.png"))
    for words, named in ((["in.png"], "STYLE"), (["--opacity", "7"], "--opacity")):
        capsys.readouterr()
        assert main(["stylize", "in.png", *words, *method, "-o", "bad.png"]) == 2
        assert named in capsys.readouterr().err
