"""A model on disk: one safetensors file, with a JSON header that says what it is. Free of JAX."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pydantic

from nstjax.errors import InputError
from nstjax.files.atomic import write_atomically
from nstjax.files.versioned import Format

if TYPE_CHECKING:
    import numpy as np

FORMAT_VERSION = 1
RUN_MODEL = "model.safetensors"

_BUNDLED = Path(__file__).parents[1] / "weights"
_KEY = "nstjax"
_FORMAT = Format(
    "nstjax_model", FORMAT_VERSION, "header", "not an nstjax model; 'nstjax import' converts others"
)
_MOST_BYTES = 100_000_000  # Of a header, as in safetensors.


class Style(pydantic.BaseModel, frozen=True):
    """The checksum is of the picture's file, if it came from one."""

    name: str
    sha256: str | None = None


class Header(pydantic.BaseModel, frozen=True):
    """`config` builds the network. `recipe` says how it was trained, and `card` how that went."""

    nstjax_model: int = FORMAT_VERSION
    method: str
    config: dict[str, Any]
    styles: tuple[Style, ...]
    recipe: dict[str, Any] = {}
    card: dict[str, Any] = {}


def bundled_model(method: str) -> Path:
    return _BUNDLED / f"{method}.safetensors"


def model_file(path: str | Path) -> Path:
    """The file itself, or a run's model."""
    path = Path(path)
    if path.is_dir() and not (path / RUN_MODEL).exists():
        raise InputError(f"{path}: holds no {RUN_MODEL}")
    return path / RUN_MODEL if path.is_dir() else path


def read_header(path: Path) -> Header:
    """Without the library, whose reader imports NumPy: `nstjax methods` would wait for that."""
    if not path.is_file():
        raise InputError(f"{path}: no such model file or run folder")

    def text() -> str:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            return json.loads(file.read(min(length, _MOST_BYTES)))["__metadata__"][_KEY]

    return _FORMAT.record(Header, path, text)


def read_model(path: Path) -> tuple[Header, dict[str, "np.ndarray"]]:
    import safetensors.numpy

    header = read_header(path)
    try:
        return header, safetensors.numpy.load_file(path)
    except (OSError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: not a whole safetensors file ({error})") from error


def write_model(path: Path, header: Header, tensors: Mapping[str, "np.ndarray"]) -> None:
    write_tensors(path, tensors, {_KEY: header.model_dump_json()})


def write_tensors(
    path: Path, tensors: Mapping[str, "np.ndarray"], metadata: dict[str, str]
) -> None:
    import safetensors.numpy

    # safetensors writes an array's memory as it lies, whatever its strides.
    in_order = {name: tensor.copy("C") for name, tensor in tensors.items()}
    write_atomically(path, safetensors.numpy.save(in_order, metadata))
