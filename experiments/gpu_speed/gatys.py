"""The sides of Gatys's loss and gradient. The images are a content and a style."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from experiments.sides import (
    Side,
    on_device,
    pytorch_device,
    pytorch_function,
    pytorch_result,
    serve,
)


class TorchSide(Side):
    def start(self, images: np.ndarray) -> Any:
        import torch

        from experiments.gatys_speed.pytorch_gatys import TorchGatys

        weights = np.load(self.folder / "vgg.npz")
        gatys = TorchGatys(weights, *images, "channels_last" in self.name, pytorch_device())
        loss = pytorch_function(self.name, lambda x: sum(gatys.terms(x).values()))
        pixels = gatys.tensor(images[0]).requires_grad_()
        return lambda: pytorch_result(torch.autograd.grad(loss(pixels), pixels)[0])

    def as_array(self, result: Any) -> np.ndarray:
        return result[0].permute(1, 2, 0).numpy(force=True)


class NstjaxSide(Side):
    def start(self, images: np.ndarray) -> Any:
        import jax

        from experiments.gatys_speed.workers import Nstjax

        np.save(self.folder / "pair.npy", images)
        objective, pixels = Nstjax(self.folder, self.name).objective, on_device(images[0])
        gradient = jax.jit(jax.grad(lambda x, objective: sum(objective.terms(x).values())))
        objective = jax.device_put(objective)
        return lambda: gradient(pixels, objective).block_until_ready()


if __name__ == "__main__":
    folder, task, name = sys.argv[1:]
    serve((NstjaxSide if name == "nstjax" else TorchSide)(Path(folder), task, name))
