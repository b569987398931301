"""Writes files so that no reader ever sees half of one, and no two writers meet."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from nstjax.errors import InputError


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


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """A full disk, or any other failure to write, becomes a refusal that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def write_atomically(path: Path, data: bytes) -> None:
    with writing_to(path), partial_beside(path) as temporary:
        temporary.write_bytes(data)
        complete(temporary, path)


@contextlib.contextmanager
def hold(folder: Path, if_held: str) -> Iterator[None]:
    """Make the folder, and keep other processes out of it. The lock ends with the process."""
    import filelock  # `nstjax methods` need not wait for it.

    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{folder}: {if_held}") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written in: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()
