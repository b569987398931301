"""The sides of `paper` StyleGAN."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from experiments.benchmark.sides import ON_GPU
from experiments.benchmark.workers.racer import (
    Racer,
    on_device,
    pytorch_call,
    pytorch_device,
    pytorch_layout,
    race,
)


def _under(path: Path, prefix: str) -> dict[str, np.ndarray]:
    arrays = safetensors.numpy.load_file(path).items()
    return {name.removeprefix(prefix): x for name, x in arrays if name.startswith(prefix)}


class TorchSide(Racer):
    def __init__(self, folder: Path, task: str, name: str) -> None:
        from experiments.peers import pytorch_stylegan

        super().__init__(folder, task, name)
        self.peer, self.model = pytorch_stylegan, folder / "model.safetensors"
        self.fused_from = json.loads((folder / "settings.json").read_text())["fused_from"]
        self.generator = self.peer.Generator(_under(self.model, "params/"), self.fused_from)


class TorchInference(TorchSide):
    def start(self, z: np.ndarray) -> Any:
        import torch

        maps = _under(self.model, "noise/")
        noise = [torch.tensor(maps[f"layer{n}"])[None, None] for n in range(len(maps))]
        return pytorch_call(self, self.generator.freeze(), torch.tensor(z), *noise)

    def as_array(self, result: Any) -> np.ndarray:
        return (result.permute(0, 2, 3, 1).float().numpy(force=True) / 2 + 0.5).clip(0, 1)


class TorchTraining(TorchSide):
    def start(self, images: np.ndarray) -> Any:
        critic = self.peer.Critic(_under(self.folder / "critic.safetensors", ""), self.fused_from)
        trainer = self.peer.Trainer(
            self.generator, critic, pytorch_layout(self.name), pytorch_device()
        )
        return lambda: trainer.step(images, r1=False)


class NstjaxInference(Racer):
    def start(self, z: np.ndarray) -> Any:
        import jax

        import nstjax

        model = nstjax.load(self.folder / "model.safetensors")
        if ON_GPU:  # The plain call would also bring the pictures to the host.
            apply, z, params = jax.jit(model.apply), on_device(z), jax.device_put(model.params)
            return lambda: apply(params, z).block_until_ready()
        return lambda: model(range(len(z)), truncation=1.0)


class NstjaxTraining(Racer):
    def start(self, images: np.ndarray) -> Any:
        import nstjax
        from experiments.benchmark.workers.training_step import training_step

        plan, options = nstjax.make_plan(
            "stylegan", preset="paper", weights=self.folder, batch=len(images)
        )
        return training_step(plan, options, images, like_step=1)  # One with no R1 pass.


if __name__ == "__main__":
    trains = sys.argv[2] != "inference"
    race(*(NstjaxTraining, TorchTraining) if trains else (NstjaxInference, TorchInference))
