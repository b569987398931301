import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.apps.guided import alignment
from nstjax.picture import Picture
from tests.apps.support import edge_likeness, redness, replayed, saved
from tests.apps.test_photo import LAND, SKY, two_labels
from tests.support import EXAMPLES, assert_close, flags, picture

STYLE = picture(1) // 4 + two_labels((48, 56), (0, 0, 150), (150, 0, 0))
STYLE[:, np.arange(56) % 8 < 4, 1] += 80
MAP, SWAPPED = two_labels((48, 56)), two_labels((48, 56), LAND, SKY)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["semantic", "doodle"])
def test_each_region_takes_its_own_labels_paint(method, quick, tmp_path):
    labels = saved(tmp_path / "labels.png", SWAPPED)
    content = labels if method == "doodle" else saved(tmp_path / "photo.png", picture(0))
    options = quick | {
        "method": method,
        "style_labels": saved(tmp_path / "map.png", MAP),
    }
    options |= {"start": "analogy"} if method == "doodle" else {"labels": labels}
    style = saved(tmp_path / "style.png", STYLE)
    result = replayed(tmp_path / "out.png", content, style, *flags(options))
    assert redness(result[:20]) > 0.3
    assert redness(result[28:]) < -0.3
    assert result[:20, :, 1].std() > 0.5 * STYLE[24:, :, 1].std() / 255


def test_eyes_are_laid_on_eyes():
    matrix = alignment.by_eyes((0.3, 0.4, 0.6, 0.5), (100, 200), (0.1, 0.2, 0.5, 0.1), (50, 40))
    assert_close(matrix @ [[4, 20], [10, 5], [1, 1]], np.array([[60, 120], [40, 50]]))


@pytest.mark.slow
@pytest.mark.pretrained
def test_a_known_scale_and_shift_are_found():
    whole = np.asarray(Image.open(EXAMPLES / "rocket.jpg"))
    part = Picture(whole[90:410, 170:490, ::-1], "")
    matrix = alignment.by_features(nstjax.load_vgg(), part, Picture(whole, ""))
    assert np.hypot(*matrix[0, :2]) == pytest.approx(1, abs=0.15)
    assert np.abs(matrix @ (330, 250, 1) - 160).max() < 20


@pytest.mark.slow
def test_gains_bring_the_paintings_local_light_and_leave_edges_in_place(quick):
    content, eyes = picture(0), (0.3, 0.4, 0.7, 0.4)
    options = quick | {"method": "portrait", "eyes": eyes, "style_eyes": eyes, "start": "content"}
    options |= {"style_loss_weight": 0, "tv_weight": 0, "steps": 12}
    plain, gained = (nstjax.stylize(content, STYLE, gains=x, **options) for x in ((1, 1), (0.7, 5)))
    before, after = (redness(x[28:]) - redness(x[:20]) for x in (plain, gained))
    assert after > before + 0.1
    assert edge_likeness(gained, content) > 0.5


@pytest.mark.slow
def test_only_the_difference_between_the_folders_is_added(seeded_encoder, tmp_path):
    """Both folders are green at the top. Only the second has a red patch."""
    for name, number in np.ndindex(2, 20):
        pixels = picture(number, 48, 48) // 8 + 100
        pixels[:10, :, 1], pixels[28:40, 8:20, 0] = 220, 230 if name else 110
        (tmp_path / str(name)).mkdir(exist_ok=True)
        saved(tmp_path / str(name) / f"{number}.png", pixels)
    content = picture(50, 96, 96) // 4 + 90
    options = {"method": "attribute", "layers": ["relu1_2"], "neighbors": 18, "steps": 12}
    options |= {"encoder": seeded_encoder, "view_size": 48}
    inputs = saved(tmp_path / "in.png", content), tmp_path / "0", tmp_path / "1"
    change = replayed(tmp_path / "out.png", *inputs, *flags(options)) - content / 255
    assert redness(change[60:76, 20:36]) > 0.05
    assert np.abs(change[:20]).mean() < 0.01


@pytest.mark.parametrize(
    ("method", "options", "named"),
    [
        ("doodle", {}, "--style-labels: name"),
        ("doodle", {"style_labels": MAP}, "is no map"),
        ("semantic", {"style_labels": MAP}, "give both"),
        (
            "portrait",
            {"eyes": (0.6, 0.4, 0.3, 0.4), "style_eyes": (0, 0, 1, 0)},
            "left comes first",
        ),
        ("attribute", {}, "a folder without the attribute"),
        ("attribute", {"layers": ["relu9_1"]}, "relu9_1"),
    ],
)
def test_refusals(method, options, named):
    with pytest.raises(nstjax.InputError, match=named):
        nstjax.stylize(picture(0), STYLE, method=method, **options)
