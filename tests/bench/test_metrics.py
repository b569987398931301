"""The bench's arithmetic, against other implementations and known answers."""

import itertools

import numpy as np
import pytest
import scipy.linalg
import scipy.stats

from nstjax.bench import measures, probes
from nstjax.bench.options import CompareOptions
from nstjax.bench.pairs import diagonal, read_pairs
from nstjax.files import hub, resnet
from nstjax.metrics.distances import Gaussian, moments_of
from nstjax.metrics.intervals import estimate, jackknife
from nstjax.metrics.similarity import ssim
from nstjax.runtime.memory import peak_bytes
from tests.support import assert_close, picture


@pytest.fixture(scope="module")
def pair():
    return read_pairs(picture(0, 64, 64), picture(1, 64, 64), CompareOptions(size=64))[0]


def frechet(first, second):
    a, b = np.cov(first.T), np.cov(second.T)
    shared = np.sqrt(scipy.linalg.eigvals(a @ b).real.clip(0)).sum()
    return np.square(first.mean(0) - second.mean(0)).sum() + np.trace(a + b) - 2 * shared


def test_ssim_is_scikit_images():
    metrics = pytest.importorskip("skimage.metrics")
    grey = [picture(seed)[..., 0] for seed in (0, 1)]
    expected = metrics.structural_similarity(*grey)
    assert ssim(*(np.dstack([x] * 3) for x in grey)) == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize("rows", [5, 300])
def test_the_frechet_distance_with_few_rows_and_with_many(rows):
    rng = np.random.default_rng(rows)
    first, second = (rng.normal(size=(rows, 12)) @ rng.normal(size=(12, 12)) for _ in range(2))
    first = first[rng.integers(rows, size=rows)]
    for target in (Gaussian.of(*moments_of(first)), Gaussian.of_rows(first)):
        assert target.distance(*moments_of(second)) == pytest.approx(frechet(first, second), 1e-5)


def test_artfid_is_its_formula():
    rng = np.random.default_rng(0)
    painted, styles, lpips = rng.normal(size=(12, 5)), rng.normal(size=(3, 5)), rng.random(12)
    styles = np.tile(styles, (4, 1))
    found = measures.artfid(painted, styles, lpips, np.arange(12) // 3)
    assert found.mean == pytest.approx((1 + lpips.mean()) * (1 + frechet(painted, styles)), 1e-5)
    assert found.margin > 0


def test_one_factor_gives_students_interval():
    values = np.random.default_rng(0).normal(size=7)
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    expected = pytest.approx((values.mean(), (high - low) / 2))
    assert estimate(values, [(n, "same") for n in range(7)]) == expected
    assert estimate(values, [(n, -n) for n in range(7)]) == expected
    assert jackknife(values.mean(), [np.delete(values, n).mean() for n in range(7)]) == expected
    assert estimate([1.0], [(0, 0)]).margin is None


def test_intervals_cover_the_truth_though_pictures_of_a_style_are_alike():
    rng, levels = np.random.default_rng(0), list(itertools.product(range(6), range(4), range(2)))
    covered = 0
    for _ in range(300):
        cube = rng.normal(size=(6, 1, 1)) + 2 * rng.normal(size=(4, 1)) + rng.normal(size=(6, 4, 2))
        mean, margin = estimate(cube.ravel(), levels)
        covered += abs(mean) < margin
    assert 0.92 < covered / 300 < 0.995


@pytest.mark.parametrize(("photos", "styles"), [(1, 1), (3, 7), (8, 2), (5, 5)])
def test_a_diagonal_shows_everything_in_the_fewest_pairs(photos, styles):
    chosen = diagonal(list(itertools.product(range(photos), range(styles))))
    assert [len(set(side)) for side in zip(*chosen, strict=True)] == [photos, styles]
    assert len(chosen) == max(photos, styles)


@pytest.mark.slow
def test_returning_either_input_is_no_way_to_win(pair, seeded_encoder):
    distances = measures.vgg_distances(seeded_encoder, 64)
    photo, style = (distances(subject.rgb, pair) for subject in pair)
    assert (photo["content_vgg"], photo["overall_vgg"]) == pytest.approx((0, 1), abs=1e-4)
    assert style["style_vgg"] == pytest.approx(0, abs=1e-4)
    assert style["overall_vgg"] == pytest.approx(style["content_vgg"], abs=1e-4)


@pytest.mark.pretrained
def test_resnets_distances_are_those_of_pytorch(pair):
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional
    weights = {k: torch.tensor(x) for k, x in hub.fetch(resnet.PRETRAINED, "").items()}

    def layer(x, conv, norm, stride=1):
        kernel = weights[f"{conv}.weight"]
        parts = ("running_mean", "running_var", "weight", "bias")
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2)
        return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    def features(rgb):
        x = (rgb - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        maps = [layer(torch.tensor(np.float32(x)).permute(2, 0, 1)[None], "conv1", "bn1", 2).relu()]
        x = functional.max_pool2d(maps[0], 3, 2, 1)
        for stage, blocks in ((1, 3), (2, 4), (3, 6)):
            for block in range(blocks):
                name, stride = f"layer{stage}.{block}.", 1 + (stage > 1 and not block)
                y = layer(x, name + "conv1", name + "bn1").relu()
                y = layer(y, name + "conv2", name + "bn2", stride).relu()
                x = x if block else layer(x, name + "downsample.0", name + "downsample.1", stride)
                x = (x + layer(y, name + "conv3", name + "bn3")).relu()
            maps.append(x)
        return [x[0].flatten(1).T.double().numpy() for x in maps]

    def cosine(*maps):
        return functional.cosine_similarity(*(torch.tensor(x - x.mean(0)) for x in maps)).mean()

    painted = (pair.photo.rgb + pair.style.rgb) / 2
    own, photo, style = map(features, (painted, pair.photo.rgb, pair.style.rgb))
    spreads = [frechet(a, b) / np.trace(np.cov(b.T)) for a, b in zip(own, style, strict=True)]
    found = measures.resnet_distances("resnet50")(painted, pair)
    assert_close(found["content_resnet"], 1 - np.mean([*map(cosine, own[1:], photo[1:])]))
    assert_close(found["style_resnet"], np.mean(spreads), 1e-3)


def test_the_probes_of_painters_with_known_answers(pair):
    def probed(probe, paint):
        (value,) = probe(paint, paint(pair.photo.rgb, None), pair).values()
        return value

    assert probed(probes.Noise(), lambda rgb, _: rgb / 4) == pytest.approx(0.25, 1e-3)
    assert probed(probes.Pan(), lambda rgb, _: 1 - rgb) == pytest.approx(0, abs=1e-9)
    stripes = np.float32(np.arange(64) % 2)[None, :, None] * np.ones((64, 1, 3), np.float32)
    assert probed(probes.Pan(), lambda *_: stripes) == pytest.approx(1)


def test_the_peak_of_memory_is_seen_after_it_is_freed():
    assert 1.8e8 < peak_bytes(lambda: np.sqrt(x := np.ones(25_000_000), out=x).sum()) < 2.4e8
