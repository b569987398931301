"""Times Gatys's method in nstjax and in plain PyTorch on the CPU, in one run. Linux only.

    python -m experiments.gatys_speed [--peer-python PYTHON] [--pastiche COMMAND]

It takes about twenty minutes on two cores. docs/speed.md has the targets and the current results.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from experiments.sides import CPU_ONLY, ROOT, seconds, start_side
from nstjax.files import hub
from nstjax.files.vgg import PRETRAINED

WORKERS = "experiments.gatys_speed.workers"
LAYOUTS = ("contiguous", "channels_last")


def time_evaluations(folder: Path, peer_python: str, rounds: int) -> str:
    """The sides take turns, and each round gives one ratio. Returns PyTorch's better layout."""
    with contextlib.ExitStack() as stack:
        sides = {
            s: stack.enter_context(start_side(peer_python, WORKERS, folder, s)) for s in LAYOUTS
        }
        sides["nstjax"] = stack.enter_context(start_side(sys.executable, WORKERS, folder, "nstjax"))
        runs = [{side: ask("evaluate") for side, ask in sides.items()} for _ in range(rounds + 1)]
        expected = sides[LAYOUTS[0]]("loss", name="content.npy")["loss"]
    runs = runs[1:]

    def median(side: str, key: str = "seconds") -> float:
        return statistics.median(run[side][key] for run in runs)

    layout = min(LAYOUTS, key=median)
    print(f"  loss and gradient, PyTorch ({layout}): {median(layout):.3f} s")
    for key, label in (("seconds", "as the optimiser runs it"), ("alone", "one to a call")):
        ratios = [run[layout]["seconds"] / run["nstjax"][key] for run in runs]
        print(
            f"  nstjax, {label}: {median('nstjax', key):.3f} s, "
            f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
        )
    print(f"  the losses differ by {abs(runs[0]['nstjax']['loss'] / expected - 1):.1e}")
    return layout


def time_optimization(folder: Path, peer_python: str, layout: str, evaluations: int) -> None:
    """PyTorch scores both pictures as they would be saved: clipped, and in 8 bits."""
    with start_side(peer_python, WORKERS, folder, layout) as peer:
        theirs = peer("optimize", evaluations=evaluations)
        with start_side(sys.executable, WORKERS, folder, "nstjax") as ask:
            ours = ask("optimize", loss=theirs["loss"], most=evaluations)
        loss = peer("loss", name="ours.npy")["loss"]
    print(
        f"  PyTorch L-BFGS: {evaluations} evaluations, {theirs['seconds']:.1f} s, "
        f"{theirs['megabytes']:.0f} MB, loss {theirs['loss']:.3f} "
        f"({theirs['unclipped_loss']:.3f} before saving)\n"
        f"  nstjax: {ours['steps']} evaluations, {ours['seconds']:.1f} s "
        f"(and {ours['compiling']:.1f} s compiling), {ours['megabytes']:.0f} MB, loss {loss:.3f}"
    )
    reached = loss <= theirs["loss"]
    print(f"  {theirs['seconds'] / ours['seconds']:.1f}x sooner" if reached else "  NOT reached")


def time_commands(folder: Path, content: Path, style: Path, pastiche: str | None) -> None:
    """From the start of the process to the saved file. pastiche gets a tenth of its usual steps."""
    ours = [sys.executable, "-m", "nstjax", "stylize", content, style, "--method", "gatys", "-q"]
    commands = {
        "nstjax, first run": [*ours, "-o", folder / "first.png"],
        "nstjax, second run": [*ours, "-o", folder / "second.png"],
    }
    if pastiche:
        theirs = [pastiche, "--no-verbose", "--size", "512", "--num-steps", "100", "-c", content]
        commands["pastiche, 100 steps"] = [*theirs, "-s", style, "-o", folder / "pastiche.png"]
    environment = {**CPU_ONLY, "NSTJAX_CACHE": str(folder / "cache")}
    for name, command in commands.items():
        elapsed = seconds(lambda c=command: subprocess.run(c, check=True, env=environment))
        print(f"{name}: {elapsed:.0f} s for {Image.open(command[-1]).size}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--content", type=Path, default=ROOT / "docs/examples/rocket.jpg")
    parser.add_argument("--style", type=Path, default=ROOT / "docs/examples/starry_night.jpg")
    parser.add_argument("--sizes", type=int, nargs="*", default=[256, 512])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--evaluations", type=int, default=150, help="of the peer; 0 skips")
    parser.add_argument("--peer-python", default=sys.executable, help="one that has PyTorch")
    parser.add_argument("--pastiche", help="the pastiche command, to time it too")
    parser.add_argument("--no-commands", action="store_true", help="skip the whole commands")
    arguments = parser.parse_args()

    print(f"jax {version('jax')}, {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "weights.npz", **hub.fetch(PRETRAINED["vgg16"], "Connect once"))
        for size in arguments.sizes:
            images = (Image.open(p).convert("RGB") for p in (arguments.content, arguments.style))
            fitted = [ImageOps.fit(i, (size, size), Image.Resampling.LANCZOS) for i in images]
            pair = np.array(fitted, np.float32) / 255
            np.save(folder / "pair.npy", pair)
            np.save(folder / "content.npy", pair[0])
            print(f"{size} px")
            layout = time_evaluations(folder, arguments.peer_python, arguments.rounds)
            if arguments.evaluations:
                time_optimization(folder, arguments.peer_python, layout, arguments.evaluations)
        if not arguments.no_commands:
            time_commands(folder, arguments.content, arguments.style, arguments.pastiche)


main()
