"""Against an independent StyleGAN in PyTorch."""

import functools

import jax
import numpy as np
import pytest

from nstjax.losses import adversarial
from nstjax.modules import untuned
from nstjax.modules.stylegan import Critic
from tests.stylegan.support import at_level, flat, seeded_model
from tests.support import assert_close

torch = pytest.importorskip("torch")
peer = pytest.importorskip("experiments.peers.pytorch_stylegan")

pytestmark = pytest.mark.usefixtures("quick_compiling")

TRADITIONAL = {"adain": False, "constant": False, "noise": False, "mapping_layers": 0}


@pytest.mark.parametrize(
    ("design", "level"), [({}, 4), ({"grey": True}, 3.25), (TRADITIONAL | {"blur": False}, 3)]
)
def test_pictures(design, level):
    model = at_level(seeded_model(**design), level)
    theirs = peer.Generator(flat(model.params), fused_from=16, blurs=model.design.blur)
    noise = [torch.tensor(np.asarray(one)) for one in model.fixed_noise]
    ws = [theirs.map(torch.tensor(model.latents([0, 1])))] * (2 * int(np.ceil(level)) - 2)
    small = theirs.synthesize(ws, noise, level % 1 or 1).detach().permute(0, 2, 3, 1).numpy()
    factor = 16 // len(small[0])
    expected = (small.repeat(factor, 1).repeat(factor, 2) / 2 + 0.5).clip(0, 1) * np.ones(3)
    assert expected.std() > 0.03
    assert_close(model([0, 1], truncation=1.0), expected)


def test_the_critics_scores_and_the_gradients_of_both_penalties():
    network, rng, fade = Critic(seeded_model().design.shape), np.random.default_rng(0), 0.3
    images = np.float32(rng.normal(size=(8, 16, 16, 3)))
    with untuned():
        shapes = jax.eval_shape(network.init, jax.random.key(0), images)["params"]
    params = jax.tree.map(lambda x: np.float32(rng.normal(size=x.shape)), shapes)

    def loss(params):
        critic = functools.partial(network.apply, {"params": params}, fade=fade)
        penalties = (
            adversarial.r1_penalty(critic, images),
            adversarial.gradient_penalty(critic, images),
        )
        return adversarial.logistic(critic(images)) + 300 * penalties[0] + penalties[1]

    theirs, x = peer.Critic(flat(params), fused_from=16), torch.tensor(images).permute(0, 3, 1, 2)
    slopes = peer.squared_slopes(theirs, x, fade)
    total = (
        torch.nn.functional.softplus(-theirs(x, fade)) + 150 * slopes + (slopes.sqrt() - 1) ** 2
    ).mean()
    total.backward()
    value, gradients = jax.jit(jax.value_and_grad(loss))(params)
    assert_close(value, total.item())
    for name, ours in flat(gradients).items():
        if (expected := theirs.weights[name].grad) is not None:
            assert_close(
                ours, (expected.permute(2, 3, 1, 0) if ours.ndim == 4 else expected).numpy()
            )
        else:
            assert name.startswith("image4")
