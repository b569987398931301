"""The folder of a comparison or a sweep: whose it is, and the names of what it holds."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from nstjax.errors import InputError
from nstjax.files.atomic import hold, write_atomically
from nstjax.files.versioned import Format

FORMAT_VERSION = 1
MARK, INPUTS = "bench.json", "inputs"

_FORMAT = Format(
    "nstjax_bench", FORMAT_VERSION, "folder", "was not written by nstjax; choose another folder"
)
_LONGEST_NAME = 100


def check_folder(folder: Path, kind: str) -> None:
    """It must be new, empty, or hold that kind of work already."""
    if not (path := folder / MARK).exists():
        if folder.is_file() or any(not x.name.startswith(".") for x in folder.glob("*")):
            raise InputError(f"{folder}: holds other files; choose a new or empty folder")
        return
    if (found := _FORMAT.fields(path).get("kind")) != kind:
        raise InputError(f"{folder}: holds a {found}, not a {kind}; choose another folder")


@contextlib.contextmanager
def claim(folder: Path, kind: str) -> Iterator[None]:
    check_folder(folder, kind)
    with hold(folder, f"another process is making this {kind}"):
        mark = json.dumps({_FORMAT.key: FORMAT_VERSION, "kind": kind})
        write_atomically(folder / MARK, mark.encode() + b"\n")
        yield


def folder_name(shown: str, exact: str) -> str:
    """`shown`, if it is safe on every file system and is `exact`. Else with a hash of that."""
    safe = re.sub(r"[^a-z0-9.=_+-]+", "-", shown.lower()).strip(".-")[:_LONGEST_NAME]
    if safe == exact and safe != INPUTS and not safe.endswith((".csv", ".html", ".json")):
        return safe
    return f"{safe}~{hashlib.sha256(exact.encode()).hexdigest()[:6]}"
