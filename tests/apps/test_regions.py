import numpy as np
import pytest

import nstjax
from tests.apps.support import replayed, saved
from tests.support import picture

pytestmark = pytest.mark.usefixtures("quick_compiling")

ROWS, COLUMNS = np.indices((96, 128))
DISC = np.hypot(ROWS - 48, COLUMNS - 60) < 30
ROUGH = (abs(ROWS - 50) < 26) & (abs(COLUMNS - 62) < 27)
NEAR_THE_EDGE = abs(np.hypot(ROWS - 48, COLUMNS - 60) - 30) < 3
SCENE = np.uint8(picture(0, 96, 128) // 5 + np.where(DISC[..., None], (200, 60, 40), (30, 110, 90)))
GREY = np.full((8, 8, 3), 128, np.uint8)


@pytest.mark.slow
@pytest.mark.parametrize(
    "hint", [{"masks": ROUGH, "band": 0.1}, {"box": (0.15, 0.1, 0.8, 0.9)}], ids=["mask", "box"]
)
def test_an_object_is_painted_up_to_its_true_edge(hint):
    blue = picture(1) // np.uint8((8, 8, 1))
    change = np.abs(nstjax.stylize(SCENE, blue, method="object", **hint) - SCENE / 255).max(2)
    assert change[DISC & ~NEAR_THE_EDGE].min() > 0.3
    assert change[~DISC & ~NEAR_THE_EDGE].max() < 1e-6
    assert ((change > 0.3) != DISC).sum() < 20 < 400 < (ROUGH != DISC).sum()


def test_an_object_takes_any_method_and_replays(tmp_path):
    words = "--method", "object", "--by", "pixel", "--masks", saved(tmp_path / "mask.png", DISC)
    result = replayed(tmp_path / "out.png", saved(tmp_path / "in.png", SCENE), *words, "--band", 0)
    assert np.array_equal(result[~DISC], SCENE[~DISC] / 255)
    assert not np.array_equal(result[DISC], SCENE[DISC] / 255)


def test_a_garment_is_the_pattern_times_its_shading(tmp_path):
    shading = 0.7 + 0.3 * np.sin(COLUMNS / 4)
    scene = np.where(DISC[..., None], shading[..., None] * (0.9, 0.8, 0.7), (0, 0.3, 0))
    pattern = np.uint8(
        np.where(np.arange(16)[:, None, None] // 8, (160, 0, 0), (0, 0, 160)).repeat(16, 1)
    )
    files = [saved(tmp_path / f"{n}.png", x) for n, x in enumerate((scene, pattern, DISC))]
    result = replayed(tmp_path / "out.png", *files[:2], "--method", "garment", "--masks", files[2])
    inside = DISC & ~NEAR_THE_EDGE
    assert np.corrcoef(result.sum(2)[inside], shading[inside])[0, 1] > 0.95
    assert result[inside][:, 1].max() < 0.02
    is_red = result[..., 0] > result[..., 2]
    assert 0.3 < is_red[inside].mean() < 0.7
    flat = nstjax.stylize(scene, pattern, method="garment", masks=DISC, drape=0)
    bent, straight = (np.diff(x[35:60, 45:75]).sum() for x in (is_red, flat[..., 0] > flat[..., 2]))
    assert straight == 0 < bent


@pytest.mark.parametrize("size", [(1, 1), (2, 90), (33, 17)])
@pytest.mark.parametrize(
    "mask", [np.ones((4, 4)), np.eye(4), np.zeros((4, 4))], ids=["all", "some", "none"]
)
@pytest.mark.filterwarnings("ignore:the masks select nothing")
def test_any_size_and_mask_is_finite(size, mask):
    result = nstjax.stylize(np.zeros((*size, 3)), GREY[:1, :1], method="garment", masks=mask)
    assert result.shape == (*size, 3)
    assert np.isfinite(result).all()


def test_a_cut_out_needs_no_mask():
    result = nstjax.stylize(np.dstack([SCENE, np.uint8(255 * DISC)]), GREY, method="garment")
    assert np.array_equal(result[..., 3], DISC)
    assert np.ptp(result[DISC][:, :3], axis=1).max() < 1e-6


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "--masks: mark"),
        ({"box": (0.5, 0, 0.2, 1)}, "--box: left"),
        ({"box": (0, 0, 1, 1), "masks": DISC}, "--box: takes the place"),
        ({"method": "object", "by": "stylegan"}, "--by"),
    ],
)
def test_refusals(options, named):
    with pytest.raises(nstjax.InputError, match=named):
        nstjax.stylize(SCENE, GREY, **{"method": "garment"} | options)
