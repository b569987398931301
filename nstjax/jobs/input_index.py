"""Remembers, on this machine only, where the inputs of results were, so recipes need not say."""

import contextlib
import os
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
    entry = _entry(fingerprint)
    with contextlib.suppress(OSError):  # Without the entry, `replay --inputs` still finds the file.
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(entry, os.fsencode(path.resolve()))
    return fingerprint


def locate(fingerprint: Fingerprint, places: Sequence[Path]) -> Path | None:
    """The file with this fingerprint: where it was, or among `places` and the files in them."""

    def candidates() -> Iterator[Path]:
        if _entry(fingerprint).is_file():
            yield Path(os.fsdecode(_entry(fingerprint).read_bytes()))
        for place in places:
            yield from sorted(place.iterdir()) if place.is_dir() else [place]

    return fingerprint.find(candidates())


def _entry(fingerprint: Fingerprint) -> Path:
    return cache_folder() / "inputs" / fingerprint.sha256
