"""Every method that paints, through the command and through Python, at three sizes."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path

from experiments.benchmark.cases import Case, case_of, usual_size
from experiments.benchmark.rows import Job, Row, Setup
from experiments.benchmark.sides import command, start_side
from nstjax import apps
from nstjax.methods import METHODS
from nstjax.options import flag

_LONGEST_REPEATED = 8  # Seconds. A longer call is not made a second time.
_MOST_LEVELS = 4  # Of 255, that a GPU's pixels may be from a CPU's on average.


def jobs(setup: Setup) -> dict[str, Callable[[Path], Job]]:
    """On a GPU, without the applications: most of them work on the host."""
    return {
        name: functools.partial(_run, name, setup)
        for name, method in METHODS.items()
        if method.presets and not (setup.gpu and name in apps.METHODS and not method.bundled)
    }


def _run(method: str, setup: Setup, folder: Path) -> Job:
    width, height = usual_size(method)
    usual, odd, large = (
        case_of(method, (round(width * x), round(height * y)), folder)._asdict()
        for x, y in ((1, 1), (1.095, 1.225), (10**0.5, 10**0.5))
    )
    words = _words(Case(**usual))
    (cold, _), (warm, gigabytes) = (command(words, folder, setup.gpu) for _ in range(2))
    with start_side(sys.executable, "user", folder, setup.gpu) as ask:
        _, unseen, first_large = (ask("stylize", **case) for case in (usual, odd, large))
        model = ask("load", **odd) if METHODS[method].bundled else {}
        yield None

        repeats = setup.gpu or first_large["seconds"] < _LONGEST_REPEATED
        call = ask("time_model")["seconds"] if model else None
        cells = {
            "Method": method,
            "Content": "5 s" if method == "audio" else f"{width}x{height}",
            "Command, cold, s": cold,
            "Warm, s": warm,
            "GB": gigabytes,
            "Python, s": ask("time_stylize", **usual)["seconds"],
            "A new size, s": unseen["seconds"],
            "10x, first, s": first_large["seconds"],
            "10x, again, s": ask("time_stylize", **large)["seconds"] if repeats else None,
            "10x, GB": first_large["gigabytes"],
            "Model, ms": call and 1000 * call,
            "Share of rate, %": call and 100 * model["operations"] / call / setup.rate,
            "Levels off": model.get("levels"),
        }
        yield Row(cells, wrong=not model.get("levels", 0) <= _MOST_LEVELS)


def _words(case: Case) -> list:
    output = f"out{'.wav' if case.method == 'audio' else '.jpg'}"
    words = ["stylize", case.content, *case.styles, "--method", case.method]
    for name, value in case.options.items():
        words += [flag(name), *(value if isinstance(value, list) else [value])]
    return [*words, "-o", output, "--overwrite", "-q"]
