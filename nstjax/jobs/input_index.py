"""Remembers, on this machine only, where inputs were, so that recipes and runs need not say."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nstjax.errors import InputError
from nstjax.files.atomic import write_atomically
from nstjax.files.recipe import Fingerprint
from nstjax.runtime.cache import cache_folder


def remember(path: Path) -> Fingerprint:
    try:
        fingerprint = Fingerprint.of(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    note(fingerprint.sha256, [path])
    return fingerprint


def note(digest: str, places: Sequence[str | Path]) -> None:
    """A place that is text is no path, and is kept as it is."""
    names = (os.fsencode(x.resolve() if isinstance(x, Path) else x) for x in places)
    # Without the entry, `replay --inputs` still finds the file.
    with contextlib.suppress(OSError, InputError):
        _entry(digest).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_entry(digest), b"\0".join(names))


def noted(digest: str) -> list[str]:
    if not (re.fullmatch("[0-9a-f]{64}", digest) and _entry(digest).is_file()):
        return []
    return [os.fsdecode(name) for name in _entry(digest).read_bytes().split(b"\0")]


def candidates(digest: str, places: Sequence[Path]) -> Iterator[Path]:
    """Where it was, then `places` and what is in them."""
    yield from map(Path, noted(digest))
    for place in places:
        yield from [place, *sorted(place.iterdir())] if place.is_dir() else [place]


def locate(fingerprint: Fingerprint, places: Sequence[Path]) -> Path | None:
    return fingerprint.find(candidates(fingerprint.sha256, places))


def _entry(digest: str) -> Path:
    return cache_folder() / "inputs" / digest
