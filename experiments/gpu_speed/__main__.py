"""Times nstjax on one GPU, beside PyTorch as published and compiled in bfloat16. Linux only.

    python -m experiments.gpu_speed [--only TASK ...] [--microast CHECKOUT]

It needs PyTorch, and VGG-16 in the cache, but no network. All sides compile at once, which takes
16 cores and 40 GB on the GPU; then they take turns. docs/speed.md has the current results.
"""

import argparse
import contextlib
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from experiments.race import Race, fitted, started
from experiments.stylegan_speed.seeded import save_critic, save_generator
from nstjax.files import hub
from nstjax.files.vgg import PRETRAINED

PEERS = "eager", "compile_channels_last_bfloat16"
_GATYS = "experiments.gpu_speed.gatys"
_JOHNSON, _ANY_STYLE, _STYLEGAN = (
    f"experiments.{name}_speed.workers" for name in ("johnson", "any_style", "stylegan")
)


class Task(NamedTuple):
    workers: str
    name: str
    count: int
    size: tuple[int, int]
    peers: tuple[str, ...] = PEERS


TASKS = {
    "gatys": Task(_GATYS, "gradient", 1, (512, 512)),
    "fast": Task(_ANY_STYLE, "fast", 1, (1920, 1080)),
    "johnson": Task(_JOHNSON, "inference", 1, (1920, 1080)),
    "adain": Task(_ANY_STYLE, "adain", 1, (512, 512)),
    "wct": Task(_ANY_STYLE, "wct", 1, (512, 512), PEERS[:1]),  # No eigh in bfloat16.
    "stylegan": Task(_STYLEGAN, "inference", 4, (1024, 1024)),
    "johnson-training": Task(_JOHNSON, "training", 4, (256, 256)),
    "adain-training": Task(_ANY_STYLE, "training", 8, (256, 256)),
    # Each place where it mixes styles would compile anew.
    "stylegan-training": Task(_STYLEGAN, "training", 32, (64, 64), PEERS[:1]),
}


def inputs_of(task: Task, folder: Path, microast: Path | None) -> np.ndarray:
    """Also writes the files that the sides read."""
    trains, (side, _) = task.name == "training", task.size
    photos = np.stack([np.roll(fitted("rocket.jpg", task.size), n, 1) for n in range(task.count)])
    styles = np.stack(
        [fitted("starry_night.jpg", task.size if trains else (512, 512))] * task.count
    )
    np.savez(folder / "vgg.npz", **hub.fetch(PRETRAINED["vgg16"], "Connect once"))
    np.save(folder / "style.npy", styles[0] if task.workers == _JOHNSON else styles)
    if microast:
        (folder / "microast").symlink_to(microast.resolve())
    if task.workers == _STYLEGAN:
        model = save_generator(folder, side)
        if not trains:
            return model.latents(range(task.count))
        save_critic(folder, side)
    return np.concatenate([photos, styles]) if task.workers == _GATYS else photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--microast", type=Path, help="a clone of EndyWon/MicroAST, to race fast")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")  # The GPU is left to the sides.
    print(f"jax {version('jax')}, torch {version('torch')}")

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(TASKS)) as pool:

        def prepare(task: Task) -> tuple[Race, dict]:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            inputs, peers = (
                inputs_of(task, folder, given.microast),
                dict.fromkeys(task.peers, sys.executable),
            )
            race = stack.enter_context(started(task.workers, task.name, peers, folder, gpu=True))
            return race, race.prepare(inputs, len(peers))

        names = [name for name in given.only if name != "fast" or given.microast]
        races = {name: pool.submit(prepare, TASKS[name]) for name in names}
        pool.shutdown()
        for name, future in races.items():
            if error := future.exception():
                print(f"{name}: failed with {error!r}")
                continue
            (race, first), (_, _, count, size, _) = future.result(), TASKS[name]
            race.run(f"{name}, {count} x {size}", first, given.rounds)


if __name__ == "__main__":
    main()
