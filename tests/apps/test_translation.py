"""tests/networks/test_every_method.py trains these too."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import nstjax
from nstjax.apps.translation.auggan import cross_entropy, with_history
from nstjax.apps.translation.networks.line_art import lines_of
from nstjax.jobs.train_request import read_request
from nstjax.methods import METHODS
from nstjax.train.plan import Batch
from nstjax.train.programs import Programs
from tests.apps.support import redness, replayed, saved
from tests.support import assert_close, metrics, picture

pytestmark = pytest.mark.usefixtures("quick_compiling")


def scene(number, ground, thing):
    """A box on a ground, and its map."""
    top, left = np.random.default_rng(number).integers(4, 20, 2)
    classes = np.zeros((40, 48), np.uint8)
    classes[top : top + 16, left : left + 20] = 1
    return np.uint8(np.array([ground, thing])[classes] + picture(number, 40, 48) // 16), classes


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    for name in ("day", "night", "labels"):
        (folder / name).mkdir()
    for number in range(6):
        day, classes = scene(number, (220, 220, 220), (200, 40, 40))
        saved(folder / f"day/d{number}.png", day)
        saved(folder / f"night/n{number}.png", scene(number + 9, (10, 10, 40), (40, 40, 120))[0])
        if number:
            saved(folder / f"labels/d{number}.png", classes)
    return {"content": folder / "day", "style": folder / "night", "labels": folder / "labels"}


@pytest.fixture
def optimised_steps(monkeypatch):
    """Of a run's programs, only the step is used often enough to repay a full compilation."""
    step = Programs.step

    def optimised(*arguments):
        jax.config.update("jax_disable_most_optimizations", False)
        try:
            return step(*arguments)
        finally:
            jax.config.update("jax_disable_most_optimizations", True)

    monkeypatch.setattr(Programs, "step", optimised)


def test_labels_are_cropped_and_mirrored_with_their_pictures(sets):
    options = {"labels": sets["labels"], "classes": 2, "smallest_crop": 0.5}
    sampler = read_request(
        "auggan", "tiny", options, sets["content"], sets["style"], None
    ).sampler()
    examples = [sampler.example(number, 32) for number in range(12)]
    known = np.array([x for x in examples if x[..., 3].max() < 255])
    assert len(known) == 10
    assert ((known[..., 1] < 135) == known[..., 3]).mean() > 0.98
    assert sampler.paintings.example(0, 32).shape == (32, 32, 3)


def test_unlabelled_pixels_count_for_nothing():
    logits = np.log(np.float32([[0.2, 0.8], [0.5, 0.5], [0.9, 0.1]]))
    assert_close(cross_entropy(logits, np.array([1, 255, 2]) / 255), -np.log(0.8) / 3)


def test_half_of_the_fakes_are_earlier_ones():
    history, olds = jnp.full((8, 1, 1, 1), jnp.nan), []
    for step in range(60):
        numbers = 2 * step + jnp.arange(2)
        batch = Batch(None, jax.random.split(jax.random.key(step)), numbers, step)
        shown, history = jax.jit(with_history)(
            jnp.float32(numbers).reshape(2, 1, 1, 1), history, batch
        )
        ages = numbers - shown.ravel()
        assert 0 <= ages.min() <= ages.max() <= 9
        olds += list(ages > 0)
    assert 0.35 < np.mean(olds) < 0.65


def test_the_papers_critic_has_cyclegans_count_less_the_biases_that_its_norms_cancel():
    critic = METHODS["auggan"].training().preset("paper").critic()
    scores, variables = jax.eval_shape(
        critic.init_with_output, jax.random.key(0), jnp.zeros((1, 256, 256, 3))
    )
    assert scores[0].shape == (1, 30, 30, 1)
    assert sum(x.size for x in jax.tree.leaves(variables)) == 2_764_737 - 128 - 256 - 512


@pytest.mark.slow
@pytest.mark.usefixtures("optimised_steps")
def test_auggan_learns_both_directions_and_the_labels(sets, tmp_path):
    options = {"preset": "tiny", "classes": 2, "width": 4, "critic_width": 4, "devices": 1, **sets}
    run = tmp_path / "run"
    nstjax.train_model("auggan", run=run, steps=150, save_every=150, **options)
    segmenting = metrics(run, "segmenting")
    assert segmenting[-20:].mean() < 0.5 * segmenting[:20].mean()
    day, night = sets["content"] / "d0.png", sets["style"] / "n0.png"
    assert replayed(tmp_path / "out.png", day, "--weights", run).mean() < 0.35
    assert nstjax.stylize(night, weights=run, reverse=True).mean() > 0.55
    with pytest.raises(nstjax.InputError, match="takes no style"):
        nstjax.stylize(day, night, weights=run)


@pytest.mark.slow
def test_munit_draws_a_style_or_takes_an_examples(tmp_path):
    nstjax.save(nstjax.init("munit", "tiny", width=4), path := tmp_path / "model.safetensors")

    def paint(*style, **options):
        return nstjax.stylize(picture(0), *style, weights=path, **options)

    results = [paint(), paint(seed=1), paint(reverse=True), paint(picture(1)), paint(picture(2))]
    assert results[0].shape == (48, 56, 3)
    assert len({x.tobytes() for x in results}) == 5
    assert np.array_equal(paint(), results[0])
    assert np.array_equal(paint(picture(1), seed=1), results[3])


def test_lines_lie_along_edges_of_any_colour():
    box = np.pad(np.ones((16, 16), bool), 8)
    pixels = np.where(box[..., None], (0.8, 0.2, 0.2), (0.2, 0.5, 0.2))
    ink = 1 - np.asarray(lines_of(pixels[None]))[0, ..., 0]
    edge = abs(np.arange(32) - 15.5) < 9
    assert ink[8, 10:22].min() > 0.5
    assert ink[~np.outer(edge, edge)].max() == ink[10:22, 10:22].max() == 0


@pytest.mark.slow
@pytest.mark.usefixtures("optimised_steps")
def test_line_art_takes_the_references_colours_and_keeps_the_lines(tmp_path):
    for number in range(4):
        saved(tmp_path / f"{number}.png", scene(number, (230, 230, 230), (220, 30, 30))[0])
    run, options = tmp_path / "run", {"size": 32, "view_size": 32, "steps": 150, "critic_width": 2}
    options |= {"optimizer": "adam", "blocks": 1}
    nstjax.train_model("line-art", run=run, content=tmp_path, devices=1, **options)
    red, _ = scene(7, (230, 230, 230), (220, 30, 30))
    drawing = np.zeros((128, 128, 4), np.uint8)  # Black lines on nothing.
    drawing[36:92, 30:98, 3] = 255
    drawing[40:88, 34:94, 3] = 0
    results = [nstjax.stylize(drawing, x, weights=run) for x in (red, red[..., ::-1])]
    assert redness(results[0][48:80, 44:84]) > 0.1 > -0.1 > redness(results[1][48:80, 44:84])
    assert results[0][drawing[..., 3] > 0].max() == 0
    assert results[0][:16].mean() > 0.75


@pytest.mark.parametrize(
    ("method", "options", "named"),
    [
        ("munit", {"style": ()}, "--style: munit learns from a second set"),
        ("munit", {"size": 40}, "--size 40"),
        ("line-art", {}, "learns from --content alone"),
        ("auggan", {"labels": "labels"}, "--classes"),
        ("auggan", {"labels": "style", "classes": 2}, "should be an 8-bit grey"),
    ],
)
def test_refusals(method, options, named, sets, tmp_path):
    options = sets | options | ({"labels": sets[options["labels"]]} if "labels" in options else {})
    options = {name: x for name, x in options.items() if name != "labels" or method == "auggan"}
    with pytest.raises(nstjax.InputError, match=named):
        nstjax.train_model(method, run=tmp_path / "run", preset="tiny", **options)
    assert not (tmp_path / "run").exists()


def test_there_is_no_bundled_model_to_fall_back_on():
    with pytest.raises(nstjax.InputError, match="has no bundled model"):
        nstjax.stylize(picture(0), method="munit")
