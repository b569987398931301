"""Times all of nstjax, on the CPU or on one GPU, and ranks its gaps to the targets. Linux only.

    python -m experiments.benchmark [--gpu] [--only PART|PART/NAME ...] [--microast CHECKOUT]

The parts are races, painting and features. It needs VGG-16 in the cache, and no network. The peers
need PyTorch, a C++ compiler and, on a CPU, onnx and onnxruntime. docs/speed.md has the results.
"""

import argparse
import contextlib
import fnmatch
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np

from experiments.benchmark import features, painting, races
from experiments.benchmark.rows import Job, Row, Setup
from experiments.benchmark.sides import start_side

PARTS = {"races": races, "painting": painting, "features": features}
_FAILURES = ChildProcessError, subprocess.CalledProcessError, ImportError


def in_waves(jobs: dict[str, Callable[[Path], Job]], together: int) -> Iterator[tuple[str, Row]]:
    """So many compile at once. Then they are timed in turn, while nothing else runs."""

    def guarded(name: str) -> Job:
        with tempfile.TemporaryDirectory() as folder:
            try:
                yield from jobs[name](Path(folder))
            except _FAILURES as error:
                yield Row({"Failed": f"{name}: {error}"}, wrong=True)

    waiting = iter(jobs)
    while wave := {name: guarded(name) for name in itertools.islice(waiting, together)}:
        with ThreadPoolExecutor(together) as pool:
            firsts = list(pool.map(next, wave.values()))
        for (name, job), first in zip(wave.items(), firsts, strict=True):
            yield from ((name, row) for row in itertools.chain([first], job) if row)


def shown(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if abs(value) < 1e-3:
        return f"{value:.0e}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def print_table(rows: list[Row]) -> None:
    """In Markdown. A miss is bold."""
    names = [name for row in rows for name, value in row.cells.items() if value is not None]
    names = [name for name in dict.fromkeys(n for row in rows for n in row.cells) if name in names]
    print("\n|", " | ".join(names), "|\n" + "|---" * len(names) + "|")
    for row in rows:
        cells = {name: shown(row.cells.get(name)) for name in names}
        if row.standing is not None and row.standing < 1:
            judged = "Ratio" if "Ratio" in cells else "Also"
            cells[judged] = f"**{cells[judged]}**"
        print("|", " | ".join(cells.values()), "|")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--only", nargs="+", default=list(PARTS), help="such as races/gatys*")
    parser.add_argument("--microast", type=Path, help="a clone of EndyWon/MicroAST, to race fast")
    parser.add_argument("--rounds", type=int, default=3, help="of each race")
    parser.add_argument("--together", type=int, help="that compile at once; with --gpu, 32")
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the peers")
    given = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")  # The GPU is left to what is timed.

    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        machine = stack.enter_context(start_side(sys.executable, "user", folder, given.gpu))(
            "machine"
        )
    setup = Setup(given.gpu, machine["rate"], given.rounds, given.peer_python, given.microast)
    cores = len(os.sched_getaffinity(0))
    print(
        f"{machine['device']}, {cores} cores, JAX {version('jax')}: {setup.rate / 1e9:.0f} GFLOP/s"
    )

    jobs = {
        f"{part}/{name}": job
        for part, module in PARTS.items()
        for name, job in module.jobs(setup).items()
        if any(only == part or fnmatch.fnmatch(f"{part}/{name}", only) for only in given.only)
    }
    results = []
    for name, row in in_waves(jobs, given.together or (32 if given.gpu else 1)):
        print(name, *map(shown, row.cells.values()), sep=" | ", file=sys.stderr, flush=True)
        results.append((name, row))
    timed = (result for result in results if "Failed" not in result[1].cells)
    for _, group in itertools.groupby(timed, lambda result: result[0].partition("/")[0]):
        print_table([row for _, row in group])

    print("\nGaps, worst first:")
    for standing, name in sorted((row.standing, name) for name, row in results if row.standing):
        if standing < 1:
            print(f"  {name}: {standing:.0%} of its target")
    if wrong := [name for name, row in results if row.wrong]:
        print("Failed, or too far from float32:", ", ".join(wrong))
    return int(bool(wrong))


sys.exit(main())
