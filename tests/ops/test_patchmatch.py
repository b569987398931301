import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from nstjax.ops.patchmatch import Patches, doubled, improve, usage, vote
from tests.support import picture


def still(patches, size):
    return np.zeros_like(patches.centres(size))


def windows(image, side):
    padded = np.pad(image, [(side // 2,) * 2] * 2 + [(0, 0)], "symmetric")
    return sliding_window_view(padded, (side, side), (0, 1))


@pytest.mark.parametrize("patches", [Patches(3), Patches(5, 2)])
def test_a_known_shift_is_found(patches):
    source = np.float32(picture(0, 60, 70) / 255)
    target, rng = source[9:50, 21:66], np.random.default_rng(0)
    field = improve(still(patches, target.shape), target, source, patches, rng, 12)
    assert (field[2:-2, 2:-2] == (9, 21)).all()


def test_matches_are_nearly_as_good_as_brute_force():
    target, source = (np.float32(picture(n, 20, 23 + n) / 255) for n in (0, 1))
    patches, rng = Patches(3), np.random.default_rng(0)
    field = improve(still(patches, target.shape), target, source, patches, rng, 30)
    wanted, known = (windows(x, 3).reshape(-1, 27) for x in (target, source))
    errors = np.square(wanted[:, None] - known).sum(2)
    found = patches.places(field, source.shape).reshape(-1, 2) @ (24, 1)
    assert errors[np.arange(len(found)), found].mean() < 1.05 * errors.min(1).mean()


def test_a_penalty_keeps_matches_out():
    image, patches = np.float32(picture(0, 20, 20) / 255), Patches(3)
    penalty, rng = np.float32(100 * (np.indices((20, 20))[1] < 10)), np.random.default_rng(0)
    field = improve(still(patches, image.shape), image, image, patches, rng, 12, penalty=penalty)
    assert patches.places(field, image.shape)[..., 1].min() >= 10


def test_coherence_copies_larger_pieces():
    target, source = (np.float32(picture(n) / 255) for n in (0, 1))
    patches, breaks = Patches(3), []
    for coherence in (0, 5):
        start, rng = still(patches, target.shape), np.random.default_rng(0)
        field = improve(start, target, source, patches, rng, 4, coherence=coherence)
        breaks.append(np.diff(field, axis=1).any(2).mean())
    assert breaks[1] < breaks[0] / 2


@pytest.mark.parametrize("size", [(1, 1), (7, 10)])
@pytest.mark.parametrize("patches", [Patches(3), Patches(5, 2)])
def test_voting_equals_a_plain_loop(patches, size):
    rng, (side, stride) = np.random.default_rng(0), patches
    source = rng.random((6, 9, 2), np.float32)
    field = rng.integers(-5, 6, patches.centres(size).shape, np.int32)
    bell = np.exp(-0.5 * (np.arange(side) - side // 2) ** 2)
    window, known = np.outer(bell, bell), windows(source, side)
    total, count = np.zeros((2, 2, size[0] + side, size[1] + side))
    for i, j in np.ndindex(field.shape[:2]):
        y, x = np.clip(field[i, j] + (i * stride, j * stride), 0, (5, 8))
        part = np.s_[:, i * stride : i * stride + side, j * stride : j * stride + side]
        total[part] += window * known[y, x]
        count[part] += window
    inside = np.s_[:, side // 2 : side // 2 + size[0], side // 2 : side // 2 + size[1]]
    expected = np.moveaxis(total[inside] / count[inside], 0, 2)
    np.testing.assert_allclose(vote(field, source, patches, size, 1.0), expected, atol=1e-5)


def test_a_doubled_field_has_twice_the_shift():
    patches = Patches(5, 2)
    field = doubled(still(patches, (5, 6)) + np.int32([1, 2]), patches, (9, 12))
    assert field.shape == (5, 6, 2)
    assert (field == (2, 4)).all()


def test_usage_is_1_where_every_patch_is_used_once():
    patches = Patches(3)
    np.testing.assert_allclose(usage(still(patches, (6, 7)), patches, (6, 7)), 1, atol=1e-6)
