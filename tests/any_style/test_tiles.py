"""Padded and tiled pictures come out as the plain call paints them."""

import jax
import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.methods.anystyle import tiles
from nstjax.picture import fitting
from tests.support import assert_close, compilations, picture, save_picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

DESIGNS = {
    "fast": ("fast", {"collages": 2, "blocks": 1}),
    "adain": ("adain", {}),
    "wct": ("wct", {"decoders": (3, 1), "detail": 0.5}),
    "style-swap": ("style-swap", {}),
    "avatar": ("avatar", {"patch": 5}),
    "din-deformable": ("din", {"convolution": "deformable", "kernel_side": 3}),
    "meta": ("meta", {"upsampling": "transposed"}),
    "zmnet": ("zmnet", {}),
    "linear": ("linear", {}),
    "mccnet": ("mccnet", {"reads_moments": True}),
}


def shaken(model):
    """Untrained biases and offsets are zero, which would hide mistakes."""
    rng = np.random.default_rng(0)
    params = jax.tree.map(lambda x: np.float32(x + rng.normal(0, 0.03, x.shape)), model.params)
    return type(model)(model.header, model.design, params, model.buffers)


@pytest.mark.parametrize("name", DESIGNS)
def test_tiles_and_padding_change_nothing(name):
    """The picture is cut along its width, and padded along its height."""
    method, design = DESIGNS[name]
    model = shaken(nstjax.init(method, "tiny", **design))
    tile = 256 if model.network.reach <= 96 else 512
    content, code = picture(0, 75, tile + 165), model.encode_style(picture(1))
    content[:, 250:] //= 3  # So that no tile has the statistics of the whole.
    assert len(tiles.plan(model.network, content.shape[:2], tile)[1][1]) > 1
    whole = np.asarray(model.run(content, code, tuned=False))
    assert whole.std() > 0.005
    assert_close(model.paint(content, None, code, 0, tile), whole, 1e-3)


def test_spans_cover_every_size_once_and_keep_clear_of_cut_edges():
    network, rng = nstjax.load("fast").network, np.random.default_rng(0)
    for size in np.exp(rng.uniform(0, 10, (300, 2))).astype(int).tolist():
        plan = tiles.plan(network, size, None)
        assert plan[0][0] * plan[1][0] <= tiles.most_pixels(network)
        for length, (side, spans) in zip(fitting(size, network.multiple), plan, strict=True):
            assert side in tiles.SIDES
            assert [0, *(s.kept.stop for s in spans)] == [*(s.kept.start for s in spans), length]
            for start, kept in spans:
                assert start % network.multiple == 0
                assert start == 0 or kept.start - start >= network.reach
                assert start + side >= min(length, kept.stop + network.reach)


def test_a_folder_of_many_sizes_needs_few_programs_and_matches_single_runs(tmp_path):
    jax.clear_caches()  # Or one device could have another file's optimised programs.
    (tmp_path / "in").mkdir()
    sizes = np.random.default_rng(0).integers(1, 129, (30, 2))
    paths = [save_picture(tmp_path / "in" / f"{n}.png", n, size) for n, size in enumerate(sizes)]
    options = {"style": picture(40), "keep_colors": True}
    alone = nstjax.stylize(paths[7], **options)
    with compilations() as compiled:
        nstjax.stylize(tmp_path / "in", output=tmp_path / "out", **options)
    assert len(compiled) <= 2 * len(jax.devices())
    results = [np.asarray(Image.open(tmp_path / "out" / path.name)) for path in paths]
    assert [x.shape[:2] for x in results] == list(map(tuple, sizes))
    assert np.array_equal(results[7], np.rint(alone * 255))
