import io
import itertools

import jax
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import nstjax
from nstjax.apps.edges import guided_filter, with_detail
from nstjax.apps.labels import LabelMap, labelled
from nstjax.apps.photo.grid import apply_grid, centres, fit_grid
from nstjax.losses.matting import matting_basis, matting_loss
from nstjax.methods.base import Inputs
from nstjax.ops.color import luminance
from nstjax.picture import Picture
from tests.apps.support import edge_likeness, redness, replayed, saved
from tests.support import EXAMPLES, assert_close, compilations, flags, picture

pytestmark = pytest.mark.usefixtures("quick_compiling")

PHOTO = np.asarray(Image.open(EXAMPLES / "rocket.jpg").resize((192, 128))) / np.float32(255)
RNG = np.random.default_rng(0)
MATRIX = np.float32([[0.7, 0.1, 0], [0.1, 0.5, 0], [0, 0.2, 0.4]])
SKY, LAND = (90, 160, 250), (20, 120, 40)


def two_labels(shape, first=SKY, second=LAND):
    return np.uint8(np.where((np.indices(shape)[0] < shape[0] // 2)[..., None], first, second))


def test_the_matting_loss_is_levins_laplacian():
    guide, image = RNG.random((2, 6, 7, 3), np.float32)
    guide[:3] = 0.5
    laplacian, numbers = np.zeros((42, 42)), np.arange(42).reshape(6, 7)
    for i, j in itertools.product(range(4), range(5)):
        inside = numbers[i : i + 3, j : j + 3].ravel()
        colors = guide.reshape(-1, 3)[inside].astype(float)
        colors -= colors.mean(0)
        inverse = np.linalg.inv(colors.T @ colors / 9 + 1e-5 / 9 * np.eye(3))
        laplacian[np.ix_(inside, inside)] += np.eye(9) - (1 + colors @ inverse @ colors.T) / 9
    values, basis = image.reshape(-1, 3), jax.jit(matting_basis)(guide)
    measure = jax.jit(jax.value_and_grad(matting_loss))
    loss, gradient = measure(image, basis)
    assert_close(loss, np.trace(values.T @ laplacian @ values) / 60)
    assert_close(gradient.reshape(-1, 3), 2 * laplacian @ values / 60)
    assert measure(guide @ MATRIX + 0.1, basis)[0] < 1e-4 * loss


def test_the_guided_filter_is_the_plain_loop():
    guide, values = RNG.random((9, 9, 3), np.float32), RNG.random((9, 9, 1), np.float32)
    results = []
    for i, j in itertools.product(range(3, 6), repeat=2):
        x, y = (a[i - 1 : i + 2, j - 1 : j + 2].reshape(9, -1) for a in (guide, values))
        both = np.cov(np.hstack([x, y]).T, bias=True)
        slopes = np.linalg.solve(both[:3, :3] + 0.01 * np.eye(3), both[:3, 3])
        results.append((guide[4, 4] - x.mean(0)) @ slopes + y.mean())
    assert_close(guided_filter(guide, values, 1, 0.01)[4, 4, 0], np.mean(results))


def test_a_grid_is_interpolated_as_scipy_does_and_fits_an_affine_map_exactly():
    grid, rgb = RNG.random((3, 3, 4, 4, 3), np.float32), RNG.random((5, 8, 3), np.float32)
    places = [
        *np.meshgrid(2 * centres(5), 2 * centres(8), indexing="ij"),
        3 * luminance(rgb)[..., 0],
    ]
    maps = [
        ndimage.map_coordinates(x, places, order=1)
        for x in np.moveaxis(grid.reshape(3, 3, 4, 12), 3, 0)
    ]
    expected = np.einsum(
        "hwi,iohw->hwo", np.dstack([rgb, np.ones((5, 8))]), np.reshape(maps, (4, 3, 5, 8))
    )
    apply = jax.jit(apply_grid)
    assert_close(apply(grid, rgb, centres(5), centres(8)), expected)
    small = PHOTO[::4, ::6]
    grid = jax.jit(fit_grid)(small, small @ MATRIX + 0.1, np.ones((32, 32)), MATRIX, 1e-3)
    assert_close(apply(grid, PHOTO, centres(128), centres(192)), PHOTO @ MATRIX + 0.1, 1e-3)


def test_detail_returns_to_a_result_that_was_made_small():
    content = Picture(PHOTO, "")
    small = content.canvas((32, 48)).rgb
    enlarged = Picture(small @ MATRIX, "").canvas((128, 192)).rgb
    errors = [
        np.abs(x - PHOTO @ MATRIX).mean()
        for x in (with_detail(small @ MATRIX, small, content, (128, 192)), enlarged)
    ]
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.slow
def test_edges_are_kept_and_a_grade_is_undone_at_any_size_by_the_same_programs():
    graded = PHOTO @ MATRIX + np.float32([0.2, 0.1, 0])
    restored = nstjax.stylize(graded, PHOTO, method="photo")
    assert np.abs(restored - PHOTO).mean() < 0.25 * np.abs(graded - PHOTO).mean()
    result = nstjax.stylize(PHOTO, EXAMPLES / "starry_night.jpg", method="photo")
    assert edge_likeness(result, PHOTO) > 0.9
    with compilations() as compiled:
        large = nstjax.stylize(
            PHOTO.repeat(6, 0).repeat(6, 1), EXAMPLES / "starry_night.jpg", method="photo"
        )
        for size in ((1, 1), (3, 700)):
            flat = nstjax.stylize(np.zeros((*size, 3)), np.ones((1, 1, 3)), method="photo")
            assert flat.shape == (*size, 3)
            assert flat.min() > 0.8
    assert not compiled
    assert np.abs(large[3::6, 3::6] - result).mean() < 0.01
    model = nstjax.load("photo")
    assert (
        np.abs(model(PHOTO, model.encode_style(EXAMPLES / "starry_night.jpg")) - result).max()
        < 0.01
    )


@pytest.mark.slow
def test_labels_pair_the_regions(tmp_path):
    style = picture(1, 64, 64) // 4 + two_labels((64, 64), (0, 0, 150), (150, 0, 0))
    files = {
        "labels": saved(tmp_path / "a.png", two_labels((32, 48))),
        "style_labels": saved(tmp_path / "b.jpg", two_labels((64, 64), LAND, SKY)),
    }
    inputs = saved(tmp_path / "photo.png", PHOTO), saved(tmp_path / "style.png", style)
    result = replayed(tmp_path / "out.png", *inputs, "--method", "photo", *flags(files))
    assert redness(result[:50]) > 0.3
    assert redness(result[78:]) < -0.3


@pytest.mark.slow
def test_the_matting_loss_keeps_gatys_to_the_photos_edges(quick):
    content, options = PHOTO[40:88, 60:116], quick | {"steps": 15, "tv_weight": 0}
    free, held = (
        nstjax.stylize(content, picture(1), matting_weight=w, **options) for w in (1e-9, 1e4)
    )
    loss = jax.jit(lambda image, guide: matting_loss(image, matting_basis(guide)))
    assert loss(held, content) < 0.1 * loss(free, content)
    assert np.abs(held - content).mean() > 0.05


@pytest.mark.slow
def test_steps_refine_the_feed_forward_result(seeded_encoder):
    content, options = PHOTO[40:88, 60:108], {"style": picture(1), "method": "photo"}
    plain, refined = (
        nstjax.stylize(content, steps=n, encoder=seeded_encoder, **options) for n in (0, 3)
    )
    assert 0 < np.abs(refined - plain).mean() < 0.5 * np.abs(content - plain).mean()


def regions(labels, style_labels):
    inputs = Inputs(
        Picture(picture(0, 60, 80), "photo"), (Picture(picture(1, 60, 80), "style"),), (1,), ()
    )
    found = labelled(inputs, LabelMap.of(labels), LabelMap.of(style_labels))
    return sorted(
        (m.mask((60, 80))[5, 5], s.pixels[5, 5, 3])
        for m, s in zip(found.masks, found.styles, strict=True)
    )


def test_maps_as_people_save_them_give_the_same_regions():
    clean, file = two_labels((60, 80)), io.BytesIO()
    Image.fromarray(two_labels((121, 160))).resize((100, 75)).save(file, "JPEG", quality=70)
    indices, swapped = (two_labels((60, 80), *pair)[..., 0] for pair in ((1, 2), (2, 1)))
    see_through = two_labels((60, 80), (*SKY, 255), (*SKY, 0))
    assert regions(clean, clean) == [(0, 0), (1, 1)]
    assert regions(Image.open(file), Image.fromarray(clean).quantize()) == [(0, 0), (1, 1)]
    assert regions(see_through, see_through) == [(0, 0), (1, 1)]
    assert regions(indices, swapped) == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (two_labels((60, 80), SKY, (255, 0, 0)), "colour #ff0000 is not in"),
        (two_labels((80, 60)), "has another shape"),
        (picture(2, 60, 80), "is no map"),
    ],
)
def test_bad_maps_are_refused(labels, named):
    with pytest.raises(nstjax.InputError, match=named):
        regions(labels, two_labels((60, 80)))


@pytest.mark.parametrize(
    ("options", "named"), [({"labels": PHOTO}, "give both"), ({"style_scale": 2}, "--style-scale")]
)
def test_refusals(options, named):
    with pytest.raises(nstjax.InputError, match=named):
        nstjax.stylize(PHOTO, PHOTO, method="photo", **options)
