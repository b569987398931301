import itertools

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import nstjax
from nstjax.apps.patchwork.quilting import cheapest_cuts
from nstjax.apps.patchwork.text_effects import measured
from nstjax.cli.main import main
from nstjax.errors import InputError
from tests.support import EXAMPLES, flags, picture

DEEP = pytest.param("deep-analogy", marks=pytest.mark.slow)
ANY_PICTURE = ["quilting", "analogies", DEEP]


def paint(method, content, *styles, **options):
    return np.asarray(nstjax.stylize(content, list(styles), method=method, **options))


def example(name, size):
    return np.asarray(Image.open(EXAMPLES / f"{name}.jpg").resize(size))


def rings(size, width, *circles):
    glyph = np.zeros(size, np.uint8)
    for x, y, radius in circles:
        cv2.circle(glyph, (x, y), radius, 255, width)
    return glyph


def decorated(glyph, width):
    """Red strokes in a green glow, which is as wide as they are."""
    glow = np.exp(-ndimage.distance_transform_edt(glyph == 0) / width) * (glyph == 0)
    return np.uint8(np.dstack([glyph, 255 * glow, 0 * glow + 40]))


PLAIN = rings((96, 96), 10, (48, 48, 22))


@pytest.fixture
def needs(method, seeded_encoder):
    return {"encoder": seeded_encoder} if method == "deep-analogy" else {}


def test_cuts_equal_a_brute_force_search():
    errors = np.random.default_rng(0).random((8, 6, 4))
    paths = np.array(list(itertools.product(range(4), repeat=6)))
    paths = paths[np.abs(np.diff(paths)).max(1) <= 1]
    best = paths[errors[:, np.arange(6), paths].sum(2).argmin(1)]
    np.testing.assert_array_equal(cheapest_cuts(errors), best)


def test_quilting_continues_a_periodic_texture():
    made = paint("quilting", np.tile(picture(0, 7, 9), (8, 7, 1)), size=150)
    assert made.shape == (133, 150, 3)
    np.testing.assert_array_equal(made[7:, 9:], made[:-7, :-9])
    assert made.std() > 0.05


def test_quilting_follows_the_content_with_the_styles_own_pixels():
    content, style = example("rocket", (96, 72)), example("starry_night", (96, 72))
    made = paint("quilting", content, style)
    assert {*map(tuple, np.rint(made * 255).reshape(-1, 3))} <= {*map(tuple, style.reshape(-1, 3))}
    tones = [ndimage.gaussian_filter(x.mean(2), 2).ravel() for x in (made, content)]
    assert np.corrcoef(tones)[0, 1] > 0.8


def test_analogies_learn_a_known_filter():
    rng = np.random.default_rng(0)
    source, content = (
        np.float32(0.5 + 1.5 * ndimage.gaussian_filter(rng.normal(size=(96, 96)), 4)).clip(0, 1)
        for _ in range(2)
    )
    made = paint("analogies", content, 1 - source, source=source)
    assert np.abs(made[..., 0] - (1 - content)).mean() < 0.25 * content.std()


def test_texture_by_numbers_fills_each_label_from_its_own_region():
    known = np.uint8(255 * (np.indices((64, 64))[1] < 32))
    style = np.uint8(picture(0, 64, 64) // 3 + np.dstack([known, 0 * known, 255 - known]) // 2)
    made = paint("analogies", known.T, style, source=known, preset="texture-by-numbers")
    redder = made[..., 0] > made[..., 2]
    assert redder[:28].all()
    assert not redder[36:].any()


def test_distance_is_0_on_the_skeleton_and_1_on_the_outline():
    ink = np.zeros((61, 120), np.float32)
    ink[20:41, 10:110] = 1
    glyphs = measured(ink)
    expected = np.abs(np.arange(61) - 30) / 10.5
    np.testing.assert_allclose(glyphs.distance[:, 60], expected, atol=0.1)


@pytest.mark.parametrize("width", [6, 16])
def test_text_effects_redraw_a_known_effect_at_another_stroke_width(width):
    glyphs = rings((120, 200), width, (52, 60, 28), (146, 60, 28))
    made = paint("text-effects", glyphs, decorated(PLAIN, 10), source=PLAIN)
    assert np.abs(made - decorated(glyphs, width) / 255).mean() < 0.03


def test_glyphs_may_be_dark_light_or_on_nothing():
    glyphs, style = rings((60, 70), 8, (35, 30, 15)), decorated(PLAIN, 10)
    expected = paint("text-effects", glyphs, style, source=PLAIN)
    cut_outs = [np.dstack([np.full_like(glyphs, ink)] * 3 + [glyphs]) for ink in (0, 255)]
    for content in (255 - glyphs, *cut_outs):
        made = paint("text-effects", content, style, source=255 - PLAIN)
        np.testing.assert_array_equal(made, expected)


@pytest.mark.slow
def test_deep_analogy_recovers_a_known_shift(seeded_encoder):
    scene = example("starry_night", (80, 80))
    content, style = scene[:64, :64], scene[5:69, 11:75] // 2 + 60
    made = paint("deep-analogy", content, style, encoder=seeded_encoder)
    assert np.abs(made - (content // 2 + 60) / 255)[12:, 18:].mean() < 0.01


@pytest.mark.parametrize("method", ANY_PICTURE)
def test_odd_inputs_give_finite_pictures_of_the_size_asked(method, needs):
    flat = np.full((19, 23, 3), 80, np.uint8)
    for content, style, scale in [
        (picture(0, 1, 1), picture(1), 1),
        (picture(0, 2, 31), picture(1, 1, 1), 1),
        (picture(0, 29, 1), picture(1, 2, 30), 1),
        (picture(0, 23, 29), picture(1), 0.01),
        (flat, flat, 1),
    ]:
        made = paint(method, content, style, style_scale=scale, **needs)
        assert made.shape == content.shape
        assert np.isfinite(made).all()


@pytest.mark.parametrize("size", [(1, 9), (40, 3), (33, 47)])
@pytest.mark.parametrize("scale", [0.01, 3])
def test_text_effects_decorate_a_single_pixel(size, scale):
    dot = np.zeros(size, np.uint8)
    dot[size[0] // 2, size[1] // 2] = 255
    made = paint("text-effects", dot, decorated(PLAIN, 10), source=PLAIN, style_scale=scale)
    assert made.shape == (*size, 3)
    assert np.isfinite(made).all()


@pytest.mark.parametrize("method", [*ANY_PICTURE, "text-effects"])
def test_hidden_pixels_are_never_copied(method, needs):
    glyph = rings((32, 32), 4, (16, 16, 8))
    style = np.dstack([picture(1, 32, 32), glyph])
    other = np.where(glyph[..., None] > 0, style, np.uint8([255, 0, 255, 0]))
    options = {"source": glyph} if method == "text-effects" else needs
    np.testing.assert_array_equal(*(paint(method, glyph, x, **options) for x in (style, other)))


@pytest.mark.parametrize(
    ("method", "content", "count", "options", "message"),
    [
        ("quilting", PLAIN, 2, {}, "STYLE: 2 given"),
        ("quilting", PLAIN, 1, {"size": 4000, "style_scale": 100}, "GB"),
        ("analogies", PLAIN, 0, {}, "STYLE: 0 given"),
        ("analogies", PLAIN, 1, {"source": PLAIN[:50]}, "--source: 96x50"),
        ("text-effects", PLAIN, 1, {}, "--source: .* plain glyph"),
        ("text-effects", PLAIN, 1, {"source": PLAIN[:80]}, "--source: 96x80"),
        ("text-effects", PLAIN, 1, {"source": 0 * PLAIN}, "--source: shows no glyph"),
        ("text-effects", PLAIN[:1, :1], 1, {"source": PLAIN}, "content: shows no glyph"),
        ("deep-analogy", PLAIN, 1, {"size": 60_000}, "GB"),
    ],
)
def test_refusals(method, content, count, options, message):
    with pytest.raises(InputError, match=message):
        paint(method, content, *[decorated(PLAIN, 10)] * count, **options)


@pytest.mark.parametrize("method", [*ANY_PICTURE, "text-effects"])
def test_the_command_runs_and_replays(method, needs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PLAIN).save("plain.png")
    Image.fromarray(decorated(PLAIN, 10)).save("style.png")
    options = {"source": "plain.png"} if method in ("analogies", "text-effects") else needs
    words = flags({"method": method, "size": 32, "seed": 3, **options})
    assert main(["stylize", "plain.png", "style.png", "-o", "out.png", *words]) == 0
    assert main(["replay", "out.png", "-o", "again.png"]) == 0
    np.testing.assert_array_equal(Image.open("out.png"), Image.open("again.png"))
