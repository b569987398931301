import jax
import numpy as np
import pytest
import safetensors.numpy

from nstjax import InputError, load_vgg
from nstjax.files import hub
from nstjax.files.vgg import PRETRAINED
from nstjax.methods import find_method
from nstjax.methods.base import Inputs
from nstjax.methods.gatys.painter import GatysPainter
from nstjax.modules import VGG
from nstjax.picture import Picture
from tests.support import assert_close, picture, seeded_vgg

CONTENT, STYLE, IMAGE = (picture(seed, 67, 90) / np.float32(255) for seed in range(3))


@pytest.fixture
def peer():
    pytest.importorskip("torch", reason="install the 'peer' extra")
    from experiments.peers import pytorch_gatys

    return pytorch_gatys


@pytest.fixture(scope="module")
def reference():
    """The terms and gradient of the `reference` objective at IMAGE, on the real weights."""
    inputs = Inputs(Picture(CONTENT, ""), (Picture(STYLE, ""),), (1.0,), ())
    painter = GatysPainter(find_method("gatys").presets["reference"])
    objective = painter.objective(inputs, IMAGE.shape[:2])

    def loss(image, objective):
        terms = objective.terms(image)
        return sum(terms.values()), terms

    gradient, terms = jax.jit(jax.grad(loss, has_aux=True))(IMAGE, objective)
    assert terms.pop("total variation") == 0
    return terms, gradient


def assert_same_features(peer, encoder, tensors):
    network = peer.TorchVGG(encoder.network.depth)
    network.load_state_dict({key: peer.torch.tensor(value) for key, value in tensors.items()})
    maps = network(peer.torch.tensor(IMAGE).permute(2, 0, 1)[None], last="")
    expected = {layer: value.permute(0, 2, 3, 1).numpy() for layer, value in maps.items()}
    encode = jax.jit(lambda encoder, images: encoder(images, expected))
    assert_close(encode(encoder.frozen(expected), IMAGE[None]), expected)


@pytest.mark.parametrize(("depth", "count"), [(16, 14_714_688), (19, 20_024_384)])
def test_published_parameter_counts(depth, count):
    last = "relu5_3" if depth == 16 else "relu5_4"
    shapes = jax.eval_shape(lambda: VGG(depth).init(jax.random.key(0), IMAGE[None], [last]))
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes["params"])) == count


@pytest.mark.pretrained
def test_vgg16_features_match_pytorch_on_the_real_weights(peer):
    assert_same_features(peer, load_vgg(), hub.fetch(PRETRAINED["vgg16"], ""))


def test_vgg19_features_match_pytorch_on_seeded_weights(peer, tmp_path):
    tensors = seeded_vgg(19)
    peer.torch.save({k: peer.torch.tensor(v) for k, v in tensors.items()}, tmp_path / "vgg.pth")
    assert_same_features(peer, load_vgg(tmp_path / "vgg.pth"), tensors)


@pytest.mark.pretrained
def test_reference_objective_matches_pytorch(peer, reference):
    terms, gradient = reference
    theirs = peer.TorchGatys(hub.fetch(PRETRAINED["vgg16"], ""), CONTENT, STYLE)
    assert_close(terms, {k: v.numpy() for k, v in theirs.terms(theirs.tensor(IMAGE)).items()})
    # Rounding flips a few ReLUs and pooling choices, and each flip changes a patch of the gradient.
    expected = theirs.gradient(IMAGE)
    assert np.median(np.abs(gradient - expected)) < 1e-4 * expected.std()
    assert np.linalg.norm(gradient - expected) < 1e-2 * np.linalg.norm(expected)


@pytest.mark.pretrained
def test_reference_objective_matches_values_recorded_from_pytorch(reference):
    recorded = {
        "content relu4_2": 4.290108,
        "style relu1_1": 9.193296,
        "style relu2_1": 1.960183,
        "style relu3_1": 3.388175,
        "style relu4_1": 1.559373,
        "style relu5_1": 0.3535378,
    }
    assert_close(reference[0], recorded)


def test_preprocessing_travels_with_the_weights(tmp_path):
    tensors = seeded_vgg(16)
    safetensors.numpy.save_file(tensors, tmp_path / "caffe", {"preprocessing": "caffe"})
    found = load_vgg(tmp_path / "caffe")(IMAGE[None, :3, :3], ["relu1_1"])["relu1_1"][0, 1, 1]
    bgr = IMAGE[:3, :3, ::-1] * 255 - [103.939, 116.779, 123.68]
    expected = np.einsum("kchw,hwc->k", tensors["features.0.weight"], bgr)
    assert_close(found, np.maximum(expected + tensors["features.0.bias"], 0))


def test_wrong_weights_are_refused_with_their_faults(tmp_path):
    tensors = seeded_vgg(16)
    tensors["features.1.running_mean"] = tensors.pop("features.0.bias")
    safetensors.numpy.save_file(tensors, tmp_path / "other")
    with pytest.raises(InputError, match=r"0\.bias is missing, features\.1\.running_mean is extra"):
        load_vgg(tmp_path / "other")


def test_a_pickle_that_would_run_code_is_refused(peer, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    peer.torch.save({"features.0.weight": Payload()}, tmp_path / "vgg.pth")
    with pytest.raises(InputError, match="holds only tensors"):
        load_vgg(tmp_path / "vgg.pth")
    assert not (tmp_path / "ran").exists()
