"""nstjax and its peers take turns at one task, with the same weights. Each round gives a ratio."""

import contextlib
import functools
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.benchmark.rows import PAINTING, PHOTO, Job, Row, Setup, fitted
from experiments.benchmark.sides import start_side

EAGER = "eager", "eager_channels_last"
BEST = *EAGER, "compile_channels_last", "onnxruntime"
COMPILED = "compile_channels_last_bfloat16"
_REUSING = "nstjax_reusing"  # After `reuse_freed_memory`, as in the command.
_GPU_TARGETS = {"eager": 2.0, COMPILED: 1.2}
_EVALUATIONS, _SOONER = 150, 4.0
_MOST_ERROR = {False: 1e-2, True: 0.25}  # On a CPU and on a GPU. Beyond these it is no rounding.

Sides = dict[str, Callable[..., dict]]


class Race(NamedTuple):
    """The size is a width and a height."""

    worker: str
    task: str
    count: int
    size: tuple[int, int]
    peers: tuple[str, ...]
    target: float = 2.0

    @property
    def is_checked(self) -> bool:
        """MicroAST is another network, and in StyleGAN's training each side draws its latents."""
        return self.task != "fast" and (self.worker != "stylegan" or self.task == "inference")


ON_A_CPU = {
    "gatys": Race("gatys", "gradient", 1, (512, 512), EAGER, 2.5),
    "gatys-small": Race("gatys", "optimum", 1, (256, 256), EAGER, 2.5),
    "gatys-odd": Race("gatys", "gradient", 1, (419, 311), EAGER, 2.5),
    "fast": Race("any_style", "fast", 1, (512, 512), BEST, 3),
    "fast-large": Race("any_style", "fast", 1, (1920, 1080), (*EAGER, "onnxruntime"), 3),
    "johnson": Race("johnson", "inference", 1, (512, 512), BEST),
    "johnson-odd": Race("johnson", "inference", 3, (332, 252), BEST),
    "adain": Race("any_style", "adain", 1, (512, 512), BEST),
    "wct": Race("any_style", "wct", 1, (512, 512), EAGER),  # ONNX has no eigendecomposition.
    "stylegan": Race("stylegan", "inference", 1, (256, 256), BEST),
    "stylegan-large": Race("stylegan", "inference", 1, (1024, 1024), BEST),
    "johnson-training": Race("johnson", "training", 4, (256, 256), EAGER),
    "adain-training": Race("any_style", "training", 4, (256, 256), EAGER),
    "stylegan-training": Race("stylegan", "training", 8, (64, 64), EAGER),
}
_BOTH = tuple(_GPU_TARGETS)
ON_A_GPU = {
    "gatys": Race("gatys", "gradient", 1, (512, 512), _BOTH),
    "fast": Race("any_style", "fast", 1, (1920, 1080), _BOTH),
    "johnson": Race("johnson", "inference", 1, (1920, 1080), _BOTH),
    "adain": Race("any_style", "adain", 1, (512, 512), _BOTH),
    "wct": Race("any_style", "wct", 1, (512, 512), ("eager",)),  # bfloat16 has no eigh.
    "stylegan": Race("stylegan", "inference", 4, (1024, 1024), _BOTH),
    "johnson-training": Race("johnson", "training", 4, (256, 256), _BOTH),
    "adain-training": Race("any_style", "training", 8, (256, 256), _BOTH),
    # Each place where it mixes styles would compile anew.
    "stylegan-training": Race("stylegan", "training", 32, (64, 64), ("eager",)),
}


def jobs(setup: Setup) -> dict[str, Callable[[Path], Job]]:
    return {
        name: functools.partial(_run, name, race, setup)
        for name, race in (ON_A_GPU if setup.gpu else ON_A_CPU).items()
        if race.task != "fast" or setup.microast
    }


def _run(name: str, race: Race, setup: Setup, folder: Path) -> Job:
    _write_inputs(race, setup, folder)
    # The trainer's side has that heap already.
    own = ("nstjax",) if setup.gpu or race.task == "training" else ("nstjax", _REUSING)
    pythons = dict.fromkeys(race.peers, setup.peer_python) | dict.fromkeys(own, sys.executable)
    with contextlib.ExitStack() as stack:
        sides = {
            side: stack.enter_context(
                start_side(python, race.worker, folder, setup.gpu, race.task, side)
            )
            for side, python in pythons.items()
        }
        first = {"eager": sides["eager"]("prepare")}  # The others read its weights.
        others = sides.keys() - first.keys()
        with ThreadPoolExecutor(len(others) if setup.gpu else 1) as pool:
            first |= zip(others, pool.map(lambda n: sides[n]("prepare"), others), strict=True)
        operations = None if race.task == "fast" else sides["eager"]("count")["operations"]
        yield None

        rounds = [{side: ask("time") for side, ask in sides.items()} for _ in range(setup.rounds)]
        times = {side: np.array([one[side]["seconds"] for one in rounds]) for side in sides}
        best = min(race.peers, key=lambda side: np.median(times[side]))
        for peer in race.peers if setup.gpu else [best]:
            ratios, ours = times[peer] / times["nstjax"], np.median(times["nstjax"])
            target = _GPU_TARGETS[peer] if setup.gpu else race.target
            error, peer_error = (_error(race, folder, side) for side in ("nstjax", peer))
            cells = {
                "Race": name,
                "Input": "{} x {}x{}".format(race.count, *race.size),
                "Peer": peer,
                "Peer, ms": 1000 * np.median(times[peer]),
                "nstjax, ms": 1000 * ours,
                "Ratio": np.median(ratios),
                "Range": f"{ratios.min():.2f} to {ratios.max():.2f}",
                "Target": target,
                "With one heap": np.median(times[peer] / times[_REUSING])
                if _REUSING in own
                else None,
                "First call, s": first["nstjax"]["seconds"],
                "Peer, GB": rounds[-1][peer]["gigabytes"],
                "nstjax, GB": rounds[-1]["nstjax"]["gigabytes"],
                "Share of rate, %": operations and 100 * operations / ours / setup.rate,
                "Error": error,
                "Peer's error": peer_error,
            }
            wrong = error is not None and not error <= _MOST_ERROR[setup.gpu]
            yield Row(cells, cells["Ratio"] / target, wrong)
        if race.task == "optimum":
            yield _time_to_the_loss(name, race, sides, best)


def _error(race: Race, folder: Path, side: str) -> float | None:
    """The distance to eager PyTorch's result in float32, over that result's norm."""
    if not race.is_checked or side == "eager":
        return None
    result, expected = (np.float64(np.load(folder / f"{name}.npy")) for name in (side, "eager"))
    return float(np.linalg.norm(result - expected) / np.linalg.norm(expected))


def _time_to_the_loss(name: str, race: Race, sides: Sides, peer: str) -> Row:
    """PyTorch judges both pictures as they would be saved: clipped, and in 8 bits."""
    theirs = sides[peer]("optimize", evaluations=_EVALUATIONS)
    ours = sides["nstjax"]("optimize", loss=theirs["loss"], most=_EVALUATIONS)
    reached = sides[peer]("judge")["loss"] <= theirs["loss"]
    cells = {
        "Race": f"{name}, to the loss in {ours['steps']} steps",
        "Input": "1 x {}x{}".format(*race.size),
        "Peer": peer,
        "Peer, ms": 1000 * theirs["seconds"],
        "nstjax, ms": 1000 * ours["seconds"],
        "Ratio": theirs["seconds"] / ours["seconds"],
        "Target": _SOONER,
    }
    return Row(cells, cells["Ratio"] / _SOONER, not reached)


def _write_inputs(race: Race, setup: Setup, folder: Path) -> None:
    from experiments.benchmark import seeded_stylegan
    from nstjax.files import hub
    from nstjax.files.vgg import PRETRAINED

    own_size = race.task == "training" or race.worker == "gatys"
    photo, style = fitted(PHOTO, race.size), fitted(PAINTING, race.size if own_size else (512, 512))
    images = np.stack([np.roll(photo, 5 * n, 1) for n in range(race.count)]) / np.float32(255)
    styles = np.stack([style] * race.count) / np.float32(255)
    np.save(folder / "style.npy", styles[0] if race.worker == "johnson" else styles)
    if race.worker in ("gatys", "johnson"):
        np.savez(folder / "vgg.npz", **hub.fetch(PRETRAINED["vgg16"], "Connect once"))
    if race.task == "fast":
        (folder / "microast").symlink_to(setup.microast.resolve())
    if race.worker == "gatys":
        # In a flat sky, rounding alone would decide which of equal pixels wins each pooling.
        grain = np.random.default_rng(0).normal(0, 1 / 255, images.shape).astype(np.float32)
        images = np.concatenate([(images + grain).clip(0, 1), styles])
    if race.worker == "stylegan":
        model = seeded_stylegan.save_generator(folder, race.size[0])
        if race.task == "inference":
            images = model.latents(range(race.count))
        else:
            seeded_stylegan.save_critic(folder, race.size[0])
    np.save(folder / "images.npy", images)
