import jax.numpy as jnp
import numpy as np
import pytest
from flax import struct

from nstjax import DivergenceError
from nstjax.optimize.descent import descend
from tests.support import picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

START = jnp.full((48, 56, 3), 0.5)
TARGET = picture(0) / np.float32(255)


@struct.dataclass
class Pull:
    target: np.ndarray
    weight: float = 1.0

    def terms(self, image):
        # Concave far from the target, where plain L-BFGS would run uphill.
        return {"pull": self.weight * jnp.log1p(100 * jnp.square(image - self.target)).mean()}


@struct.dataclass
class Cliff:
    def terms(self, image):
        return {"fine": image.mean(), "cliff": 0 * jnp.log(image.mean() - 0.495)}


def final(*arguments, **options):
    *_, (_, best) = descend(*arguments, **options)
    return best


@pytest.mark.parametrize("optimizer", ["lbfgs", "adam"])
@pytest.mark.parametrize("weight", [1e-3, 1, 1e6])
def test_both_optimisers_find_a_known_minimum_at_any_scale(optimizer, weight):
    assert np.abs(final(Pull(TARGET, weight), START, 200, optimizer).image - TARGET).mean() < 0.002


def test_a_minimum_outside_the_gamut_gives_the_nearest_picture():
    target = 3 * TARGET - 1
    best = final(Pull(target), START, 300)
    assert 0 <= best.image.min() <= best.image.max() <= 1
    assert np.abs(best.image - target.clip(0, 1)).mean() < 0.01


def test_grouping_steps_changes_nothing_and_the_best_only_improves():
    singly = [best for _, best in descend(Pull(TARGET), START, 20, seconds_per_run=0)]
    assert len(singly) == 20
    assert (np.diff([best.loss for best in singly]) <= 0).all()
    assert np.array_equal(singly[-1].image, final(Pull(TARGET), START, 20).image)


def test_starting_at_the_minimum_stays_there():
    assert np.array_equal(final(Pull(np.asarray(START)), START, 30).image, START)


def test_divergence_names_the_term_and_step_and_keeps_the_last_good_image():
    seen = []
    with pytest.raises(DivergenceError, match="the cliff loss is not finite at step 2"):
        seen.extend(descend(Cliff(), START, 10))
    assert np.array_equal(seen[-1][1].image, START)
