"""Each side of a benchmark runs in a process of its own, and answers JSON requests line by line."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
CPU_ONLY = {**os.environ, "JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}


@contextlib.contextmanager
def start_side(python: str, module: str, *arguments: object) -> Iterator[Callable[..., dict]]:
    """Gives a function that calls a method of the object which the module `serve`s."""
    command = [python, "-m", module, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=CPU_ONLY, **pipes) as process:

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
