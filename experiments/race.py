"""Lets nstjax and its peers take turns at one task, and prints their times."""

import contextlib
import dataclasses
import functools
import operator
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from experiments.sides import ROOT, start_side

EAGER = ("eager", "eager_channels_last")
PEERS = (*EAGER, "compile", "compile_channels_last", "onnxruntime")


def fitted(name: str, size: tuple[int, ...]) -> np.ndarray:
    return np.asarray(ImageOps.fit(Image.open(ROOT / "docs/examples" / name), size)) / np.float32(
        255
    )


@dataclasses.dataclass(frozen=True)
class Race:
    """The sides take turns at a task. Their files are in `folder`."""

    task: str
    folder: Path
    sides: dict[str, Callable[..., dict]]

    def prepare(self, images: np.ndarray, threads: int = 1) -> dict[str, dict]:
        """The first side goes alone: the others read its weights."""
        np.save(self.folder / "images.npy", images)
        first, *others = (
            functools.partial(ask, "prepare", file="images.npy") for ask in self.sides.values()
        )
        with ThreadPoolExecutor(threads) as pool:
            answers = [first(), *pool.map(operator.call, others)]
        return dict(zip(self.sides, answers, strict=True))

    def run(self, label: str, first: dict[str, dict], rounds: int) -> None:
        runs: dict[str, list[dict]] = {name: [] for name in self.sides}
        for _ in range(rounds):
            for name, ask in self.sides.items():
                time.sleep(0.1)  # The last side's threads may still be spinning.
                runs[name].append(ask("time"))
        report(f"{self.task}, {label}", runs, first, self.folder)


@contextlib.contextmanager
def started(
    workers: str, task: str, peers: dict[str, str], folder: Path, gpu: bool = False
) -> Iterator[Race]:
    """`peers` gives the Python of each, and must begin with "eager"."""
    with contextlib.ExitStack() as stack:
        sides = {
            name: stack.enter_context(start_side(python, workers, folder, task, name, gpu=gpu))
            for name, python in (peers | {"nstjax": sys.executable}).items()
        }
        yield Race(task, folder, sides)


def race(
    workers: str,
    task: str,
    peers: dict[str, str],
    inputs: dict[str, np.ndarray],
    folder: Path,
    rounds: int,
) -> None:
    """On the CPU. Each round gives one ratio to the best peer."""
    print(f"jax {version('jax')}, {len(os.sched_getaffinity(0))} cores")
    with started(workers, task, peers, folder) as ready:
        for label, images in inputs.items():
            ready.run(label, ready.prepare(images), rounds)


def report(title: str, runs: dict[str, list[dict]], first: dict[str, dict], folder: Path) -> None:
    times = {name: [run["seconds"] for run in side] for name, side in runs.items()}
    medians = {name: statistics.median(side) for name, side in times.items()}
    best = min(set(medians) - {"nstjax"}, key=medians.__getitem__)
    ratios = np.divide(times[best], times["nstjax"])
    print(f"{title}: {np.median(ratios):.2f}x {best} ({ratios.min():.2f} to {ratios.max():.2f})")
    expected = np.load(folder / "eager.npy")
    for name, median in medians.items():
        error = np.abs(np.load(folder / f"{name}.npy") - expected).max() / expected.max()
        print(
            f"  {name}: {1000 * median:.2f} ms, {median / medians['nstjax']:.2f}x, "
            f"first call {first[name]['seconds']:.1f} s, "
            f"{runs[name][-1]['megabytes']:.0f} MB, off by {error:.0e}",
            flush=True,
        )
