"""Writes files so that no reader ever sees half of one."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def partial_beside(path: Path) -> Iterator[Path]:
    """A hidden name, whose file is removed unless it has been moved by `complete`."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def complete(temporary: Path, path: Path) -> None:
    with temporary.open("ab") as file:
        os.fsync(file.fileno())
    temporary.replace(path)


def write_atomically(path: Path, data: bytes) -> None:
    with partial_beside(path) as temporary:
        temporary.write_bytes(data)
        complete(temporary, path)
