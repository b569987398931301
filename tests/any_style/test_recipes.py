"""What training these methods needs besides the shared table."""

import chex
import jax
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

import nstjax
from nstjax.files.model import bundled_model
from nstjax.methods.feedforward.lesson import FROZEN
from nstjax.modules import frame
from nstjax.modules.mccnet import Correlation
from nstjax.train.plan import Batch, Paintings
from nstjax.vgg_layout import tap
from tests.support import assert_close, picture, save_picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


def test_compact_starts_from_the_bundled_autoencoder_and_keeps_its_encoder(tiny):
    plan, _ = nstjax.make_plan("adain", tiny["style"], encoder=tiny["encoder"])
    start, wct = plan.constants.start["params"], nstjax.load("wct").params
    chex.assert_trees_all_equal(start["decoder"], wct["decoder_4"])
    chex.assert_trees_all_equal(start["encoder"]["conv4_1"], wct["encoder"]["conv4_1"])
    assert list(plan.init(None, plan.constants)[0][FROZEN]) == ["encoder"]


def test_the_papers_backbone_is_vgg_with_each_filter_rescaled(tiny, tmp_path, monkeypatch):
    save_picture(tmp_path / "only.png", 3, (32, 32))
    monkeypatch.setattr("nstjax.methods.anystyle.backbone._CALIBRATION", (1, 4, 32))
    plan, _ = nstjax.make_plan(
        "adain", tiny["style"], "paper", tmp_path, smallest_crop=1, encoder=tiny["encoder"]
    )
    images, layers = picture(3, 32, 32)[None] / np.float32(255), [tap(1), tap(4)]
    own = plan.constants.perceptual.encoder.configured(tuned=False)(images, layers)
    vgg = nstjax.load_vgg(tiny["encoder"]).configured(padding="reflect", tuned=False)(
        images, layers
    )
    for layer in layers:
        ours, theirs = (np.reshape(x[layer], (-1, x[layer].shape[-1])) for x in (own, vgg))
        assert_close(ours, theirs * (ours.sum(0) / (theirs.sum(0) + 1e-9)), 1e-3)
        assert_close(np.quantile(ours.mean(0), [0.6, 1]), np.ones(2), 1e-3)


def test_zmnet_learns_the_styles_of_vectors(tiny, tmp_path):
    tints = {"warm": [1, 0.3, 0.1], "cold": [0.1, 0.3, 1]}
    vectors = dict(zip(tints, np.eye(2, 6, dtype="f"), strict=True))
    for name, tint in tints.items():
        Image.fromarray(np.uint8(picture(0) * tint)).save(tmp_path / f"{name}.png")
    safetensors.numpy.save_file(vectors, tmp_path / "words.safetensors")
    options = {"style": tmp_path, "embedding": 6, "embeddings": tmp_path / "words.safetensors"}
    options |= {
        "steps": 80,
        "learning_rate": 0.03,
        "log_every": 80,
        "save_every": 80,
        "content_weight": 0,
    }
    model = nstjax.train_model("zmnet", run=tmp_path / ".run", **tiny | options)
    warm, cold = (
        model.run(picture(5), model.encode_style(v), tuned=False) for v in vectors.values()
    )
    assert (warm - cold)[..., 0].mean() > 0.05 < (cold - warm)[..., 2].mean()


@pytest.mark.parametrize(
    ("method", "options", "named"),
    [
        ("adain", {"style": []}, "--style"),
        ("adain", {"size": 36}, "--size 36"),
        ("adain", {"backbone": "bundled"}, "--encoder-width 16"),
        ("adain", {"backbone": bundled_model("cin")}, "not of wct"),
        ("avatar", {"patch": 4}, "odd"),
        ("wct", {"levels": [3]}, "--levels"),
        ("din", {"judge": "backbone", "style_layers": ["relu4_1"]}, "--judge"),
        ("zmnet", {"embedding": 3}, "--embeddings"),
    ],
)
def test_refusals(tiny, tmp_path, method, options, named):
    with pytest.raises(nstjax.InputError, match=named):
        nstjax.train_model(method, run=tmp_path / "run", **tiny | options)


def test_mccnets_normaliser_is_finite_whatever_its_bias():
    """The authors' sum of standardised features is rounding noise where the bias is zero."""
    module, x = Correlation(8), np.float32(np.random.default_rng(0).gamma(1, size=(1, 9, 9, 8)))
    own = frame.measure(x, covariance=True)
    params = module.init(jax.random.key(0), own, method="gains")["params"]
    assert np.abs(params["style_bias"]).min() > 0.5

    def total(params, own):
        return module.apply({"params": params}, own, method="gains").sum()

    params["style_bias"] = np.float32([0, -0.0, 1e-30, -1e-9, 1e-6, 1, -1, 100])
    for spread in (own, frame.measure(0 * x, covariance=True)):
        chex.assert_tree_all_finite(jax.value_and_grad(total)(params, spread))


def test_mccnets_losses_are_what_the_network_does(tiny):
    options = {"encoder": tiny["encoder"], "identity_feature_weight": 0, "roughness_weight": 2}
    plan, _ = nstjax.make_plan("mccnet", tiny["style"], "tiny", **options)
    photos, paintings = (
        np.float32([picture(n + k, 32, 32) / 255 for n in range(8)]) for k in (0, 9)
    )
    keys = jax.random.split(jax.random.key(0), 8)
    batch = Batch(photos, keys, np.arange(8), 0, Paintings(paintings, None), dials=plan.dials)
    state = plan.init(None, plan.constants)
    terms, _ = jax.jit(plan.phases_at(0)[0].loss)(*state, plan.constants, batch)

    network = nstjax.init("mccnet", "tiny").network.bind(plan.constants.start)
    paint = jax.jit(lambda contents, styles: network(contents, network.encode(styles), keys))
    painted, noise = (
        paint(photos, paintings),
        np.random.default_rng(0).normal(0, 0.0153, photos.shape),
    )
    assert_close(terms["identity photo"], 70 * np.square(paint(photos, photos) - photos).mean())
    assert_close(
        terms["roughness"], 2 * sum(np.abs(np.diff(painted, axis=n)).mean() for n in (1, 2))
    )
    change = np.square(paint(photos + noise, paintings) - painted).mean()
    assert_close(terms["illumination"], 3000 * change, 0.4)  # The noises are not the same.
