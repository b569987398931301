"""The table that every trained method joins."""

import functools

import chex
import jax
import numpy as np
import pytest

import nstjax
from nstjax.cli.arguments import parse
from nstjax.methods import METHODS
from nstjax.methods.storage import tensor_shapes
from tests.support import assert_close, metrics, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

# A method, how many styles it learns here, and any further options.
TABLE = {
    "johnson": ("johnson", 1, {}),
    "upscaling": ("johnson", 0, {"upscale": 2, "norm": "batch", "pixel_weight": 100}),
    "texture-net": ("texture-net", 1, {}),
    "texture-net-v2": ("texture-net-v2", 1, {}),
    "mgan": ("mgan", 1, {}),
    "cin": ("cin", 2, {}),
    "stylebank": ("stylebank", 2, {}),
    "diversified": ("diversified", 2, {"curriculum": 2}),
    "diversified-texture": ("diversified", 2, {"texture": True, "doublings": 1, "diversity": 0.1}),
    "msgnet": ("msgnet", 2, {}),
    "fast": ("fast", 1, {}),
    "adain": ("adain", 1, {}),
    "wct": ("wct", 0, {"backbone": "distilled", "distil_steps": 2}),
    "style-swap": ("style-swap", 1, {}),
    # Its norms cancel some biases, whose gradients are then rounding noise that Adam scales up.
    "avatar": ("avatar", 0, {"learning_rate": 2e-4}),
    "din": ("din", 1, {"convolution": "deformable", "kernel_side": 3}),
    "meta": ("meta", 1, {}),
    "zmnet": ("zmnet", 1, {}),
    "linear": ("linear", 1, {"train_decoder": False, "decoder_steps": 2}),
    "mccnet": ("mccnet", 1, {"roughness_weight": 1, "standard_content": True}),
    "photo": ("photo", 1, {}),
    "munit": ("munit", 1, {}),
    # Its adversarial term rises as the critics learn, which would hide the cycle's fall.
    "auggan": ("auggan", 1, {"identity_weight": 1, "batch": 4, "adversarial_weight": 0.1}),
    "line-art": ("line-art", 0, {}),
}
TRAINABLE = [name for name, method in METHODS.items() if method.trainable]
# Those that paint a photo. tests/stylegan trains the one that does not.
PAINTING = [name for name in TRAINABLE if METHODS[name].painter]
NETWORKS = [name for name in PAINTING if METHODS[name].bundled]
ANY_STYLE = [name for name, method in METHODS.items() if method.family == "any style"]
CONTENTS = np.stack([picture(n, 37, 50) for n in (30, 31)]) / np.float32(255)


def test_no_method_is_missing():
    assert {method for method, *_ in TABLE.values()} == set(PAINTING)


@pytest.fixture(scope="module", params=TABLE)
def train(request, tiny, paintings, tmp_path_factory):
    method, styles, options = TABLE[request.param]

    @functools.cache
    def train(**changes):
        run = tmp_path_factory.mktemp("run")
        settings = tiny | {"style": paintings[:styles], "steps": 16} | options | changes
        if METHODS[method].family == "generative":
            del settings["encoder"]
        return nstjax.train_model(method, run=run, **settings), run

    return train


def test_the_loss_falls(train):
    losses = metrics(train()[1], "loss")
    assert losses[-4:].mean() < losses[2:6].mean()


def test_two_devices_train_as_one_does(train):
    several = metrics(train(devices=2, shard=True, steps=4)[1], "loss")
    one = metrics(train()[1], "loss")
    assert_close(several[0], one[0], 1e-5)
    assert_close(several, one[:4], 1e-3)  # Rounding can flip a ReLU, which updates amplify.


def test_shapes_and_gradients_and_jit_against_eager(train):
    model, _ = train()
    style = picture(32) if model.method in (*ANY_STYLE, "line-art") else 0 if model.styles else None
    code = model.encode_style(style)

    @jax.jit
    def run(params):
        painted, pull_back = jax.vjp(lambda p: model.apply(p, CONTENTS, code), params)
        return painted, pull_back(painted)

    painted, gradients = run(model.params)
    scale = model.network.upscale
    chex.assert_shape(painted, (2, 37 * scale, 50 * scale, 3))
    assert 0 <= painted.min() < painted.max() <= 1
    chex.assert_tree_all_finite(gradients)
    assert any(np.any(leaf) for leaf in jax.tree.leaves(gradients))
    assert_close(model.apply(model.params, CONTENTS[1], code), painted[1])


def test_a_saved_model_loads_whole(train):
    model, run = train()
    loaded = nstjax.load(run)
    chex.assert_trees_all_equal((loaded.variables, loaded.codes), (model.variables, model.codes))
    assert (loaded.header, loaded.network) == (model.header, model.network)
    assert loaded.card["steps"] == 16


@pytest.mark.parametrize(
    ("method", "preset", "styles", "design", "count"),
    [
        ("johnson", "paper", 1, {}, 1_679_235),
        ("johnson", "compact", 1, {}, 424_899),
        ("texture-net", "paper", 1, {}, 118_211),
        ("texture-net", "paper", 1, {"texture": True}, 116_915),
        ("texture-net", "paper", 1, {"texture": True, "scales": 5}, 71_659),
        ("texture-net-v2", "paper", 1, {}, 1_672_323),
        ("texture-net-v2", "paper", 1, {"norm": "batch"}, 1_672_323),
        ("texture-net-v2", "paper", 1, {"generator": "pyramid", "noise": 3}, 118_211),
        ("mgan", "paper", 1, {}, 4_989_571),
        ("cin", "paper", 32, {}, 1_674_432 + 32 * 3206),
        ("diversified", "paper", 1000, {}, 9_853_443),
        ("diversified", "paper-texture", 60, {}, 4_580_867),
        ("msgnet", "paper", 21, {}, 2_386_147),
        ("adain", "paper", 0, {}, 3_505_219),
        ("wct", "paper", 0, {}, 1_731 + 112_451 + 555_075 + 3_505_219 + 12_944_451),
        ("style-swap", "paper", 0, {}, 555_843),
        ("avatar", "paper", 0, {}, 3_549_827),
        ("meta", "paper", 0, {}, 17_395_072 + 112_056 - 108_160),
        ("meta", "paper", 0, {"width": 32}, 226_684_672 + 1_746_144 - 1_730_560),
        ("linear", "paper", 0, {}, 5_156_192 + 3_505_219),
        ("linear", "paper", 0, {"level": 3}, 2_890_464 + 555_075),
        ("auggan", "paper", 0, {}, 2 * 11_378_179),
        ("mccnet", "paper", 0, {}, 1_313_280 - 262_656 + 3_505_219),
    ],
)
def test_parameter_counts_are_the_authors(method, preset, styles, design, count):
    trainable = METHODS[method].training()
    shapes = tensor_shapes(trainable.design_of(trainable.preset(preset)).changed(design), styles)
    own = [s for name, s in shapes.items() if name.startswith("params/") and "encoder" not in name]
    assert sum(map(np.prod, own)) == count


@pytest.mark.parametrize("method", TRAINABLE)
def test_every_method_has_the_three_presets(method):
    assert set(METHODS[method].training().presets) >= {"paper", "compact", "tiny"}


@pytest.mark.parametrize("method", TRAINABLE)
def test_every_option_is_a_flag_of_its_own(method):
    assert parse(["train", method, "--run", "run", "--seed", "3"])["seed"] == "3"
