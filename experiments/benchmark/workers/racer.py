"""One side of a race. PyTorch's sides import nothing of nstjax, so can run in another Python."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmark.sides import ON_GPU, peak_gigabytes, seconds, serve, typical_seconds


class Racer:
    """`prepare` does the work once on the folder's images, and saves the result."""

    def __init__(self, folder: Path, task: str, name: str) -> None:
        self.folder, self.task, self.name = folder, task, name

    def start(self, images: np.ndarray) -> Any:
        raise NotImplementedError

    def as_array(self, result: Any) -> np.ndarray:
        return np.asarray(result)

    def prepare(self) -> dict:
        def first() -> None:
            self.work = self.start(np.load(self.folder / "images.npy"))
            np.save(self.folder / f"{self.name}.npy", self.as_array(self.work()))

        if not self.name.startswith("nstjax"):
            import torch

            torch.backends.cudnn.benchmark = True
        with _in_float32() if self.name == "eager" else contextlib.nullcontext():
            elapsed = seconds(first)
        if ON_GPU:  # cuDNN searches again outside float32.
            self.work()
        return {"seconds": elapsed}

    def time(self) -> dict:
        if _reuses_memory(self.task, self.name):  # Its heap was trimmed in the others' turns.
            self.work()
        return {"seconds": typical_seconds(self.work), "gigabytes": self._gigabytes()}

    def count(self) -> dict:
        """Of an eager side: the operations of its convolutions and products, done directly."""
        from torch.utils.flop_counter import FlopCounterMode

        with FlopCounterMode(display=False) as counter:
            self.work()
        return {"operations": counter.get_total_flops()}

    def _gigabytes(self) -> float:
        if not ON_GPU:
            return peak_gigabytes()
        if self.name != "nstjax":
            return sys.modules["torch"].cuda.max_memory_allocated() / 1e9
        return sys.modules["jax"].devices()[0].memory_stats()["peak_bytes_in_use"] / 1e9


def race(ours: Callable[..., Racer], theirs: Callable[..., Racer]) -> None:
    folder, task, name = sys.argv[1:]
    if _reuses_memory(task, name):
        from nstjax.runtime.memory import reuse_freed_memory

        reuse_freed_memory()  # As the command does.
    serve((ours if name.startswith("nstjax") else theirs)(Path(folder), task, name))


def _reuses_memory(task: str, name: str) -> bool:
    return name == "nstjax_reusing" or (name, task) == ("nstjax", "training")


def _in_float32() -> contextlib.AbstractContextManager:
    """The eager side's first result is the reference. By default cuDNN rounds to TF32."""
    import torch

    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


def pytorch_layout(name: str) -> Any:
    import torch

    return torch.channels_last if "channels_last" in name else torch.contiguous_format


def pytorch_device() -> str:
    return "cuda" if ON_GPU else "cpu"


def pytorch_function(name: str, function: Callable, **options: Any) -> Callable:
    """Compiled, and in bfloat16, if the side is named after that."""
    import torch

    if "bfloat16" in name:
        function = torch.autocast(pytorch_device(), torch.bfloat16)(function)
    if name.startswith("compile"):
        function = torch.compile(function, dynamic=False, options=options)
    return function


def pytorch_result(result: Any) -> Any:
    import torch

    if ON_GPU:
        torch.cuda.synchronize()
    return result


def on_device(images: np.ndarray) -> Any:
    """For nstjax, as PyTorch's sides have their inputs on the GPU already."""
    import jax

    return jax.device_put(images) if ON_GPU else images


def pytorch_call(side: Racer, network: Any, *inputs: Any) -> Callable[[], Any]:
    """Inference, in the way that the side is named after."""
    import torch

    torch.set_grad_enabled(False)
    network = network.eval().to(pytorch_device(), memory_format=pytorch_layout(side.name))
    inputs = tuple(x.to(pytorch_device()) for x in inputs)
    if side.name == "onnxruntime":
        import onnxruntime

        path, feed = side.folder / "peer.onnx", {f"x{n}": x.numpy() for n, x in enumerate(inputs)}
        torch.onnx.export(network, inputs, path, input_names=list(feed), dynamo=False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        session = onnxruntime.InferenceSession(path, options)
        return lambda: torch.from_numpy(session.run(None, feed)[0])
    call = pytorch_function(side.name, network.forward, freezing=True)
    return lambda: pytorch_result(call(*inputs))
