"""One side of the benchmark, in a process of its own so that its memory can be told apart.

The PyTorch side imports nothing of nstjax, so it can run in another environment.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from experiments.sides import peak_megabytes, seconds, serve

# nstjax's optimiser makes several evaluations in each call to the device, and so does this.
EVALUATIONS_PER_RUN = 4


def as_saved(image: np.ndarray) -> np.ndarray:
    return np.round(image.clip(0, 1) * 255) / np.float32(255)


class Pytorch:
    def __init__(self, folder: Path, layout: str) -> None:
        from experiments.gatys_speed.pytorch_gatys import TorchGatys

        self.folder = folder
        self.content, style = np.load(folder / "pair.npy")
        weights = np.load(folder / "weights.npz")
        self.gatys = TorchGatys(weights, self.content, style, layout == "channels_last")

    def evaluate(self) -> dict:
        def run() -> None:
            for _ in range(EVALUATIONS_PER_RUN):
                self.gatys.gradient(self.content)

        return {"seconds": seconds(run) / EVALUATIONS_PER_RUN}

    def loss(self, name: str) -> dict:
        return {"loss": self.gatys.loss(np.load(self.folder / name))}

    def optimize(self, evaluations: int) -> dict:
        began = time.perf_counter()
        image = self.gatys.optimize(evaluations)
        return {
            "seconds": time.perf_counter() - began,
            "loss": self.gatys.loss(as_saved(image)),
            "unclipped_loss": self.gatys.loss(image),
            "megabytes": peak_megabytes(),
        }


class Nstjax:
    def __init__(self, folder: Path, _: str) -> None:
        from nstjax.methods import find_method
        from nstjax.methods.base import Inputs
        from nstjax.methods.gatys.painter import GatysPainter
        from nstjax.picture import Picture

        self.folder = folder
        self.content, style = np.load(folder / "pair.npy")
        inputs = Inputs(Picture(self.content, "content"), (Picture(style, "style"),), (1.0,), ())
        painter = GatysPainter(find_method("gatys").presets["reference"])
        size = self.content.shape[:2]
        self.objective, self.start = painter.objective(inputs, size), painter.start(inputs, size)
        self.run: Any = None

    def evaluate(self) -> dict:
        import jax

        def run(objective: Any, image: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
            def step(_: int, carry: tuple) -> tuple:
                loss, gradient = jax.value_and_grad(lambda x: sum(objective.terms(x).values()))(
                    carry[1]
                )
                return loss, carry[1] - 1e-6 * gradient

            return jax.lax.fori_loop(0, count, step, (0.0, image))

        self.run = self.run or jax.jit(run)

        def timed(count: int) -> float:
            return seconds(
                lambda: jax.block_until_ready(self.run(self.objective, self.content, count))
            )

        return {
            "alone": timed(1),
            "seconds": timed(EVALUATIONS_PER_RUN) / EVALUATIONS_PER_RUN,
            "loss": float(self.run(self.objective, self.content, 1)[0]),
        }

    def optimize(self, loss: float, most: int) -> dict:
        """Find how many steps the saved picture needs, then time a fresh run of that many."""
        import jax

        from nstjax.optimize.descent import descend

        compiling = seconds(lambda: list(descend(self.objective, self.start, 1)))
        forward = jax.jit(lambda objective, image: sum(objective.terms(image).values()))
        megabytes = 0.0
        for steps, best in descend(self.objective, self.start, most, seconds_per_run=0):  # noqa: B007
            if best.loss <= loss:
                megabytes = megabytes or peak_megabytes()  # Before the check's own program runs.
                if forward(self.objective, as_saved(best.image)) <= loss:
                    break
        began = time.perf_counter()
        *_, (_, best) = descend(self.objective, self.start, steps)
        elapsed = time.perf_counter() - began
        np.save(self.folder / "ours.npy", as_saved(best.image))
        megabytes = megabytes or peak_megabytes()
        return {"seconds": elapsed, "steps": steps, "compiling": compiling, "megabytes": megabytes}


def main(folder: str, side: str) -> None:
    serve((Nstjax if side == "nstjax" else Pytorch)(Path(folder), side))


if __name__ == "__main__":
    main(*sys.argv[1:])
