"""Times each application at its usual size, and at ten times the pixels. Linux only.

    python -m experiments.applications.speed DATA WORK [METHOD ...]

DATA and WORK are those of pictures.py. It takes about 15 minutes on two cores, and prints the table
of docs/speed.md.
"""

import argparse
import importlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import wavfile

import nstjax
from experiments.applications.case import Case
from nstjax.options import flag

GROUPS = "photo", "regions", "drawing", "patchwork", "translation", "guided"
# These would take too long in full, so start at half their usual side too. Their steps are alike.
FEW_STEPS = dict.fromkeys(("semantic", "doodle", "portrait"), ("--steps", "2", "--coarsest", "0"))
FEW_STEPS["deep-analogy"] = ()  # It is here to be held to the full size.
LONGEST_REPEATED = 25
RATE = 22_050


def all_cases(data: Path, work: Path) -> Iterator[Case]:
    rng, seen = np.random.default_rng(0), set()
    for group in GROUPS:
        cases = importlib.import_module(f"{__package__}.{group}").cases(data, work)
        if group == "photo":
            large = np.asarray(Image.fromarray(cases[0].content).resize((1214, 683)))
            cases = [cases[0]._replace(method=x, content=large) for x in ("fast", "photo")]
        for case in cases:
            if case.method not in seen:
                seen.add(case.method)
                halved = case._replace(content=case.content[::2, ::2])
                yield halved if FEW_STEPS.get(case.method) else case
    content, style = rng.uniform(-0.3, 0.3, (2, 5 * RATE)).astype(np.float32)
    yield Case("audio", content, [style])


def enlarged(case: Case) -> Case:
    if case.method == "audio":
        return case._replace(content=np.tile(case.content, 10))
    size = [round(side * 10**0.5) for side in case.content.shape[1::-1]]
    method = Image.Resampling.NEAREST if case.method == "doodle" else Image.Resampling.LANCZOS
    return case._replace(content=np.asarray(Image.fromarray(case.content).resize(size, method)))


def command(case: Case, folder: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes, with nothing compiled before."""
    names, suffix = itertools.count(), ".wav" if case.method == "audio" else ".jpg"

    def word(value: Any) -> str:
        if not isinstance(value, np.ndarray):
            return str(value)
        if value.ndim == 1:
            wavfile.write(path := folder / f"{next(names)}.wav", RATE, value)
        else:
            Image.fromarray(value).save(path := folder / f"{next(names)}.png", compress_level=1)
        return str(path)

    words = [*map(word, (case.content, *case.styles)), "--method", case.method, "-q"]
    for name, value in case.options.items():
        values = () if value is True else value if isinstance(value, tuple | list) else [value]
        words += [flag(name), *map(word, values)]
    if case.method in FEW_STEPS:
        words += [*FEW_STEPS[case.method], "--size", str(max(case.content.shape))]
    words = [sys.executable, "-m", "nstjax", "stylize", *words, "-o", str(folder / f"out{suffix}")]
    # A fresh parent, as Linux counts this process's memory in a child's peak.
    peak = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]); "
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    began, cache = time.perf_counter(), {"NSTJAX_CACHE": str(folder / "cache")}
    kilobytes = subprocess.check_output(
        [sys.executable, "-c", peak, *words], env=os.environ | cache
    )
    return time.perf_counter() - began, int(kilobytes) / 1e6


def call(case: Case) -> float:
    """Seconds in Python: those of a second call, unless there is nothing to compile."""
    for _ in range(1 if nstjax.methods.METHODS[case.method].family == "without networks" else 2):
        began = time.perf_counter()
        nstjax.stylize(case.content, list(case.styles), method=case.method, **case.options)
    return time.perf_counter() - began


def main(data: Path, work: Path, methods: list[str]) -> None:
    for usual in all_cases(data, work):
        if methods and usual.method not in methods:
            continue
        cells = [f"`{usual.method}`", "x".join(map(str, usual.content.shape[1::-1]))]
        for case in (usual, enlarged(usual)):
            with tempfile.TemporaryDirectory() as folder:
                seconds, gigabytes = command(case, Path(folder))
            is_repeated = seconds < LONGEST_REPEATED and case.method not in FEW_STEPS
            cells += [
                f"{seconds:.1f}",
                f"{call(case):.2f}" if is_repeated else "",
                f"{gigabytes:.1f}",
            ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("methods", nargs="*")
    main(**vars(parser.parse_args()))
