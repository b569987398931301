"""A style's code on disk: safetensors, with a header that says which model it is for."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pydantic

from nstjax.errors import InputError
from nstjax.files.model import write_tensors
from nstjax.files.tensors import read_tensors
from nstjax.files.versioned import Format

FORMAT_VERSION = 1
CODE_SUFFIX, VECTOR_SUFFIX = ".safetensors", ".npy"

_KEY = "nstjax"
_FORMAT = Format(
    "nstjax_code", FORMAT_VERSION, "header", "not a style's code; a model goes after --weights"
)


class CodeHeader(pydantic.BaseModel, frozen=True):
    """`model` is a checksum of the weights."""

    nstjax_code: int = FORMAT_VERSION
    method: str
    model: str


def checked_target(path: Path, overwrite: bool) -> Path:
    if path.suffix.lower() != CODE_SUFFIX:
        raise InputError(f"{path}: a code's file must end in {CODE_SUFFIX}")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists (--overwrite replaces it)")
    return path


def write_code(path: Path, header: CodeHeader, tensors: Mapping[str, np.ndarray]) -> None:
    write_tensors(path, tensors, {_KEY: header.model_dump_json()})


def read_code(path: Path) -> tuple[CodeHeader, dict[str, np.ndarray]]:
    tensors, metadata = read_tensors(path)
    return _FORMAT.record(CodeHeader, path, lambda: metadata[_KEY]), tensors


def read_vector(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.lib.format.open_memmap(path, "r"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: not a NumPy array of numbers") from error
