"""Lets nstjax and its peers take turns at one task, and prints their times."""

import contextlib
import os
import statistics
import sys
import time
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


def race(
    workers: str,
    task: str,
    peers: dict[str, str],
    inputs: dict[str, np.ndarray],
    folder: Path,
    rounds: int,
) -> None:
    """The sides take turns, and each round gives one ratio to the best peer.

    `peers` gives the Python of each, and must begin with "eager".
    """
    print(f"jax {version('jax')}, {len(os.sched_getaffinity(0))} cores")
    with contextlib.ExitStack() as stack:
        sides = {
            name: stack.enter_context(start_side(interpreter, workers, folder, task, name))
            for name, interpreter in (peers | {"nstjax": sys.executable}).items()
        }
        for label, images in inputs.items():
            np.save(folder / "images.npy", images)
            first = {name: ask("prepare", file="images.npy") for name, ask in sides.items()}
            runs: dict[str, list[dict]] = {name: [] for name in sides}
            for _ in range(rounds):
                for name, ask in sides.items():
                    time.sleep(0.1)  # The last side's threads may still be spinning.
                    runs[name].append(ask("time"))
            report(f"{task}, {label}", runs, first, folder)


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
            f"  {name}: {median:.3f} s, first call {first[name]['seconds']:.1f} s, "
            f"{runs[name][-1]['megabytes']:.0f} MB, off by {error:.0e}",
            flush=True,
        )
