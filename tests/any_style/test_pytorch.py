"""Imported checkpoints, against PyTorch in float64."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import nstjax
from nstjax.cli.main import main
from tests.support import EXAMPLES, SHARED, assert_close, picture

torch = pytest.importorskip("torch")
from experiments.peers import pytorch_any_style as peer  # noqa: E402

pytestmark = pytest.mark.usefixtures("quick_compiling")


def saved(network, folder):
    for name, part in network.files().items():
        torch.save(part.state_dict(), folder / f"{name}.pth")
    return folder


def agree(model, network, content, style, tolerance):
    tensors = [torch.tensor(x / 255).permute(2, 0, 1)[None] for x in (content, style)]
    with torch.no_grad():
        expected = network.double()(*tensors)[0].permute(1, 2, 0).numpy()
    model = model.redesigned(view_size=192)
    assert expected.std() > 0.02
    assert_close(model.run(content, model.encode_style(style), tuned=False), expected, tolerance)


@pytest.mark.parametrize(
    ("method", "make"), [("adain", peer.Adain), ("linear", peer.Linear), ("mccnet", peer.Mcc)]
)
def test_the_authors_layouts_paint_the_same(tmp_path, method, make):
    network, out = make(), tmp_path / "model.safetensors"
    assert main(["import", *map(str, saved(network, tmp_path).iterdir()), "-o", str(out)]) == 0
    model = nstjax.load(out)
    assert model.method == method
    agree(model, network, picture(0, 40, 56), picture(1, 48, 72), 1e-4)


@pytest.mark.shared
def test_wct_with_the_real_weights():
    folder, network = SHARED / "reference/wct", peer.Wct((3, 2, 1))
    for name, part in network.files().items():
        file = folder / f"{name.replace('normalised', 'normalised_conv3_1')}.pth"
        part.load_state_dict(torch.load(file, weights_only=True))
    content = np.asarray(ImageOps.fit(Image.open(EXAMPLES / "rocket.jpg"), (256, 192)))
    style = np.asarray(ImageOps.fit(Image.open(EXAMPLES / "starry_night.jpg"), (192, 160)))
    agree(nstjax.import_model(folder), network, content, style, 2e-3)


def test_files_that_do_not_go_together_are_refused(tmp_path):
    vgg, second, first = (
        saved(peer.Wct((2, 1)), tmp_path) / f"{n}.pth" for n in peer.Wct((2, 1)).files()
    )
    torch.save(peer.seeded(peer.encoder(1), 5).state_dict(), other := tmp_path / "other.pth")
    for files, method, named in [
        ([second], None, "needs its encoder"),
        ([other, second], None, "ends before relu2_1"),
        ([vgg, other, first], None, "not the start of"),
        ([vgg, first], "adain", "--method adain"),
    ]:
        with pytest.raises(nstjax.InputError, match=named):
            nstjax.import_model(files, method=method)
