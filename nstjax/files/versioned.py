"""Records that carry a format version."""

from pathlib import Path
from typing import Any, TypeVar

import pydantic

from nstjax.errors import InputError

Record = TypeVar("Record", bound=pydantic.BaseModel)


def validated(
    kind: type[Record], fields: Any, version: int, newest: int, path: Path, noun: str
) -> Record:
    """Refuses a newer format first, as its fields would otherwise look damaged."""
    if version > newest:
        raise InputError(f"{path}: its {noun} has format {version}; upgrade nstjax to read it")
    try:
        return kind.model_validate(fields)
    except pydantic.ValidationError as error:
        raise InputError(f"{path}: its {noun} is damaged at {error.errors()[0]['loc']}") from None
