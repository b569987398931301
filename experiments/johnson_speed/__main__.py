"""Times `paper` Johnson in nstjax and in its peers on the CPU, in one run. Linux only.

    python -m experiments.johnson_speed [--peer-python PYTHON]

The peers need PyTorch, onnx, onnxruntime, safetensors and a C++ compiler. It takes about ten
minutes on two cores. docs/speed.md has the targets and the current results.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from experiments.sides import ROOT, start_side
from nstjax.files import hub
from nstjax.files.vgg import PRETRAINED

PEERS = {
    "inference": (
        "eager",
        "eager_channels_last",
        "compile",
        "compile_channels_last",
        "onnxruntime",
    ),
    "training": ("eager", "eager_channels_last"),
}


def fitted(name: str, size: tuple[int, ...]) -> np.ndarray:
    return np.asarray(ImageOps.fit(Image.open(ROOT / "docs/examples" / name), size)) / np.float32(
        255
    )


def race(task: str, inputs: dict[str, np.ndarray], folder: Path, python: str, rounds: int) -> None:
    """The sides take turns, and each round gives one ratio to the best peer."""
    with contextlib.ExitStack() as stack:
        sides = {
            name: stack.enter_context(
                start_side(interpreter, f"{__package__}.workers", folder, task, name)
            )
            for name, interpreter in (
                dict.fromkeys(PEERS[task], python) | {"nstjax": sys.executable}
            ).items()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", default=["256x256", "512x512", "1920x1080"])
    parser.add_argument("--no-training", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the peers")
    arguments = parser.parse_args()

    print(f"jax {version('jax')}, {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as name:
        folder, rest = Path(name), (arguments.peer_python, arguments.rounds)
        sizes = {size: tuple(map(int, size.split("x"))) for size in arguments.sizes}
        if sizes:
            race(
                "inference",
                {k: fitted("rocket.jpg", v)[None] for k, v in sizes.items()},
                folder,
                *rest,
            )
        if not arguments.no_training:
            np.savez(folder / "vgg.npz", **hub.fetch(PRETRAINED["vgg16"], "Connect once"))
            np.save(folder / "style.npy", fitted("starry_night.jpg", (256, 256)))
            photo = fitted("rocket.jpg", (256, 256))
            race(
                "training",
                {"4 x 256 px": np.stack([np.rot90(photo, n) for n in range(4)])},
                folder,
                *rest,
            )


main()
