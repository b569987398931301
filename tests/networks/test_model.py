"""The Python interface of a model, and its file."""

import json
import pickle

import jax
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

import nstjax
from nstjax.files.model import read_model
from tests.support import assert_close, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

CONTENTS = np.stack([picture(n, 33, 41) for n in (30, 31)])


@pytest.fixture(scope="module")
def model():
    model = nstjax.init("cin", "tiny", styles=["a", "b", "c"])
    rng = np.random.default_rng(0)
    params = jax.tree.map(lambda x: x + np.float32(rng.normal(0, 0.1, x.shape)), model.params)
    return type(model)(model.header, model.design, params, model.buffers)


def test_the_tuned_call_equals_apply_under_each_transformation(model):
    code = model.encode_style("b")
    painted = model(CONTENTS, code)
    assert (painted.shape, painted.dtype) == (CONTENTS.shape, np.float32)
    for transform in (jax.vmap, jax.pmap):
        each = jax.jit(model.apply) if transform is jax.vmap else model.apply
        assert_close(
            transform(each, in_axes=(None, 0, None))(model.params, CONTENTS, code), painted
        )


def test_each_content_may_have_its_own_code(model):
    codes = np.stack([model.encode_style(name) for name in "ac"])
    both = jax.jit(model.apply)(model.params, CONTENTS, codes)
    assert_close(both[1], model(CONTENTS, codes[1])[1])
    assert np.abs(both[0] - model(CONTENTS, codes[1])[0]).mean() > 0.01


def test_a_blend_mixes_the_scales_and_shifts(model):
    code = model.encode_style({"a": 1, "c": 3})
    assert_close(code, np.array([0.25, 0, 0.75]))

    def mixed(path, x):
        return x.at[0].set(0.25 * x[0] + 0.75 * x[2]) if "style_" in str(path[-1]) else x

    params = jax.tree.map_with_path(mixed, model.params)
    assert_close(
        jax.jit(model.apply)(params, CONTENTS, model.encode_style("a")), model(CONTENTS, code)
    )


def test_a_call_takes_pillow_images_and_keeps_their_alpha(model):
    pixels = np.dstack([CONTENTS[0], CONTENTS[1, ..., 0]])
    painted = model(Image.fromarray(pixels), model.encode_style(0))
    assert_close(painted[..., 3], pixels[..., 3] / 255)


@pytest.mark.parametrize("content", [np.zeros((1, 1, 3)), np.ones((3, 70, 3))])
def test_tiny_and_flat_pictures_keep_their_size(model, content):
    painted = model.run(content, model.encode_style(0), tuned=False)
    assert painted.shape == content.shape
    assert np.isfinite(painted).all()


@pytest.mark.parametrize("style", ["d", 3, -1, None, CONTENTS[0], {"a": 0}, {"a": -1, "b": 2}])
def test_an_unknown_style_is_refused(model, style):
    with pytest.raises(nstjax.InputError, match=r"paints a, b, c|shares"):
        model.encode_style(style)


@pytest.mark.parametrize("contents", [np.zeros((3, 32, 32)), np.zeros((32, 32, 3), int)])
def test_apply_refuses_other_conventions(model, contents):
    with pytest.raises(nstjax.InputError, match="contents"):
        model.apply(model.params, contents, model.encode_style(0))


def test_a_seed_decides_the_weights_and_the_noise():
    first, again, other = (nstjax.init("texture-net", "tiny", seed) for seed in (0, 0, 1))
    assert first.encode_style(CONTENTS[0]) is None
    paint = [
        m.run(CONTENTS, None, seed, False)
        for m, seed in [(first, 0), (again, 0), (other, 0), (first, 1)]
    ]
    assert [np.array_equal(paint[0], x) for x in paint[1:]] == [True, False, False]


def test_half_precision_changes_little_and_nothing_is_overwritten(model, tmp_path):
    nstjax.save(model, tmp_path / "m", half=True)
    assert_close(nstjax.load(tmp_path / "m").params, model.params, 1e-3)
    with pytest.raises(nstjax.InputError, match="exists"):
        nstjax.save(model, tmp_path / "m")


@pytest.mark.parametrize(
    ("header", "tensors", "cause"),
    [
        ({"nstjax_model": 2}, {}, "format 2; upgrade"),
        ({"styles": 5}, {}, "header is damaged"),
        ({"config": {"blocks": 10**9}}, {}, "config"),
        ({"config": {"width": 5, "blocks": 1}}, {}, "has shape"),
        ({}, {"more": np.zeros(1)}, "more is extra"),
        ({}, {"params/first/conv/kernel": np.full((9, 9, 3, 4), np.nan)}, "not finite"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, header, tensors, cause):
    nstjax.save(model, path := tmp_path / "m")
    own, arrays = read_model(path)
    metadata = {"nstjax": json.dumps(own.model_dump() | header)}
    safetensors.numpy.save_file(arrays | tensors, path, metadata)
    with pytest.raises(nstjax.InputError, match=cause):
        nstjax.load(path)


def test_other_files_are_refused(model, tmp_path):
    nstjax.save(model, tmp_path / "m")
    foreign = safetensors.numpy.save({"x": np.zeros(1)})
    for data in (b"", (tmp_path / "m").read_bytes()[:-9], pickle.dumps({}), foreign):
        (tmp_path / "other").write_bytes(data)
        with pytest.raises(nstjax.InputError, match="other: not"):
            nstjax.load(tmp_path / "other")
    with pytest.raises(nstjax.InputError, match="holds no model"):
        nstjax.load(tmp_path)
