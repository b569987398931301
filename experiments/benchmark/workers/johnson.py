"""The sides of `paper` Johnson's network."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmark.workers.racer import (
    Racer,
    on_device,
    pytorch_call,
    pytorch_device,
    pytorch_function,
    pytorch_layout,
    race,
)


class TorchSide(Racer):
    def __init__(self, folder: Path, task: str, name: str) -> None:
        import safetensors.numpy

        from experiments.peers import pytorch_johnson

        super().__init__(folder, task, name)
        self.peer, self.network = pytorch_johnson, pytorch_johnson.seeded_johnson()
        self.layout = pytorch_layout(name)
        state = {key: value.numpy() for key, value in self.network.state_dict().items()}
        safetensors.numpy.save_file(state, folder / f"{name}.safetensors")


class TorchInference(TorchSide):
    def start(self, images: np.ndarray) -> Any:
        return pytorch_call(self, self.network, self.peer.to_torch(images, self.layout))

    def as_array(self, result: Any) -> np.ndarray:
        return self.peer.from_torch(result)


class TorchTraining(TorchSide):
    def start(self, images: np.ndarray) -> Any:
        vgg, style = np.load(self.folder / "vgg.npz"), np.load(self.folder / "style.npy")
        trainer = self.peer.TorchTrainer(self.network, vgg, style, self.layout, pytorch_device())
        trainer.loss = pytorch_function(self.name, trainer.loss)
        return lambda: trainer.step(images)


class NstjaxInference(Racer):
    def start(self, images: np.ndarray) -> Any:
        import nstjax

        model, images = nstjax.import_model(self.folder / "eager.safetensors"), on_device(images)
        return lambda: model(images).block_until_ready()


class NstjaxTraining(Racer):
    def start(self, images: np.ndarray) -> Any:
        import nstjax
        from experiments.benchmark.workers.training_step import training_step

        weights = self.folder / "start.safetensors"
        nstjax.import_model(self.folder / "eager.safetensors", weights, overwrite=True)
        style = np.load(self.folder / "style.npy")
        plan, options = nstjax.make_plan("johnson", style, preset="paper", weights=weights)
        return training_step(plan, options, images)


if __name__ == "__main__":
    trains = sys.argv[2] != "inference"
    race(*(NstjaxTraining, TorchTraining) if trains else (NstjaxInference, TorchInference))
