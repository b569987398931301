"""The sides of the benchmark. PyTorch's import nothing of nstjax, so can run elsewhere."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from experiments.sides import peak_megabytes, seconds, serve


class Side:
    """`prepare` names a file of images and does the work once; `time` does it again."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name

    def start(self, images: np.ndarray) -> Any:
        raise NotImplementedError

    def prepare(self, file: str) -> dict:
        def first() -> None:
            self.work = self.start(np.load(self.folder / file))
            self.result = self.work()

        elapsed = seconds(first)
        np.save(self.folder / f"{self.name}.npy", self.as_array(self.result))
        return {"seconds": elapsed}

    def time(self) -> dict:
        return {"seconds": seconds(self.work), "megabytes": peak_megabytes()}

    def as_array(self, result: Any) -> np.ndarray:
        return np.asarray(result)


class TorchSide(Side):
    def __init__(self, folder: Path, name: str) -> None:
        import safetensors.numpy
        import torch

        from experiments.johnson_speed import pytorch_johnson

        super().__init__(folder, name)
        self.peer, self.network = pytorch_johnson, pytorch_johnson.seeded_johnson()
        self.layout = torch.channels_last if "channels_last" in name else torch.contiguous_format
        state = {key: value.numpy() for key, value in self.network.state_dict().items()}
        safetensors.numpy.save_file(state, folder / f"{name}.safetensors")


class TorchInference(TorchSide):
    def start(self, images: np.ndarray) -> Any:
        import torch

        torch.set_grad_enabled(False)
        x = self.peer.to_torch(images, self.layout)
        network = self.network.eval().to(memory_format=self.layout)
        if self.name == "onnxruntime":
            import onnxruntime

            path = self.folder / "johnson.onnx"
            torch.onnx.export(network, (x,), path, input_names=["x"], dynamo=False)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = len(os.sched_getaffinity(0))
            session = onnxruntime.InferenceSession(path, options)
            return lambda: torch.from_numpy(session.run(None, {"x": x.numpy()})[0])
        if self.name.startswith("compile"):
            network = torch.compile(network, dynamic=False, options={"freezing": True})
        return lambda: network(x)

    def as_array(self, result: Any) -> np.ndarray:
        return self.peer.from_torch(result)


class TorchTraining(TorchSide):
    def start(self, images: np.ndarray) -> Any:
        vgg, style = np.load(self.folder / "vgg.npz"), np.load(self.folder / "style.npy")
        trainer = self.peer.TorchTrainer(self.network, vgg, style, self.layout)
        return lambda: trainer.step(images)


class NstjaxInference(Side):
    def start(self, images: np.ndarray) -> Any:
        import nstjax

        model = nstjax.import_model(self.folder / "eager.safetensors")
        return lambda: model(images).block_until_ready()


class NstjaxTraining(Side):
    def start(self, images: np.ndarray) -> Any:
        import jax

        import nstjax
        from nstjax.runtime.memory import reuse_freed_memory
        from nstjax.train.layout import Layout
        from nstjax.train.loop import compile_step
        from nstjax.train.step import Examples, init_state

        reuse_freed_memory()  # As the command does.
        weights = self.folder / "start.safetensors"
        nstjax.import_model(self.folder / "eager.safetensors", weights, overwrite=True)
        style = np.load(self.folder / "style.npy")
        plan, options = nstjax.make_plan("johnson", style, preset="paper", weights=weights)
        layout = Layout(jax.devices()[:1], options)
        constants = layout.put_copies(plan.constants)
        self.state = layout.put_copies(init_state(plan, constants, jax.random.key(0)))
        step = compile_step(plan, plan.phases_at(0), layout, layout.of_state(self.state), 1)
        examples = Examples(np.uint8(np.rint(images * 255)), np.arange(len(images), dtype="uint32"))

        def work() -> float:
            self.state, report = step(self.state, constants, examples)
            return float(sum(jax.device_get(report.terms).values()))

        return work


if __name__ == "__main__":
    folder, task, name = sys.argv[1:]
    sides = {
        "inference": NstjaxInference if name == "nstjax" else TorchInference,
        "training": NstjaxTraining if name == "nstjax" else TorchTraining,
    }
    serve(sides[task](Path(folder), name))
