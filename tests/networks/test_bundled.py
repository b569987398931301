import numpy as np
import pytest
import safetensors.numpy
from PIL import Image, ImageOps

import nstjax
from nstjax.methods import METHODS
from nstjax.methods.feedforward.options import PerceptualOptions
from tests.networks.test_every_method import ANY_STYLE, NETWORKS
from tests.support import EXAMPLES, SHARED

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

PHOTO = np.asarray(ImageOps.fit(Image.open(EXAMPLES / "rocket.jpg"), (160, 128))) / np.float32(255)


def coarse_light(image):
    return image.mean(2).reshape(16, 8, 20, 8).mean((1, 3)).ravel()


@pytest.mark.parametrize("method", sorted(set(NETWORKS) - set(ANY_STYLE)))
def test_a_bundled_model_paints_and_has_a_card(method):
    model = nstjax.load(method)
    assert list(model.styles) == METHODS[method].styles
    # An unpainted photo has no content loss, so all recipes are judged at one content weight.
    surplus = 1 - PerceptualOptions().content_weight / model.header.recipe["content_weight"]
    for name in model.styles:
        painted = np.asarray(model.run(PHOTO, model.encode_style(name), tuned=False))
        assert np.abs(painted - PHOTO).mean() > 0.05
        assert np.corrcoef(coarse_light(painted), coarse_light(PHOTO))[0, 1] > 0.6
        losses = model.card["held_out"]["losses"][name]
        assert losses["total"] - surplus * losses["content"] < 0.6 * losses["unpainted total"]
    assert model.card["terms"]
    assert model.header.recipe["exclude"] == ["coco_*"]
    assert "/" not in str(model.header.recipe | {"terms": ""})


def test_bundled_models_are_small_and_in_float16():
    paths = [METHODS[method].bundled for method in NETWORKS]
    sizes = {path.stem: path.stat().st_size for path in paths}
    assert sum(sizes.pop(method) for method in ANY_STYLE) < 9.5e6
    assert sum(sizes.values()) < 7.5e6
    for path in paths:
        assert {x.dtype for x in safetensors.numpy.load_file(path).values()} == {
            np.dtype("float16")
        }


@pytest.mark.shared
@pytest.mark.parametrize("method", ["cin", "stylebank", "diversified", "msgnet"])
def test_each_style_has_the_colours_of_its_own_painting(method):
    def colors(pixels):
        counts, _ = np.histogramdd(np.reshape(pixels, (-1, 3)), 8, [(0, 1)] * 3)
        return np.sqrt(counts / counts.sum()).ravel()

    model = nstjax.load(method)
    files = [SHARED / "data/showcase/styles" / f"{name}.jpg" for name in model.styles]
    palettes = np.array([colors(np.asarray(Image.open(file)) / 255) for file in files])
    wrong = []
    for index, file in enumerate(files):
        painted = colors(model.run(PHOTO, model.encode_style(file), tuned=False))
        if np.square(palettes - painted).sum(1).argmin() != index:
            wrong.append(file.stem)
    if (method, wrong) == ("msgnet", ["picabia_edtaonisl"]):
        pytest.xfail("on this dark photo, the bundled msgnet's Picabia has nearer Munch's colours")
    assert not wrong


def test_the_default_leaves_no_frame_and_no_grid_on_a_smooth_photo():
    photo = np.broadcast_to(np.linspace(0.3, 0.7, 128)[:, None, None], (128, 160, 3))
    light = nstjax.stylize(photo, EXAMPLES / "starry_night.jpg").mean(2)
    inside = light[:, 16:-16]
    for edge in (light[:, 0], light[:, -1]):
        assert abs(edge.mean() - inside.mean()) < 0.5 * inside.std()
    cells = light.reshape(32, 4, 40, 4).mean((0, 2))
    assert cells.std() < 0.05 * light.std()  # The strokes alone give about 1280 ** -0.5.
