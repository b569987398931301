"""CSV files, in which no cell is a spreadsheet's formula."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nstjax.files.atomic import write_atomically

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r", "\n"


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    names, text = list(dict.fromkeys(name for row in rows for name in row)), io.StringIO()
    cells: list[list[Any]] = [[row.get(name) for name in names] for row in rows]
    csv.writer(text).writerows([_cell(value) for value in row] for row in (names, *cells))
    write_atomically(path, text.getvalue().encode())


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return "'" + value
    return value
