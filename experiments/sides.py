"""Each side of a benchmark runs in a process of its own, and answers JSON requests line by line."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[1]
CPU_ONLY = {**os.environ, "JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
SHARED_GPU = {**os.environ, "JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
ON_GPU = os.environ.get("JAX_PLATFORMS") == "cuda"


@contextlib.contextmanager
def start_side(
    python: str, module: str, *arguments: object, gpu: bool = False
) -> Iterator[Callable[..., dict]]:
    """Gives a function that calls a method of the object which the module `serve`s."""
    command = [python, "-m", module, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, cwd=ROOT, env=SHARED_GPU if gpu else CPU_ONLY, **pipes
    ) as process:

        def ask(name: str, /, **arguments: object) -> dict:
            print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def serve(side: object) -> None:
    for line in sys.stdin:
        name, arguments = json.loads(line)
        with contextlib.redirect_stdout(sys.stderr):
            answer = getattr(side, name)(**arguments)
        print(json.dumps(answer), flush=True)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_megabytes() -> float:
    """Linux's figure for this program alone: `getrusage` would include the parent's peak."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


class Side:
    """`prepare` names a file of images and does the work once; `time` does it again."""

    def __init__(self, folder: Path, task: str, name: str) -> None:
        self.folder, self.task, self.name = folder, task, name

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
        """A GPU's calls are so short that a turn is the median of many."""
        times = [seconds(self.work) for _ in range(30 if ON_GPU else 1)]
        return {"seconds": float(np.median(times)), "megabytes": peak_megabytes()}

    def as_array(self, result: Any) -> np.ndarray:
        return np.asarray(result)


def pytorch_layout(name: str) -> Any:
    import torch

    return torch.channels_last if "channels_last" in name else torch.contiguous_format


def pytorch_device() -> str:
    import torch

    torch.backends.cudnn.benchmark = True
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


def pytorch_call(side: Side, network: Any, *inputs: Any) -> Callable[[], Any]:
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
