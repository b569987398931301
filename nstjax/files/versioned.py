"""Records that carry a format version."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pydantic

from nstjax.errors import InputError

Record = TypeVar("Record", bound=pydantic.BaseModel)


class Format(NamedTuple):
    """A JSON object with its version under `key`. `if_other` refuses whatever is not one."""

    key: str
    newest: int
    noun: str
    if_other: str

    def fields(self, path: Path, read: Callable[[], str | bytes] | None = None) -> dict[str, Any]:
        """Of the whole file, or of the text that `read` finds in it."""
        version = None
        try:
            with contextlib.suppress(
                ValueError, TypeError, KeyError, RecursionError, OverflowError
            ):
                fields = json.loads((read or path.read_bytes)())
                version = int(fields[self.key])
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        if version is None:
            raise InputError(f"{path}: {self.if_other}")
        if version > self.newest:
            raise InputError(
                f"{path}: its {self.noun} has format {version}; upgrade nstjax to read it"
            )
        return fields

    def record(
        self, kind: type[Record], path: Path, read: Callable[[], str | bytes] | None = None
    ) -> Record:
        try:
            return kind.model_validate(self.fields(path, read))
        except pydantic.ValidationError as error:
            place = error.errors()[0]["loc"]
            raise InputError(f"{path}: its {self.noun} is damaged at {place}") from None
