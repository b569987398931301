import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import nstjax
from nstjax.methods.storage import tensor_shapes
from nstjax.methods.stylegan import TRAINABLE, figures, schedule
from nstjax.methods.stylegan.lesson import crossover
from nstjax.modules import untuned
from nstjax.modules.stylegan import Critic
from nstjax.modules.stylegan.critic import minibatch_deviation
from nstjax.ops.augment import augment
from tests.stylegan.support import seeded_model
from tests.support import assert_close, compilations, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

PAPER = TRAINABLE.preset("paper")


def generator_count(design):
    shapes = tensor_shapes(TRAINABLE.design_of(design), 0).items()
    return sum(np.prod(shape) for name, shape in shapes if name.startswith("params/"))


@pytest.mark.parametrize(
    ("size", "generator", "critic"), [(32, 22_841_356, 20_726_785), (1024, 26_219_627, 23_087_249)]
)
def test_parameter_counts_are_the_authors(size, generator, critic):
    design = PAPER.changed({"size": size})
    assert generator_count(design) == generator
    with untuned():
        blank = jax.ShapeDtypeStruct((1, size, size, 3), np.float32)
        shapes = jax.eval_shape(Critic(design.shape).init, jax.random.key(0), blank)
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes)) == critic


def test_each_configuration_adds_what_the_first_table_says():
    rows = [TRAINABLE.preset(name).model_dump() for name in "ABCDEF"]
    added = [{k for k in now if now[k] != before[k]} for before, now in itertools.pairwise(rows)]
    tuning = {"blur", "loss", "first_size", "steps"}
    assert added == [tuning, {"adain", "mapping_layers"}, {"constant"}, {"noise"}, {"mixing"}]
    assert round(generator_count(TRAINABLE.preset("B")) / 1e6, 1) == 23.1


def test_growth_follows_the_papers_formula():
    for step in np.random.default_rng(0).integers(1, 200_000, 300).tolist():
        thousands = schedule.pictures_after(PAPER, step - 1) / 1000
        whole, part = divmod(thousands, 1200)
        expected = min(3 + whole + max(part - 600, 0) / 600, 10)
        assert schedule.level_after(PAPER, step) == pytest.approx(expected, abs=2e-3)
    periods = schedule.periods(PAPER)
    assert [32 * p.batches for p in periods] == [256, 128, 64, 32, 32, 32, 32, 32]
    assert [p.rate_factor for p in periods] == [1, 1, 1, 1, 1.5, 2, 3, 3]
    assert 0 <= schedule.pictures_after(PAPER, PAPER.steps) - 25_000_000 < 32
    plan, _ = nstjax.make_plan("stylegan", preset="paper")
    assert 32 * plan.batches_before(123_456) == schedule.pictures_after(PAPER, 123_456)
    assert plan.kept_at(jnp.int32(10**6)) ** (10_000 / 32) == pytest.approx(0.5, 1e-3)


@pytest.mark.parametrize("blur", [True, False])
def test_the_frozen_path_paints_what_the_pure_one_does(blur):
    model = seeded_model(size=128, width=16, blur=blur)
    w, noise = model.styles_of([1, 2]), model.noise_for([3, 4]) if blur else [None] * model.layers
    with untuned():
        expected = jax.jit(model.synthesize)(w, noise)
    assert expected.std() > 0.05
    assert_close(model.paint(w, noise), expected)


@pytest.mark.xfail(jax.__version_info__ < (0, 11), reason="its batched products round by the row")
def test_a_seeds_picture_does_not_depend_on_the_batch():
    model = seeded_model()
    many = model(range(150), noise="random")
    with compilations() as compiled:
        assert np.array_equal(model(140, noise="random"), many[140])
        assert np.array_equal(model([9, 70, 3], noise="random"), many[[9, 70, 3]])
    assert len(compiled) < 20  # Small ones alone: the painting program is not made again.
    assert len({image.tobytes() for image in many}) == 150
    assert np.array_equal(model.latents(5)[0], np.float32(np.random.RandomState(5).randn(16)))


def test_the_pure_functions():
    model = seeded_model()
    z = model.latents([0, 1])
    w = np.asarray(model.map(z))
    assert_close(model.truncate(w, 0.0), np.broadcast_to(model.mean_w, (2, 6, 16)))
    assert_close(model.truncate(w, 0.5, 2)[:, 1:3], np.stack([(w + model.mean_w) / 2, w], 1))
    assert np.array_equal(model.mix(w[:1], w[1:], [0, 4])[0], w[[1, 0, 0, 0, 1, 0]])

    def brightness(params, z):
        image = model.apply(params, z)
        return image.mean(), image

    both = jax.vmap(jax.grad(brightness, 1, has_aux=True), (None, 0))
    slopes, images = jax.jit(both)(model.params, z)
    assert_close(images, model([0, 1]))
    assert np.isfinite(slopes).all()
    assert np.any(slopes)
    for call in (lambda: model.map(z[0]), lambda: model.mix(w, w, [6]), lambda: model([-1])):
        with pytest.raises(nstjax.InputError):
            call()


def test_scales_split_all_layers_and_are_the_papers_at_1024():
    assert list(figures.scales(18).values()) == [range(4), range(4, 8), range(8, 18)]
    for layers in range(4, 20, 2):
        parts = figures.scales(layers).values()
        assert all(parts)
        assert [n for part in parts for n in part] == list(range(layers))


def test_minibatch_deviation_keeps_kinds_apart():
    x = np.random.default_rng(0).normal(size=(16, 4, 4, 3)).astype(np.float32)
    found = np.asarray(minibatch_deviation(x, kinds=2))
    for index in range(16):
        assert_close(found[index], np.full((4, 4, 1), x[index % 4 :: 4].std(0).mean()))


def test_mixing_cuts_evenly_in_nine_of_ten():
    keys = jax.random.split(jax.random.key(0), 20_000)
    shares = np.bincount(jax.jit(jax.vmap(lambda key: crossover(key, 4, 0.9)))(keys)) / 20_000
    assert shares == pytest.approx([0, 0.3, 0.3, 0.3, 0.1], abs=0.01)


def test_augmenting_spares_as_many_pictures_as_its_chance_says():
    image, keys = (
        picture(0, 16, 16) / np.float32(127.5) - 1,
        jax.random.split(jax.random.key(0), 2000),
    )
    many = jax.jit(jax.vmap(augment, (None, 0, None)))
    assert_close(many(image, keys, 0.0), np.broadcast_to(image, (2000, 16, 16, 3)), 1e-6)
    changed = np.asarray(many(image, keys, 0.1))
    spared = np.abs(changed - image).max((1, 2, 3)) < 1e-4
    # Flips do nothing half of the time, quarter turns a quarter, and whole shifts a sixteenth.
    assert spared.mean() == pytest.approx(0.9**8 * 0.95**2 * 0.925 * 0.90625, abs=0.03)
    for turned in (image[:, ::-1], np.rot90(image)):
        assert (np.abs(changed - turned).max((1, 2, 3)) < 1e-4).any()
