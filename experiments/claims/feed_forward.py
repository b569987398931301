"""A network approaches Gatys's loss hundreds of times sooner (Johnson, Alahi and Fei-Fei, 2016).

    python -m experiments.claims.feed_forward [--content PHOTOS]
    python -m experiments.claims.feed_forward --paper --weights RUN --style ITS_PAINTING

The pixels are optimised under the very loss that the network was trained on, from noise as in the
paper, by nstjax's L-BFGS. The network is the bundled `johnson` unless named; for --paper, first
run `nstjax train johnson --preset paper`. Compiling is not counted.

Cost: 150 evaluations at 256 px, about a minute a photo on two cores. With --paper, 500 at 512 px.
Expected: the optimiser needs over 100 times as long as the network, to get as low a loss. The
paper has it take 50 to 100 iterations.
"""

import time
from typing import Any

import jax
import numpy as np
from flax import struct

import nstjax
from experiments.claims import frame
from nstjax.bench.pairs import Pair
from nstjax.methods.feedforward.objective import Perceptual
from nstjax.methods.feedforward.options import PerceptualOptions
from nstjax.optimize.descent import descend
from nstjax.train.options import TrainOptions

_FIRST = np.zeros(1, int)


@struct.dataclass
class Objective:
    perceptual: Perceptual
    photo: Any
    features: Any

    def terms(self, image: jax.Array) -> dict[str, jax.Array]:
        return self.perceptual.terms(image[None], self.photo, _FIRST, (), self.features)[0]


def race(model: Any, perceptual: Perceptual, pair: Pair, steps: int) -> float:
    photo, code = jax.device_put(pair.photo.rgb), model.encode_style(None)
    features = jax.jit(lambda p, x: p.encoder(x, tuple(p.content_weights)))(perceptual, photo[None])
    objective = Objective(perceptual, photo[None], features)
    loss = jax.jit(lambda objective, image: sum(objective.terms(image).values()))
    goal, quick = (
        float(loss(objective, model(photo, code))),
        frame.seconds(lambda: model(photo, code)),
    )

    noise = np.random.default_rng(0).normal(0.5, 0.1, photo.shape).astype(np.float32)
    descent = descend(objective, noise, steps, seconds_per_run=0)
    next(descent)  # Compiles.
    began = time.perf_counter()
    losses = [float(best.loss) for _, best in descent]
    pace = (time.perf_counter() - began) / len(losses)
    needed = 2 + next((n for n, value in enumerate(losses) if value <= goal), len(losses) - 1)
    print(
        f"{pair.photo.name}: loss {float(loss(objective, photo)):.2f} unpainted; {goal:.2f} by the "
        f"network in {quick:.4f} s; as low after {needed} evaluations in {needed * pace:.1f} s, "
        f"{needed * pace / quick:.0f} times as long; {losses[-1]:.2f} after {steps}"
    )
    return needed * pace / quick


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
    frame.verdict("the network gets there hundreds of times sooner", np.median(ratios) >= 100)


main()
