import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg

import nstjax
from nstjax.files.inception import load_inception
from nstjax.files.labels import read_labels
from nstjax.methods.stylegan.path_length import path_lengths
from nstjax.metrics import distances, paths, separability
from nstjax.modules.inception import Inception
from nstjax.train.spread import Spread
from tests.support import SHARED, assert_close, picture, save_picture


def streamed(rows):
    features = distances.Features()
    for part in np.array_split(rows, 37):
        features.add(part)
    return features


@pytest.mark.parametrize("count", [2500, 40])
def test_the_frechet_distance_is_the_textbook_formulas(count):
    rng = np.random.default_rng(count)
    x, y = (rng.normal(size=(count, 24)) @ rng.normal(size=(24, 24)) + shift for shift in (5, 6))
    first, second = np.cov(x.T), np.cov(y.T)
    trace = np.trace(first + second - 2 * scipy.linalg.sqrtm(first @ second).real)
    expected = np.square(x.mean(0) - y.mean(0)).sum() + trace
    assert distances.frechet_distance(streamed(x), streamed(y)) == pytest.approx(expected, 1e-8)


def test_a_shift_is_the_whole_frechet_distance_even_with_fewer_rows_than_features():
    x = np.random.default_rng(0).normal(size=(40, 100))
    assert distances.frechet_distance(streamed(x), streamed(x + 0.5)) == pytest.approx(25, 1e-4)


def test_the_kernel_distance_is_the_sum_over_pairs_and_unbiased(monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 40, 5)) + np.array([0, 1])[:, None, None]

    def mean_kernel(a, b):
        pairs = [(p, q) for i, p in enumerate(a) for j, q in enumerate(b) if a is not b or i != j]
        return np.mean([(p @ q / 5 + 1) ** 3 for p, q in pairs])

    expected = mean_kernel(x, x) + mean_kernel(y, y) - 2 * mean_kernel(x, y)
    assert distances.kernel_distance(streamed(x), streamed(y)) == pytest.approx(expected)
    monkeypatch.setattr(distances, "SUBSET_SIZE", 100)
    alike = [streamed(rng.normal(size=(12_000, 5))) for _ in range(2)]
    assert len(alike[0].kept) == distances.KEPT
    assert abs(distances.kernel_distance(*alike)) < 0.02 < expected


@pytest.mark.slow
@pytest.mark.pretrained
@pytest.mark.usefixtures("quick_compiling")
def test_inception_gives_the_features_of_torchvision_and_of_pytorch_fid():
    """Every 400th feature and the mean, as those two gave them with torchvision's weights."""
    expected = {
        False: [0.65050995, 0, 0, 1.60697091, 0.03725849, 0, 0.23466626],
        True: [2.25056934, 0, 0, 1.52428007, 0, 0, 0.25840917],
    }
    weights, image = load_inception(), picture(0, 107, 107)[None] / np.float32(127.5) - 1
    assert not weights.network.of_2015
    for of_2015, values in expected.items():
        (found,) = np.asarray(jax.jit(Inception(of_2015).apply)(weights.variables, image))
        assert_close(np.append(found[::400], found.mean()), np.array(values))


@pytest.mark.slow
@pytest.mark.shared
@pytest.mark.pretrained
@pytest.mark.usefixtures("quick_compiling")
def test_lpips_is_its_makers():
    lpips = nstjax.load_lpips(SHARED / "reference/lpips/vgg.pth")
    sums = [float(head.sum()) for head in lpips.heads]
    assert sums == pytest.approx([6.926, 8.858, 17.515, 51.521, 47.035], abs=1e-3)
    first, second = (picture(seed, 32, 48)[None] / np.float32(255) for seed in (0, 1))
    # What lpips 0.1.4 gives for this pair.
    assert jax.jit(type(lpips).__call__)(lpips, first, second)[0] == pytest.approx(0.4559186, 1e-4)


@pytest.mark.slow
@pytest.mark.usefixtures("quick_compiling")
def test_path_lengths_of_a_generator_that_shows_its_latent():
    """Two directions in many dimensions are a right angle, and a distance of root 2, apart."""

    class Showing:
        network = types.SimpleNamespace(latent=768, layers=1)

        def map(self, variables, z):
            return z / jnp.linalg.norm(z, axis=-1, keepdims=True)

        def noise_of(self, keys):
            return [jax.vmap(lambda key: jax.random.normal(key, (16, 16)))(keys) / 100]

        def __call__(self, variables, ws, noise):
            return ws.reshape(-1, 16, 16, 3) + noise[0][..., None]

    @jax.tree_util.register_static
    class Euclid:
        def features(self, images):
            return [images]

        def between(self, first, second):
            return jnp.square(first[0] - second[0]).sum((1, 2, 3))

    model = types.SimpleNamespace(painting=Showing(), frozen=None)
    found = path_lengths(model, Euclid(), Spread(jax.devices(), 16), 250)
    right_angle = (np.pi / 2) ** 2
    assert list(found.values()) == pytest.approx([right_angle, right_angle, 2, 2], 0.01)


def test_the_central_mean_drops_a_hundredth_at_each_end():
    values = np.array([-1e9, *range(1, 200), 1e9])
    assert paths.central_mean(values) == 100


def test_the_plane_is_liblinears():
    svm = pytest.importorskip("sklearn.svm")
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 8)) * np.geomspace(0.1, 10, 8) + 1
    labels = points @ rng.normal(size=8) + 3 * rng.normal(size=500) > 1
    expected = svm.LinearSVC(tol=1e-8).fit(points, labels)
    normal, offset = separability.fit_plane(points, labels)
    assert_close(np.append(normal, offset), np.append(expected.coef_, expected.intercept_))


def test_separability_of_known_cases():
    x, y, _ = (points := np.random.default_rng(0).normal(size=(6000, 3))).T
    logits = np.stack([x + y, x * y, x - 2], 1)  # A plane, a chequerboard, and a rare attribute.
    plane, chequers, rare = separability.entropies(points, logits, of_each_side=False)
    assert (plane, rare) == (pytest.approx(0, abs=1e-9), None)
    assert chequers == pytest.approx(np.log(2), 0.15)
    assert separability.entropies(points, logits, of_each_side=True)[2] == pytest.approx(
        0, abs=1e-9
    )
    assert separability.separability([np.log(2), None, np.log(3)]) == pytest.approx(6)


def test_labels_from_folders_and_from_tables_as_spreadsheets_save_them(tmp_path):
    for name in ("cat/a.png", "dog/é b.png"):
        (tmp_path / name).parent.mkdir()
        save_picture(tmp_path / name)
    table, folders = tmp_path / "labels.csv", read_labels(tmp_path)
    table.write_bytes(
        '\ufefffile, cat,dog,\r\ncat/a.png,TRUE,-1,\r\n"dog/é b.png", 0,1 ,\r\n,,\r\n'.encode()
    )
    for labels in (folders, read_labels(table)):
        assert (labels.files, labels.attributes) == (folders.files, ["cat", "dog"])
        assert labels.values.tolist() == [[True, False], [False, True]]
    for text, cause in (
        ("file;cat\ncat/a.png;1", "commas"),
        ("file,cat\ncat/a.png,2", "row 2"),
        ("file,cat\ncat/z.png,1", "z.png"),
        ("file,cat\ncat/a.png,1", "pictures without"),
        ("", "header"),
    ):
        table.write_text(text)
        with pytest.raises(nstjax.InputError, match=cause):
            read_labels(table)
