"""What is particular to each method's training."""

import chex
import jax
import numpy as np
import pytest

import nstjax
from nstjax.modules.mgan import PatchCritic
from nstjax.train.step import Examples, init_state, train_step
from tests.support import assert_close, metrics, picture, seeded_vgg

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

EXAMPLES = Examples(np.stack([picture(n, 32, 32) for n in range(2)]), np.arange(2, dtype="uint32"))


@pytest.mark.parametrize("method", ["cin", "stylebank"])
def test_adding_a_style_trains_only_what_it_owns(method, tiny, paintings, tmp_path):
    before = nstjax.init(method, "tiny", styles=["wave", "night"])
    nstjax.save(before, tmp_path / "before")
    options = tiny | {"style": paintings[2], "weights": tmp_path / "before", "add_styles": True}
    after = nstjax.train_model(method, run=tmp_path / "run", **options | {"preset": "tiny"})
    assert after.styles == ("wave", "night", "scream")
    pairs = zip(
        jax.tree.leaves_with_path(before.params), jax.tree.leaves(after.params), strict=True
    )
    for (path, old), new in pairs:
        if "style_" in str(path[-1]):
            assert np.array_equal(new[:2], old)
            assert not np.allclose(new[2], old.mean(0))
        else:
            assert np.array_equal(new, old)
    with pytest.raises(nstjax.InputError, match="already has wave"):
        nstjax.train_model(method, run=tmp_path / "other", **options | {"style": paintings[0]})


def test_stylebanks_autoencoder_follows_every_second_step_at_its_length(paintings, seeded_encoder):
    plan, _ = nstjax.make_plan("stylebank", paintings, "tiny", encoder=seeded_encoder)
    assert [len(plan.phases_at(step)) for step in range(4)] == [1, 2, 1, 2]
    stylise, reconstruct = plan.phases_at(1)
    _, buffers = stylise.adjust({"generator": np.array([3.0, 4.0])}, {})
    scaled, _ = reconstruct.adjust({"generator": np.array([0.0, 0.1])}, buffers)
    assert_close(scaled, [np.array([0, 5.0])])


def test_mgan_paints_its_pairs_first_and_keeps_vgg_frozen(tiny, tmp_path):
    options = {"pairs": 2, "pair_size": 40, "pair_steps": 6, "encoder_width": 64, "steps": 6}
    model = nstjax.train_model("mgan", run=tmp_path, **tiny | options | {"batch": 2})
    assert len(metrics(tmp_path / "pairs", "adversarial")) == 6
    pixels = metrics(tmp_path, "pixels")
    assert pixels[-2:].mean() < pixels[:2].mean()
    kernel = model.params["encoder"]["conv4_1"]["kernel"]
    assert np.array_equal(kernel, seeded_vgg(16)["features.17.weight"].transpose(2, 3, 1, 0))


def test_mgans_critic_is_the_authors():
    features = np.zeros((1, 32, 32, 256), np.float32)
    scores, variables = jax.eval_shape(PatchCritic().init_with_output, jax.random.key(0), features)
    chex.assert_shape(scores, (1, 8, 8))
    assert sum(x.size for x in jax.tree.leaves(variables["params"])) == 3_148_545


def test_a_texture_needs_no_content(tiny, tmp_path):
    options = tiny | {"content": None, "texture": True, "steps": 2}
    model = nstjax.train_model("texture-net", run=tmp_path, **options)
    assert "tone" not in metrics(tmp_path)[0]
    one, other = (model.run(image, None, tuned=False) for image in EXAMPLES.images)
    assert np.array_equal(one, other)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_a_step_lowers_for_accelerators_in_mixed_precision(platform, paintings, seeded_encoder):
    plan, _ = nstjax.make_plan("cin", paintings, "tiny", encoder=seeded_encoder)
    state = jax.eval_shape(lambda: init_state(plan, plan.constants, jax.random.key(0)))

    def convolutions():
        step = jax.jit(lambda *arrays: train_step(plan, plan.phases_at(0), *arrays))
        lowered = step.trace(state, plan.constants, EXAMPLES).lower(lowering_platforms=(platform,))
        assert {x.dtype for x in jax.tree.leaves(lowered.out_info[0].params)} == {
            np.dtype("float32")
        }
        return [line for line in lowered.as_text().splitlines() if "stablehlo.convolution" in line]

    assert {"bf16" in line for line in convolutions()} == {True}
    with jax.default_matmul_precision("float32"):
        assert {"bf16" in line for line in convolutions()} == {False}
