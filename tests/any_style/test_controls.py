"""The controls, on the bundled models."""

import functools

import chex
import jax
import numpy as np
import pytest
from PIL import Image, ImageOps

import nstjax
from nstjax.cli.main import main
from nstjax.files.reading import Works
from nstjax.methods.sheet import sheet_of
from tests.networks.test_every_method import ANY_STYLE
from tests.support import EXAMPLES, assert_close, compilations, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

PHOTO = np.asarray(ImageOps.fit(Image.open(EXAMPLES / "rocket.jpg"), (128, 96))) / np.float32(255)
BLUE = np.asarray(ImageOps.fit(Image.open(EXAMPLES / "starry_night.jpg"), (192, 160)))
RED = BLUE[:, ::-1, ::-1]
LEFT = np.tile(np.arange(128) < 64, (96, 1))

load = functools.cache(nstjax.load)


def redness(image):
    return np.mean(image[..., 0] - image[..., 2])


def coarse_light(image):
    return image.mean(2).reshape(12, 8, 16, 8).mean((1, 3)).ravel()


@pytest.mark.parametrize("method", ANY_STYLE)
def test_a_bundled_model_follows_its_style_and_numbers_compile_nothing(method):
    model = load(method).redesigned(view_size=192)

    def paint(styles, shares=None, content=PHOTO, **numbers):
        code = model.blend([model.encode_style(style, **numbers) for style in styles], shares)
        return model.paint(content, None, code, 0)

    red = paint([RED, BLUE], [1, 0])
    with compilations() as compiled:
        mixed, blue = paint([RED, BLUE]), paint([RED, BLUE], [0, 1])
        faint = paint([RED, RED], strength=0.3)
        larger = paint([RED, RED], scale=2.5)
        flat = paint([np.zeros((1, 1, 3)), BLUE[..., 0]], content=np.ones((5, 9, 3), "f"))
    assert not compiled
    assert redness(red) - 0.03 > redness(mixed) > redness(blue) + 0.03
    assert np.corrcoef(coarse_light(blue), coarse_light(PHOTO))[0, 1] > 0.5
    assert np.abs(faint - PHOTO).mean() < 0.7 * np.abs(red - PHOTO).mean()
    assert np.abs(larger - red).mean() > 0.002
    assert np.isfinite(flat).all()
    assert model.card["terms"]
    assert model.header.recipe["exclude"] == ["coco_*"]
    assert "/" not in str(model.header.recipe | {"terms": ""})


def test_the_command_and_the_model_agree():
    model = load("fast")
    assert_close(
        nstjax.stylize(PHOTO, BLUE), model.run(PHOTO, model.encode_style(BLUE), tuned=False), 1e-3
    )


def test_larger_strokes_come_from_the_same_program():
    def grain(image):
        return np.abs(np.diff(image, axis=1)).mean()

    plain = np.tile(np.linspace(0.2, 0.8, 200)[:, None, None], (1, 240, 3))
    usual = nstjax.stylize(plain, BLUE)
    with compilations() as compiled:
        large = nstjax.stylize(plain, BLUE, style_scale=3, strength=0.9)
        small = nstjax.stylize(plain, BLUE, style_scale=0.5)
    assert not compiled
    assert grain(large) < 0.6 * grain(usual) > 0.005
    assert np.abs(small - usual).mean() > 0.01


def test_each_region_gets_its_style_and_the_rest_stays():
    right, dot = ~LEFT, np.zeros_like(LEFT)
    right[48:], dot[90, 120] = False, True
    result = nstjax.stylize(PHOTO, [RED, BLUE, RED, RED], masks=[LEFT, right, dot, dot & LEFT])
    assert redness(result[LEFT]) > 0.1 > -0.1 > redness(result[right])
    rest = ~(LEFT | right | dot)
    assert_close(result[rest], PHOTO[rest])


def test_what_a_style_mask_or_alpha_hides_has_no_effect():
    mask = np.tile(np.arange(192) < 96, (160, 1))
    halves = [np.where(mask[..., None], RED, hidden) for hidden in (BLUE, 0 * BLUE)]
    contents = [np.dstack([np.where(LEFT[..., None], PHOTO, hidden), LEFT]) for hidden in (0, 1)]
    one, other = (
        nstjax.stylize(c, s, style_masks=mask) for c, s in zip(contents, halves, strict=True)
    )
    assert np.array_equal(one, other)
    assert redness(one[LEFT]) > 0.1
    assert np.array_equal(one[..., 3], LEFT)


@pytest.fixture
def artist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "artist").mkdir()
    Image.fromarray(np.uint8(PHOTO * 255)).save("photo.png")
    for name, pixels in {"red": RED, "blue": BLUE}.items():
        Image.fromarray(pixels).save(f"artist/{name}.png")
    return tmp_path / "artist"


def test_a_folder_keeps_the_colours_that_a_blend_averages_and_replays(artist):
    def colorfulness(image):
        return np.abs(image[..., 0] - image[..., 2]).mean()

    together = nstjax.stylize("photo.png", artist, output="out.png")
    assert colorfulness(together) > 0.7 * colorfulness(BLUE / 255)
    assert np.array_equal(nstjax.replay("out.png"), together)
    with pytest.raises(nstjax.InputError, match="also an input"):
        nstjax.stylize("photo.png", artist, output=artist / "red.png", overwrite=True)


def test_a_saved_code_paints_as_its_picture_and_only_for_its_model(artist, capsys):
    assert main(["encode", "artist/red.png", "-o", "red.safetensors"]) == 0
    expected = nstjax.stylize(PHOTO, RED, strength=0.5)
    assert np.array_equal(nstjax.stylize(PHOTO, "red.safetensors", strength=0.5), expected)
    nstjax.save(load("fast"), "model.safetensors")
    np.save("word.npy", np.ones(5))
    for words, named in {
        "stylize photo.png red.safetensors -o o.png --method adain": "code for --method fast",
        "stylize photo.png red.safetensors -o o.png --style-scale 0.5": "is no picture",
        "stylize photo.png model.safetensors -o o.png": "--weights",
        "stylize photo.png word.npy -o o.png": "takes none",
        "stylize photo.png word.npy -o o.png --method zmnet": "384 numbers",
        "stylize photo.png artist -o o.png --method cin": "no folder",
        "encode artist -o red.safetensors": "--overwrite",
        "encode red.safetensors -o red.safetensors --overwrite": "also an input",
        "encode artist -o o.png": ".safetensors",
        "encode artist -o o.safetensors --method gatys": "any style",
        "encode photo.png -o o.safetensors --invent 1": "at least two",
    }.items():
        capsys.readouterr()
        assert main(words.split()) == 2
        assert named in capsys.readouterr().err


def test_a_trained_name_wins_over_a_folder_of_that_name(artist):
    artist.rename("munch_the-scream")
    assert nstjax.stylize(PHOTO, "munch_the-scream", method="cin", strength=0).shape == PHOTO.shape


def test_invented_styles_depend_on_the_seed(artist):
    model = load("fast")
    one, again, other = (model.sample_style(artist, seed) for seed in (0, 0, 3))
    chex.assert_trees_all_equal(one, again, nstjax.encode(artist, invent=0))
    results = [nstjax.stylize(PHOTO, style) for style in (one, other, RED, BLUE)]
    assert all(np.abs(results[0] - x).mean() > 0.01 for x in results[1:])


def test_a_batch_of_codes_paints_as_each_does_and_has_gradients():
    model = nstjax.init("fast", "tiny")
    contents, styles = (np.stack([picture(n + k, 64, 64) for k in (0, 1)]) / 255 for n in (0, 2))

    @jax.jit
    def run(styles):
        paint = functools.partial(model.apply, model.params)
        batch, pull_back = jax.vjp(lambda s: paint(contents, model.encode(model.params, s)), styles)
        return (
            batch,
            jax.vmap(paint)(contents, model.encode(model.params, styles)),
            pull_back(batch),
        )

    batch, mapped, (gradient,) = run(styles)
    assert_close(batch, mapped)
    assert np.isfinite(gradient).all()
    assert gradient.any()


@pytest.mark.parametrize("seed", range(12))
def test_a_sheet_weighs_only_the_styles_own_pixels(seed):
    rng = np.random.default_rng(seed)
    works = []
    for _ in range(rng.choice([1, 1, 3, 16])):
        pixels = np.zeros((*np.exp(rng.uniform(0, 6, 2)).astype(int), 4))
        pixels[..., 2] = 1  # Hidden blue, around visible red.
        pixels[rng.integers(len(pixels)) :, : 1 + rng.integers(pixels.shape[1])] = 1, 0, 0, 1
        works.append(pixels)
    rgb, weights, _ = sheet_of(Works(tuple(works)), 128, np.exp(rng.uniform(-3, 3)))
    assert (rgb.shape, weights.shape) == ((128, 128, 3), (128, 128))
    assert_close(np.tensordot(weights, rgb, 2) / weights.sum(), np.array([1, 0, 0]), 1e-3)
