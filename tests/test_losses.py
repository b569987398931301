import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg

from nstjax.losses import (
    STYLE_LOSSES,
    feature_diversity,
    hinge,
    nearest_neighbor_entropy,
    tone_distance,
    total_variation,
)
from nstjax.ops import color, patches
from nstjax.ops.statistics import moments
from tests.support import assert_close, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


def features(seed, height=11, width=13, channels=6):
    rng = np.random.default_rng(seed)
    mixed = rng.normal(size=(height, width, channels)) @ rng.normal(size=(channels, channels))
    return np.float32(np.maximum(mixed, 0))


def distance(name, own, style, weights=None, style_weights=None):
    loss = STYLE_LOSSES[name]
    return loss.distance(loss.summary(own, weights), loss.target(style, style_weights))


def rows(array):
    return np.float64(array).reshape(-1, array.shape[-1])


@pytest.mark.parametrize("shape", [(5, 7, 4), (131, 127, 64)], ids=["at once", "in chunks"])
@pytest.mark.parametrize("weighted", [False, True])
def test_moments_and_their_gradient(shape, weighted):
    x = features(0, *shape)
    weights = np.float32(np.random.default_rng(1).random(shape[:2])) if weighted else None
    shares = weights / weights.sum() if weighted else np.full(shape[:2], 1 / x[..., 0].size)

    def plain(x):
        return jnp.einsum("hw,hwc->c", shares, x), jnp.einsum("hw,hwc,hwd->cd", shares, x, x)

    def gradient(function):
        return jax.grad(lambda x: jnp.sin(function(x)[0]).sum() + jnp.triu(function(x)[1]).sum())(x)

    assert_close(tuple(moments(x, weights)), plain(x))
    assert_close(gradient(lambda x: moments(x, weights)), gradient(plain))


def test_mean_variance_against_numpy():
    a, b = rows(features(0)), rows(features(1))
    expected = np.mean((a.mean(0) - b.mean(0)) ** 2 + (a.std(0) - b.std(0)) ** 2)
    assert_close(distance("mean-variance", features(0), features(1)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_wasserstein_against_scipy(seed):
    own, style = features(seed), features(seed + 10)
    ridge = float(STYLE_LOSSES["wasserstein"].target(style, None).ridge) * np.eye(6)
    a, b = (np.cov(rows(x).T, bias=True) + ridge for x in (own, style))
    shift = np.square(rows(own).mean(0) - rows(style).mean(0)).sum()
    expected = shift + np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b).real)
    assert_close(distance("wasserstein", own, style), expected / 6)


@pytest.mark.parametrize("seed", range(3))
def test_whitened_is_wasserstein_near_the_target(seed):
    style = features(seed)
    own = np.float32(style @ (np.eye(6) + 0.02 * np.random.default_rng(9).normal(size=(6, 6))))
    own += style.mean((0, 1)) - own.mean((0, 1))  # The means' share is the same in both.
    assert_close(distance("whitened", own, style), distance("wasserstein", own, style), 0.05)


def test_patch_loss_against_a_search_in_numpy(monkeypatch):
    monkeypatch.setattr(patches, "_SCORES_AT_ONCE", 700)  # Several blocks, and a remainder.
    own, style = features(0), features(1)
    bank = np.array([style[i : i + 3, j : j + 3].ravel() for i in range(9) for j in range(11)])
    errors = []
    for query in (
        own[i : i + 3, j : j + 3].ravel() for i in range(0, 9, 2) for j in range(0, 11, 2)
    ):
        best = bank[np.argmax(bank @ query / np.linalg.norm(bank, axis=1))]
        errors.append(np.mean((query - best) ** 2))
    assert_close(distance("patch", own, style), np.mean(errors))


@pytest.mark.parametrize("name", STYLE_LOSSES)
def test_a_map_is_at_no_distance_from_itself(name):
    apart = distance(name, features(0), features(1))
    assert abs(distance(name, features(0), features(0))) < 1e-4 * apart


@pytest.mark.parametrize("name", ["gram", "covariance", "mean-variance", "wasserstein", "whitened"])
def test_distances_do_not_depend_on_size_or_on_what_is_masked_out(name):
    own, style = features(0), features(1)
    expected = distance(name, own, style)
    assert_close(distance(name, np.tile(own, (3, 2, 1)), style), expected)
    left = np.float32(np.arange(26) < 13) * np.ones((11, 1), np.float32)
    own, style = (np.hstack([x, 9 * features(2)]) for x in (own, style))
    assert_close(distance(name, own, style, left, left), expected)


@pytest.mark.parametrize("name", STYLE_LOSSES)
@pytest.mark.parametrize("case", ["flat", "dead", "empty region"])
def test_degenerate_maps_have_finite_gradients(name, case):
    flat = np.full((11, 13, 6), float(case == "flat"), np.float32)
    weights = np.zeros((11, 13), np.float32) if case == "empty region" else None
    for own, style in ((flat, features(0)), (features(0), flat), (flat, flat)):
        value, gradient = jax.value_and_grad(distance, 1)(name, own, style, weights)
        assert np.isfinite(value)
        assert np.isfinite(gradient).all()


def test_total_variation_of_a_ramp():
    ramp = 0.1 * np.arange(5)[:, None, None] + 0.2 * np.arange(7)[:, None]
    assert total_variation(ramp) == pytest.approx(0.1**2 + 0.2**2)


def test_tone_ignores_brightness_and_contrast_but_not_inversion():
    ramp = np.linspace(0, 1, 32)[:, None, None] * np.ones((1, 32, 32, 3))
    assert tone_distance(ramp, 0.3 + 0.6 * ramp) < 1e-3
    assert tone_distance(ramp, 1 - ramp) == pytest.approx(4, abs=0.1)


def test_diversities_of_three_flat_results():
    variants = np.array([1.0, 2.0, 6.0])[:, None, None, None] * np.ones((2, 3, 4, 5, 3))
    assert_close(nearest_neighbor_entropy(variants), np.log([1, 1, 16]).mean())
    assert_close(feature_diversity(variants), np.mean([5, 1, 4]) / 3)
    for loss in (nearest_neighbor_entropy, feature_diversity):
        assert np.isfinite(jax.grad(loss)(0 * variants)).all()


def test_hinge_ignores_scores_past_its_margin():
    assert hinge(np.array([-1, 0.5, 1, 7])) == pytest.approx(2.5 / 4)


def test_colour_matching_reaches_the_wanted_moments_and_survives_grey():
    one, other = (picture(seed) / np.float32(255) for seed in (0, 1))
    matched = color.match_colors(one, moments(one), moments(other))
    assert_close(np.cov(rows(matched).T), np.cov(rows(other).T), 0.05)
    assert_close(rows(matched).mean(0), rows(other).mean(0), 0.01)
    grey = one[..., [0, 0, 0]]
    assert np.isfinite(color.match_colors(grey, moments(grey), moments(other))).all()
