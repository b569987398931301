"""Against networks written in PyTorch, on the same weights."""

import numpy as np
import pytest

import nstjax
from nstjax.cli.main import main
from nstjax.modules.layers import Norm
from tests.support import assert_close, metrics, picture, seeded_vgg

torch = pytest.importorskip("torch")
from experiments.peers import pytorch_johnson as peer  # noqa: E402

F = torch.nn.functional


def images(*size):
    return picture(0, *size)[None] / np.float32(255)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """In the old format, and with the statistics that old versions kept, as the published ones."""
    path = tmp_path_factory.mktemp("torch") / "mosaic.pth"
    state = peer.seeded_johnson(8).state_dict() | {"in1.running_mean": torch.zeros(8)}
    torch.save(state, path, _use_new_zipfile_serialization=False)
    return path


def test_an_imported_johnson_paints_the_same(checkpoint, tmp_path):
    assert main(["import", str(checkpoint), "-o", str(tmp_path / "m")]) == 0
    model = nstjax.load(tmp_path / "m")
    assert model.styles == ("mosaic",)
    for (height, width), tuned in (((48, 64), False), ((45, 67), True)):
        x = images(height, width)
        theirs = peer.from_torch(peer.seeded_johnson(8)(peer.to_torch(x)))
        assert_close(model.run(x, None, tuned=tuned), theirs[:, :height, :width])


def test_the_paper_loss_is_the_examples(checkpoint, seeded_encoder, tmp_path):
    from PIL import Image

    (tmp_path / "photos").mkdir()
    Image.fromarray(picture(0, 32, 32)).save(tmp_path / "photos/one.png")
    nstjax.import_model(checkpoint, tmp_path / "start")
    options = {"preset": "paper", "steps": 1, "batch": 1, "size": 32, "devices": 1}
    inputs = {"content": tmp_path / "photos", "style": picture(1), "encoder": seeded_encoder}
    nstjax.train_model(
        "johnson", run=tmp_path / "run", weights=tmp_path / "start", **options, **inputs
    )
    trainer = peer.TorchTrainer(
        peer.seeded_johnson(8), seeded_vgg(16), picture(1) / np.float32(255)
    )
    assert_close(metrics(tmp_path / "run", "loss")[0], trainer.step(images(32, 32)))


class MsgNet:
    """MSG-Net as functions, which make up each weight under the authors' name on its first use."""

    def __init__(self):
        self.state = {"ins.weight": torch.randn(1, 32, 32)}

    def conv(self, x, name, outputs, side=1, stride=1):
        weight = torch.randn(outputs, x.shape[1], side, side) / (side * x.shape[1] ** 0.5)
        weight = self.state.setdefault(f"{name}.weight", weight * (30 if outputs == 3 else 1))
        bias = self.state.setdefault(f"{name}.bias", torch.randn(outputs) + 128 * (outputs == 3))
        return F.conv2d(F.pad(x, [side // 2] * 4, "reflect"), weight, bias, stride)

    def block(self, x, name, planes, stride=1, up=1):
        y = self.conv(F.instance_norm(x).relu(), f"{name}.conv_block.2", planes)
        y = F.interpolate(F.instance_norm(y).relu(), scale_factor=up)
        y = self.conv(y, f"{name}.conv_block.5.conv2d", planes, 3, stride)
        y = self.conv(F.instance_norm(y).relu(), f"{name}.conv_block.8", 4 * planes)
        if stride * up > 1:
            skip = f"{name}.residual_layer" + ".conv2d" * (up > 1)
            x = self.conv(F.interpolate(x, scale_factor=up), skip, 4 * planes, 1, stride)
        return x + y

    def encode(self, x):
        x = F.instance_norm(self.conv(x.flip(1), "model1.0.conv2d", 64, 7)).relu()
        return self.block(self.block(x, "model1.3", 32, 2), "model1.4", 8, 2)

    def __call__(self, x, style):
        rows, x = self.encode(style).flatten(2), self.encode(x)
        gram = rows @ rows.mT / rows.numel()
        x = ((self.state["ins.weight"] @ gram).mT @ x.flatten(2)).view_as(x)
        for index in range(2, 8):
            x = self.block(x, f"model.{index}", 8)
        x = self.block(self.block(x, "model.8", 32, up=2), "model.9", 16, up=2)
        return self.conv(F.instance_norm(x).relu(), "model.12.conv2d", 3, 7).flip(1)


def test_an_imported_msgnet_paints_the_same(tmp_path):
    torch.manual_seed(0)
    network, x, style = MsgNet(), images(45, 66), images(512, 512)
    theirs = peer.from_torch(network(peer.to_torch(x), peer.to_torch(style)))
    torch.save(
        network.state | {"model.1.weight": network.state["ins.weight"]}, tmp_path / "a.model"
    )
    nstjax.import_model(tmp_path / "a.model", tmp_path / "m")
    assert_close(nstjax.stylize(x, style[0], weights=tmp_path / "m"), theirs[:, :45, :66])


class Creates:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_bad_checkpoints_are_refused_and_never_run(checkpoint, tmp_path):
    state = torch.load(checkpoint)
    del state["res3.in1.bias"]
    cases = {
        "res3.in1.bias is missing": state,
        "not a state dict of": {"fc.weight": torch.zeros(1)},
        "only tensors": {"x": Creates(tmp_path / "ran")},
    }
    for cause, content in cases.items():
        torch.save(content, tmp_path / "bad.pth")
        with pytest.raises(nstjax.InputError, match=cause):
            nstjax.import_model(tmp_path / "bad.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["instance", "batch"])
def test_norms_and_their_gradients(kind):
    import jax

    x, weights = np.float32(np.random.default_rng(0).normal(3, 2, (2, 3, 7, 9, 4)))
    norm, variables = Norm(kind, slope=0.2), Norm(kind).init(jax.random.key(0), x)
    ours, pull_back = jax.vjp(lambda x: norm.apply(variables, x, mutable=True)[0], x)
    leaf = torch.tensor(x, requires_grad=True)
    layer = torch.nn.BatchNorm2d(4) if kind == "batch" else torch.nn.InstanceNorm2d(4)
    theirs = F.leaky_relu(layer(leaf.permute(0, 3, 1, 2)), 0.2).permute(0, 2, 3, 1)
    theirs.backward(torch.tensor(weights))
    assert_close((ours, *pull_back(weights)), (theirs.detach().numpy(), leaf.grad.numpy()))
