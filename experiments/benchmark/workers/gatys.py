"""The sides of Gatys's `reference` objective. The images are a content and a style."""

import collections
import time
from typing import Any

import numpy as np

from experiments.benchmark.workers.racer import (
    Racer,
    on_device,
    pytorch_device,
    pytorch_function,
    pytorch_result,
    race,
)


def as_saved(image: np.ndarray) -> np.ndarray:
    return np.round(image.clip(0, 1) * 255) / np.float32(255)


class TorchSide(Racer):
    def start(self, images: np.ndarray) -> Any:
        from experiments.peers.pytorch_gatys import TorchGatys

        weights = np.load(self.folder / "vgg.npz")
        self.gatys = TorchGatys(weights, *images, "channels_last" in self.name, pytorch_device())
        loss = pytorch_function(self.name, lambda x: sum(self.gatys.terms(x).values()))
        pixels = self.gatys.tensor(images[0]).requires_grad_()

        def gradient() -> Any:
            pixels.grad = None
            loss(pixels).backward()
            return pytorch_result(pixels.grad)

        return gradient

    def as_array(self, result: Any) -> np.ndarray:
        return result[0].permute(1, 2, 0).numpy(force=True)

    def optimize(self, evaluations: int) -> dict:
        began = time.perf_counter()
        image = self.gatys.optimize(evaluations)
        return {"seconds": time.perf_counter() - began, "loss": self.gatys.loss(as_saved(image))}

    def judge(self) -> dict:
        return {"loss": self.gatys.loss(np.load(self.folder / "optimum.npy"))}


class NstjaxSide(Racer):
    def start(self, images: np.ndarray) -> Any:
        import jax

        from nstjax.methods import find_method
        from nstjax.methods.base import Inputs
        from nstjax.methods.gatys.painter import GatysPainter
        from nstjax.picture import Picture

        content, style = (Picture(image, "image") for image in images)
        inputs = Inputs(content, (style,), (1.0,), ())
        painter = GatysPainter(find_method("gatys").presets["reference"])
        self.objective = jax.device_put(painter.objective(inputs, content.size))
        self.first, pixels = painter.start(inputs, content.size), on_device(images[0])
        gradient = jax.jit(jax.grad(lambda x, objective: sum(objective.terms(x).values())))
        return lambda: gradient(pixels, self.objective).block_until_ready()

    def optimize(self, loss: float, most: int) -> dict:
        """Find how many steps the saved picture needs, then time a fresh run of that many."""
        import jax

        from nstjax.optimize.descent import descend

        forward = jax.jit(lambda objective, image: sum(objective.terms(image).values()))
        reached = (
            steps
            for steps, best in descend(self.objective, self.first, most, seconds_per_run=0)
            if best.loss <= loss and forward(self.objective, as_saved(best.image)) <= loss
        )
        steps, began = next(reached, most), time.perf_counter()
        _, best = collections.deque(descend(self.objective, self.first, steps), 1)[0]
        elapsed = time.perf_counter() - began
        np.save(self.folder / "optimum.npy", as_saved(best.image))
        return {"seconds": elapsed, "steps": steps}


if __name__ == "__main__":
    race(NstjaxSide, TorchSide)
