"""The feature transforms, against NumPy in float64."""

import itertools

import jax
import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage

from nstjax.modules.any_style import adain
from nstjax.modules.din import DynamicNorm
from nstjax.ops import collage, patches, resample, whitening
from tests.support import assert_close, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def covariance(seed, channels=6, samples=40):
    return np.float32(np.cov(normal(seed, channels, samples)))


@pytest.mark.parametrize("seed", range(3))
def test_transport_reaches_the_covariance_by_a_symmetric_map(seed):
    own, wanted = covariance(seed), covariance(seed + 10)
    matrix = np.asarray(whitening.transport(own, whitening.matrix_power(wanted, 0.5)))
    assert_close(matrix.T @ own @ matrix, wanted)
    assert_close(matrix, matrix.T)


@pytest.mark.parametrize("matrix", [covariance(0), np.eye(6, dtype="f")], ids=["any", "degenerate"])
def test_the_derivative_of_a_root_solves_sylvesters_equation(matrix):
    change = covariance(1)
    root, slope = jax.jvp(lambda m: whitening.matrix_power(m, 0.5), (matrix,), (change,))
    expected = scipy.linalg.sqrtm(matrix.astype(float))
    assert_close(
        (root, slope), (expected, scipy.linalg.solve_sylvester(expected, expected, change))
    )


@pytest.mark.parametrize(
    "matrix", [covariance(0, samples=3), np.zeros((6, 6), "f")], ids=["low", "0"]
)
def test_whitening_drops_what_a_singular_covariance_lacks(matrix):
    white, pull_back = jax.vjp(lambda m: whitening.truncated_power(m, -0.5), matrix)
    assert_close(white @ white, np.linalg.pinv(matrix.astype(float), 1e-5), 1e-3)
    assert np.isfinite(pull_back(white)[0]).all()


@pytest.mark.parametrize(("side", "stride"), [(3, 1), (5, 2)])
def test_swapping_is_the_plain_loop(side, stride, monkeypatch):
    monkeypatch.setattr(patches, "_SCORES_AT_ONCE", 500)
    padded, style, allowed = normal(0, 11, 13, 4), normal(1, 12, 14, 4), np.ones((12, 14), "f")
    allowed[:, 10:] = 0
    corners = itertools.product(range(0, 13 - side, stride), range(0, 11 - side, stride))
    choices = [style[y : y + side, x : x + side] for y, x in corners]
    total, count = np.zeros(padded.shape), np.zeros(padded.shape)
    for y, x in np.ndindex(12 - side, 14 - side):
        window = np.s_[y : y + side, x : x + side]
        total[window] += max(choices, key=lambda p: (p * padded[window]).sum() / np.linalg.norm(p))
        count[window] += 1
    inner = np.s_[side // 2 : -(side // 2), side // 2 : -(side // 2)]
    votes = np.ones((12 - side, 14 - side), "f")
    swapped = patches.swap_patches(padded, votes, style, allowed, side, stride)
    assert_close(swapped, (total / count)[inner])


def test_swapping_needs_no_table_of_all_scores():
    def scratch(side):
        shapes = [(side + 2, side + 2, 8), (side, side), (128, 128, 8), (128, 128)]
        swap = jax.jit(lambda *arrays: patches.swap_patches(*arrays, 3))
        lowered = swap.lower(*(jax.ShapeDtypeStruct(shape, "float32") for shape in shapes))
        return lowered.compile().memory_analysis().temp_size_in_bytes

    assert scratch(512) < 0.02 * 4 * 512**2 * 126**2


def test_samples_at_offsets_are_scipys():
    x, offsets = normal(0, 7, 8, 1), 2 * normal(1, 7, 8, 3, 2)
    places = np.indices((7, 8))[..., None] + np.moveaxis(offsets, -1, 0)
    expected = scipy.ndimage.map_coordinates(x[..., 0], places, order=1, mode="nearest")
    assert_close(resample.sample_at_offsets(x, offsets)[..., 0], expected)


@pytest.mark.parametrize("convolution", ["standard", "deformable", "adaptive"])
def test_a_dynamic_norm_with_a_diagonal_kernel_is_adain_until_it_is_steered(convolution):
    x, mean, deviation = 3 * normal(0, 1, 6, 7, 4) + 1, normal(1, 1, 4), normal(2, 1, 4) ** 2
    kernel = np.zeros((1, 9, 4, 4), "f")
    kernel[0, 4] = np.diag(deviation[0])
    layer, inputs = DynamicNorm(4, 2, 3, convolution), (x, kernel.reshape(1, 36, 4), mean)
    variables = layer.init(jax.random.key(0), *inputs)
    expected = (x - x.mean((1, 2))) / x.std((1, 2)) * deviation + mean
    assert_close(layer.apply(variables, *inputs), expected)
    assert_close(adain(x, mean, deviation, np.ones(1, "f")), expected)
    steered = layer.apply(jax.tree.map(lambda p: p + 0.1, variables), *inputs)
    assert (np.abs(steered - expected).max() > 0.1) == (convolution != "standard")


def test_nodes_find_the_nearest_key_of_their_group():
    queries, keys = normal(0, 5, 7, 6), normal(1, 40, 6)
    distances = np.square(queries[:, :, None] - keys).sum(-1)
    rows, columns = np.indices((5, 7)) + np.array([3, 8])[:, None, None]
    own = np.arange(40) % 4 == (2 * (rows % 2) + columns % 2)[..., None]
    expected = np.where(own, distances, np.inf).argmin(-1)
    assert np.array_equal(collage.nearest(queries, keys, (3, 8)), expected)


@pytest.mark.parametrize("step", [2, 4])
def test_a_collage_of_neighbouring_patches_is_the_picture(step):
    pixels = picture(0, 96, 112) / np.float32(255)
    sheet, (rows, columns) = collage.to_cells(pixels), np.ogrid[:3, :4]
    corners = (1 + step * rows) * sheet.shape[1] + 2 + step * columns
    pasted = collage.paste(
        sheet[None], collage.displacements(corners[None], step, sheet.shape[1]), step
    )[0]
    assert_close(
        collage.to_pixels(pasted), pixels[4 + 4 * step :, 8 + 4 * step :][: 12 * step, : 16 * step]
    )
