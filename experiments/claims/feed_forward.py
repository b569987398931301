"""A network approaches Gatys's loss hundreds of times sooner (Johnson, Alahi and Fei-Fei, 2016).

    python -m experiments.claims.feed_forward [--content PHOTOS]
    python -m experiments.claims.feed_forward --paper --weights RUN --style ITS_PAINTING

The pixels are optimised from noise, under the very loss that the network was trained on: by plain
bounded L-BFGS as in the paper, and by nstjax's preconditioned one. Only the evaluations are timed.
The network is the bundled `johnson` unless named; for --paper, first run
`nstjax train johnson --preset paper`.

Cost: up to 150 evaluations at 256 px, about 20 seconds a photo on two cores. With --paper, up to
500 at 512 px.
Expected: the optimiser needs over 100 times as long as the network, to get as low a loss.
"""

from typing import Any

import jax
import numpy as np
from flax import struct
from scipy import optimize

import nstjax
from experiments.claims import frame
from nstjax.bench.pairs import Pair
from nstjax.methods.feedforward.objective import Perceptual
from nstjax.methods.feedforward.options import PerceptualOptions
from nstjax.optimize.descent import descend
from nstjax.runtime.devices import single_threaded_lapack
from nstjax.train.options import TrainOptions

_FIRST = np.zeros(1, int)


@struct.dataclass
class Objective:
    perceptual: Perceptual
    photo: Any
    features: Any

    def terms(self, image: jax.Array) -> dict[str, jax.Array]:
        return self.perceptual.terms(image[None], self.photo, _FIRST, (), self.features)[0]


@jax.jit
@jax.value_and_grad
def _evaluate(image: jax.Array, objective: Objective) -> jax.Array:
    return sum(objective.terms(image).values())


@jax.jit
def _content_features(perceptual: Perceptual, photos: jax.Array) -> Any:
    return perceptual.encoder(photos, tuple(perceptual.content_weights))


def by_plain_lbfgs(objective: Objective, start: np.ndarray, goal: float, most: int) -> int:
    losses = []

    def evaluate(pixels: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = _evaluate(np.float32(pixels).reshape(start.shape), objective)
        losses.append(float(loss))
        return losses[-1], np.float64(gradient).ravel()

    def stop(_: object) -> None:
        if min(losses) <= goal:
            raise StopIteration

    settings = {"maxfun": most, "ftol": 0, "gtol": 0}
    how = {"method": "L-BFGS-B", "bounds": optimize.Bounds(0, 1), "options": settings}
    with single_threaded_lapack():
        optimize.minimize(evaluate, np.float64(start).ravel(), jac=True, callback=stop, **how)
    return next((n for n, loss in enumerate(losses, 1) if loss <= goal), most)


def by_nstjax(objective: Objective, start: np.ndarray, goal: float, most: int) -> int:
    descent = descend(objective, start, most, seconds_per_run=0)
    return next((steps for steps, best in descent if best.loss <= goal), most)


def race(model: Any, perceptual: Perceptual, pair: Pair, most: int) -> list[float]:
    """How many times as long each optimiser takes."""
    photo, code = jax.device_put(pair.photo.rgb), model.encode_style(None)
    objective = Objective(perceptual, photo[None], _content_features(perceptual, photo[None]))
    goal = float(_evaluate(model(photo, code), objective)[0])
    quick = frame.seconds(lambda: model(photo, code))
    pace = frame.seconds(lambda: _evaluate(photo, objective))
    noise = np.random.default_rng(0).normal(0.5, 0.1, photo.shape).astype(np.float32)
    plain, own = (way(objective, noise, goal, most) for way in (by_plain_lbfgs, by_nstjax))
    print(
        f"{pair.photo.name}: the network's loss is {goal:.2f}, in {quick:.4f} s. It takes {plain} "
        f"plain evaluations, or {own} preconditioned ones, of {pace:.3f} s"
    )
    return [plain * pace / quick, own * pace / quick]


def main() -> None:
    given = frame.arguments(__doc__, weights="a model or run of one style, the first --style")
    if given.paper and not given.weights:
        raise SystemExit("--paper: needs --weights, a run of the preset 'paper'")
    model, given.style = nstjax.load(given.weights or "johnson"), given.style[:1]
    names = PerceptualOptions.model_fields.keys() - TrainOptions.model_fields.keys()
    recipe = {name: value for name, value in model.header.recipe.items() if name in names}
    perceptual = nstjax.make_plan(model.method, given.style, **recipe)[0].constants.perceptual
    size, steps = (512, 500) if given.paper else (256, 150)
    ratios = [race(model, perceptual, pair, steps) for pair in frame.pairs_of(given, size)]
    for name, ratio in zip(("plain", "preconditioned"), np.median(ratios, 0), strict=True):
        frame.verdict(f"over 100 times sooner than {name} L-BFGS: {ratio:.0f} times", ratio >= 100)


main()
