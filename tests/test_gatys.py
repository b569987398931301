import warnings

import jax
import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.methods import controls, find_method
from nstjax.methods.base import Inputs
from nstjax.methods.gatys.painter import GatysPainter, plan_stages
from nstjax.optimize.descent import descend
from nstjax.picture import Picture
from tests.support import EXAMPLES, assert_close, picture

CONTENT, STYLE = picture(0), picture(1)
RED, BLUE = (np.uint8(picture(2) * tint) for tint in ([1, 0.2, 0.2], [0.2, 0.2, 1]))
pytestmark = pytest.mark.slow

LEFT = np.tile(np.arange(56) < 28, (48, 1))


def loss_of(image, options, content=CONTENT, style=STYLE):
    inputs = Inputs(Picture(content, ""), (Picture(style, ""),), (1.0,), ())
    changes = {name: value for name, value in options.items() if name != "method"}
    painter = GatysPainter(find_method("gatys").configure("default", changes))
    objective = painter.objective(inputs, image.shape[:2])
    return jax.jit(lambda objective, x: sum(objective.terms(x).values()))(objective, image)


def redness(image):
    return np.mean(image[..., 0] - image[..., 2])


def change(image):
    return np.abs(image - CONTENT / 255).mean()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"style_loss": "gram", "optimizer": "adam"},
        {"style_loss": "mean-variance", "pooling": "average", "style_layers": ["relu2_1"]},
        {"style_loss": "patch", "style_layers": ["relu3_1"]},
    ],
    ids=str,
)
def test_the_loss_falls(quick, options):
    options = quick | options | {"steps": 15, "start": "content"}
    result = nstjax.stylize(CONTENT, STYLE, **options)
    assert (result.dtype, result.shape) == (np.float32, CONTENT.shape)
    assert 0 <= result.min() <= result.max() <= 1
    assert loss_of(result, options) < 0.8 * loss_of(CONTENT / np.float32(255), options)


@pytest.mark.pretrained
def test_the_defaults_paint_the_style_and_keep_the_content():
    paths = EXAMPLES / "rocket.jpg", EXAMPLES / "starry_night.jpg"
    photo, painting = (np.asarray(Image.open(path).resize((96, 64))) / 255 for path in paths)
    result = nstjax.stylize(photo, painting, method="gatys", steps=25)
    sky = np.s_[4:24, 16:40]
    assert np.diff(result[sky], axis=1).std() > 5 * np.diff(photo[sky], axis=1).std()
    assert np.abs(result.mean((0, 1)) - painting.mean((0, 1))).max() < 0.06
    assert np.corrcoef(result.ravel(), photo.ravel())[0, 1] > 0.4


def test_strength_runs_from_the_original_upwards(quick):
    changes = [change(nstjax.stylize(CONTENT, RED, strength=s, **quick)) for s in (0, 0.2, 1)]
    assert changes[0] < 1e-6 < changes[1] < changes[2]
    assert change(nstjax.stylize(CONTENT, RED, strength=0.01, **quick)) < 0.005


def test_blends_follow_their_weights(quick):
    blends = {
        w: nstjax.stylize(CONTENT, [RED, BLUE], style_weights=w, **quick)
        for w in ((3, 1), (1, 3), (6, 2), (1, 0))
    }
    assert redness(blends[1, 0]) > redness(blends[3, 1]) > redness(blends[1, 3])
    assert np.array_equal(blends[3, 1], blends[6, 2])
    assert np.array_equal(blends[1, 0], nstjax.stylize(CONTENT, RED, **quick))


def test_keep_colors_changes_only_the_brightness(quick):
    result = nstjax.stylize(CONTENT, RED, keep_colors=True, **quick)
    assert change(result) > 0.005
    assert np.abs(np.diff(result - CONTENT / 255, axis=2)).mean() < 1e-3


def test_masks_give_each_region_its_style(quick):
    small = LEFT[::4, ::4]
    result = nstjax.stylize(CONTENT, [RED, BLUE], masks=[small, ~small], **quick)
    assert redness(result[:, :24]) > 0.15
    assert redness(result[:, 32:]) < -0.15


@pytest.mark.parametrize("pixels", [0, 1, 500])
def test_what_no_mask_reaches_stays_the_content(quick, pixels):
    mask = (np.arange(48 * 56) < pixels).reshape(48, 56)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = nstjax.stylize(CONTENT, RED, masks=[mask], **quick)
    assert any("select nothing" in str(w.message) for w in caught) == (pixels == 0)
    assert np.array_equal(np.abs(result - CONTENT / 255).max(2) > 1e-6, mask)


def test_overlapping_masks_blend_by_share():
    masks = tuple(Picture(np.float32(np.dstack([m] * 3)), "") for m in (LEFT, np.ones((48, 56))))
    regions = controls.regions(Inputs(None, (), (0.75, 0.25), masks), (48, 56))
    assert_close([regions[:, 0, 0], regions[:, 0, -1]], [np.array([0.75, 0.25]), np.array([0, 1])])


def test_alpha_reaches_the_result_and_hidden_colours_do_not(quick):
    def cut_out(pixels, hidden):
        return np.dstack([np.where(LEFT[..., None], pixels, hidden), np.uint8(LEFT) * 255])

    one, other = (
        nstjax.stylize(cut_out(CONTENT, h), cut_out(STYLE, h), **quick) for h in (RED, BLUE)
    )
    assert np.array_equal(one, other)
    assert np.array_equal(one[..., 3], LEFT)


@pytest.mark.filterwarnings("ignore:the loss stopped")
@pytest.mark.parametrize("size", [(1, 1), (1, 200), (7, 3), (53, 61)])
@pytest.mark.parametrize("flat", [False, True])
def test_any_size_works_and_flat_pictures_too(quick, size, flat):
    content = np.zeros((*size, 3)) if flat else picture(0, *size)
    result = nstjax.stylize(content, np.ones((1, 1, 3)) if flat else STYLE, **quick)
    assert result.shape == (*size, 3)
    assert np.isfinite(result).all()
    assert result.mean() > (0.5 if flat else 0.1)


def test_a_wholly_transparent_style_is_refused():
    with pytest.raises(nstjax.InputError, match="style: is wholly transparent"):
        nstjax.stylize(CONTENT, np.zeros((8, 8, 4)))


def test_size_and_style_scale(quick):
    assert nstjax.stylize(picture(0, 338, 640), STYLE, size=99, strength=0).shape == (52, 99, 3)
    assert nstjax.stylize(picture(0, 338, 640), STYLE, method="gatys", strength=0).shape == (
        270,
        512,
        3,
    )
    assert controls.style_size(Picture(picture(0, 100, 400), ""), (50, 50), 2) == (50, 200)


def test_coarse_to_fine_ends_at_the_exact_size(quick):
    options = find_method("gatys").configure("default", {"coarsest": 128})
    sizes = [stage.size for stage in plan_stages((343, 513), options)]
    assert sizes == [(86, 128), (172, 256), (343, 513)]
    assert nstjax.stylize(picture(0, 61, 113), STYLE, coarsest=50, **quick).shape == (61, 113, 3)


def test_texture_synthesis_follows_the_seed(quick):
    quick = {name: value for name, value in quick.items() if name != "start"}
    one, again, other = (nstjax.stylize(RED, preset="texture", seed=s, **quick) for s in (1, 1, 2))
    assert np.array_equal(one, again)
    assert np.abs(one - other).mean() > 0.01
    assert redness(one) == pytest.approx(redness(RED / 255), abs=0.05)


def test_divergence_is_an_error_that_saves_the_last_good_picture(quick, tmp_path, monkeypatch):
    def breaks_soon(*arguments):
        yield next(descend(*arguments))
        raise nstjax.DivergenceError("the style loss is not finite at step 2")

    monkeypatch.setattr("nstjax.methods.gatys.painter.descend", breaks_soon)
    with pytest.raises(nstjax.DivergenceError, match="content: the style loss"):
        nstjax.stylize(CONTENT, RED, output=tmp_path / "out.png", **quick)
    assert redness(np.asarray(Image.open(tmp_path / "out.png")) / 255) > 0.15


def test_a_stall_is_reported(quick):
    with pytest.warns(UserWarning, match="the loss stopped falling at step 1 of 30"):
        nstjax.stylize(
            CONTENT,
            STYLE,
            **quick | {"steps": 30, "start": "content"},
            style_loss_weight=0,
            tv_weight=0,
            content_weight=0,
        )


def test_a_batch_of_pairs_on_two_devices_equals_each_alone(quick, monkeypatch):
    jax.clear_caches()  # Or one device could have another file's unoptimised programs.
    used, paint = set(), GatysPainter.objective

    def spy(*arguments):
        objective = paint(*arguments)
        used.update(leaf.device for leaf in jax.tree.leaves(objective) if hasattr(leaf, "device"))
        return objective

    monkeypatch.setattr(GatysPainter, "objective", spy)
    contents, styles = np.stack([CONTENT, STYLE, CONTENT]), np.stack([RED, BLUE, BLUE])
    batch = nstjax.stylize(contents, styles, **quick)
    assert used == set(jax.devices())
    alone = [nstjax.stylize(c, s, **quick) for c, s in zip(contents, styles, strict=True)]
    assert_close(batch, np.stack(alone))


def test_the_fast_start_is_that_methods_result():
    painter = GatysPainter(find_method("gatys").configure("default", {"style_trim": 0}))
    inputs = Inputs(Picture(CONTENT, ""), (Picture(RED, ""),), (1.0,), ())
    assert_close(painter.start(inputs, CONTENT.shape[:2]), nstjax.stylize(CONTENT, RED))


def test_changing_a_number_compiles_nothing(quick, caplog):
    nstjax.stylize(CONTENT, STYLE, **quick)
    numbers = {"strength": 2, "tv_weight": 3, "content_weight": 2, "steps": 3, "layer_decay": 2}
    with jax.log_compiles():
        nstjax.stylize(CONTENT, RED, **quick | numbers)
    assert not [record for record in caplog.records if "Compiling" in record.getMessage()]
