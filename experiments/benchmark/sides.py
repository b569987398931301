"""Whatever is timed runs in a process of its own, and answers JSON requests line by line."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from experiments import ROOT

ON_GPU = os.environ.get("BENCHMARK_DEVICE") == "gpu"

# From a fresh parent, as Linux counts a process's memory in its child's peak.
_PEAK = (
    "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:], stdout=s.DEVNULL); "
    "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
)


def environment(folder: Path, gpu: bool) -> dict[str, str]:
    """Compiled programs are cached in the folder, so a new folder gives a cold start."""
    if gpu:
        device = {"JAX_PLATFORMS": "cuda,cpu", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    else:
        device = {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
    own = {"NSTJAX_CACHE": str(folder / "cache"), "BENCHMARK_DEVICE": "gpu" if gpu else "cpu"}
    return os.environ | device | own


@contextlib.contextmanager
def start_side(
    python: str, worker: str, folder: Path, gpu: bool, *arguments: str
) -> Iterator[Callable[..., dict]]:
    """Gives a function that calls a method of the object which that file of workers/ `serve`s."""
    words = [python, "-m", f"{__package__}.workers.{worker}", folder, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=ROOT, env=environment(folder, gpu), **pipes) as process:

        def ask(name: str, /, **keywords: object) -> dict:
            print(json.dumps([name, keywords], default=str), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise ChildProcessError(f"{worker} {' '.join(arguments)} ended in {name}")
            return json.loads(answer)

        yield ask


def serve(side: object) -> None:
    for line in sys.stdin:
        name, keywords = json.loads(line)
        with contextlib.redirect_stdout(sys.stderr):
            answer = getattr(side, name)(**keywords)
        print(json.dumps(answer), flush=True)


def command(words: list, folder: Path, gpu: bool) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a whole `nstjax` process, run in the folder."""
    whole = [sys.executable, "-c", _PEAK, sys.executable, "-m", "nstjax", *map(str, words)]
    began = time.perf_counter()
    kilobytes = subprocess.check_output(whole, cwd=folder, env=environment(folder, gpu))
    return time.perf_counter() - began, int(kilobytes) * 1024 / 1e9


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def typical_seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The median of as many calls as fill the budget."""
    times = [seconds(work)]
    while sum(times) < budget:
        times.append(seconds(work))
    return statistics.median(times)


def peak_gigabytes() -> float:
    """Of this program alone: `getrusage` would include the parent's peak."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e9
