"""What the claims share: their arguments, their timing and their verdict."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from nstjax.bench.options import CompareOptions
from nstjax.bench.pairs import Pair, read_pairs
from nstjax.metrics.intervals import Estimate
from nstjax.runtime import cache
from nstjax.runtime.memory import reuse_freed_memory

_EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def arguments(text: str | None, trains: bool = False, **more: str) -> argparse.Namespace:
    """Those that train need data. The others default to the example pair."""
    parser = argparse.ArgumentParser(
        description=text, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--paper", action="store_true", help="at the paper's size, and not a CPU's")
    add("--content", required=trains, default=_EXAMPLES / "rocket.jpg", help="photos")
    add("--style", nargs="+", required=trains, default=[_EXAMPLES / "starry_night.jpg"])
    if trains:
        add("--held-out", required=True, help="a folder of other photos")
        add("--out", type=Path, required=True, help="the sweep's folder; it is continued")
    for name, meaning in more.items():
        add(f"--{name}", help=meaning)
    reuse_freed_memory()
    cache.keep_compiled_programs()
    return parser.parse_args()


def pairs_of(given: argparse.Namespace, size: int) -> list[Pair]:
    return read_pairs(given.content, given.style, CompareOptions(size=size))


def seconds(work: Callable[[], Any], rounds: int = 5) -> float:
    """The median, after a first call that compiles."""
    times = []
    for _ in range(rounds + 1):
        began = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def shown(found: Estimate) -> str:
    return f"{found.mean:.3g}" + (f" +- {found.margin:.2g}" if found.margin else "")


def verdict(claim: str, held: bool) -> None:
    print(f"{'HELD' if held else 'DID NOT HOLD'}: {claim}")
