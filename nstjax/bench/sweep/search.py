"""Reads a sweep's file, and lists the points of its grid and of its random search."""

import itertools
import math
import random
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nstjax.errors import InputError

TABLES = "grid", "random", "compare", "slurm"
MOST_TRIALS = 10_000

_MOST_BYTES = 10**7
_RANGES = "uniform", "log", "whole"

Values = dict[str, Any]


class Search(NamedTuple):
    """Each point has the values that differ between trials. `folder` is the file's."""

    name: str
    folder: Path
    shared: Values
    points: list[Values]
    compare: Values
    slurm: Values

    def path(self, text: str | Path) -> Path:
        """Beside the file or, if it is not there, from the working directory."""
        path = Path(text).expanduser()
        beside = self.folder / path
        return (path if path.exists() and not beside.exists() else beside).absolute()


def read_search(source: str | Path | Mapping[str, Any]) -> Search:
    if isinstance(source, Mapping):
        name, folder, values = "sweep", Path(), dict(source)
    else:
        name, folder, values = str(source), Path(source).parent, _read(Path(source))
    try:
        grid, drawn, compare, slurm = (_keyed(values.pop(x, {}), f"[{x}]") for x in TABLES)
        return Search(name, folder, _keyed(values, ""), _points(grid, drawn), compare, slurm)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _read(path: Path) -> Values:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"has more than {_MOST_BYTES:,} bytes")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not TOML in UTF-8: {error}") from error


def _keyed(table: Any, where: str) -> Values:
    """Keys may be spelt as flags are."""
    if not isinstance(table, Mapping):
        raise InputError(f"{where} should be a table, not {table!r}")
    return _joined(*({str(key).replace("-", "_"): value} for key, value in table.items()))


def _joined(*parts: Values) -> Values:
    joined: Values = {}
    for part in parts:
        if twice := joined.keys() & part.keys():
            raise InputError(f"{twice.pop()} is given twice")
        joined |= part
    return joined


def _points(grid: Values, drawn: Values) -> list[Values]:
    axes = [_choices(key, values, "[grid]") for key, values in grid.items()]
    count, stream = drawn.pop("trials", None if drawn else 1), drawn.pop("draw", 0)
    if type(count) is not int or count < 1 or (count > 1 and not drawn):
        raise InputError("[random] needs trials = N, and options to draw")
    if (total := count * math.prod(map(len, axes))) > MOST_TRIALS:
        raise InputError(f"has {total:,} trials; at most {MOST_TRIALS:,}")
    # Each value has a stream of its own, so more trials or options leave the others as they are.
    draws = [
        _joined(*(_draw(k, x, random.Random(f"{stream} {n} {k}")) for k, x in drawn.items()))
        for n in range(count)
    ]
    return [_joined(*parts) for parts in itertools.product(draws, *axes)]


def _choices(key: str, values: Any, where: str) -> list[Values]:
    """A choice that is a table sets several options together, and its key is only a label."""
    if not isinstance(values, list | tuple | range) or not values:
        raise InputError(f"{where} {key}: should be a list of values, not {values!r}")
    return [_keyed(x, key) if isinstance(x, Mapping) else {key: x} for x in values]


def _draw(key: str, given: Any, rng: random.Random) -> Values:
    share = rng.random()  # Python promises the same numbers in every version only of this.
    if not isinstance(given, Mapping):
        choices = _choices(key, given, "[random]")
        return choices[int(share * len(choices))]
    match list(given.items()):
        case [("whole", [int(low), int(high)])] if low <= high:
            return {key: low + int(share * (high - low + 1))}
        case [("uniform", [int() | float() as low, int() | float() as high])] if low < high:
            value = low + share * (high - low)
        case [("log", [int() | float() as low, int() | float() as high])] if 0 < low < high:
            value = low * (high / low) ** share
        case _:
            raise InputError(
                f"[random] {key}: should be a list, or one of {', '.join(_RANGES)} with a rising "
                "range, such as { log = [1e-4, 1e-2] }"
            )
    return {key: min(max(float(f"{value:.4g}"), low), high)}
