"""Reads the arrays in pickles. Every name in the file gets an inert stand-in, or is refused."""

import contextlib
import math
import pickle
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from nstjax.errors import InputError

_PYTORCH_MAGIC = 0x1950A86A20F9469CFC6C


class Inert:
    """Keeps what the real class or function would have been given, and does nothing with it."""

    arguments: tuple = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class Mapped(dict):
    """For subclasses of dict, whose attributes are dropped."""

    def __setstate__(self, state: Any) -> None:
        pass


_NUMPY = {
    "numpy.ndarray": Inert,
    "numpy.dtype": Inert,
    **{
        f"numpy.{core}.{name}": Inert
        for core in ("core", "_core")
        for name in ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")
    },
}
_PYTORCH = {
    "collections.OrderedDict": Mapped,
    "torch._utils._rebuild_tensor_v2": Inert,
    "torch.FloatStorage": Inert,
    "torch.cuda.FloatStorage": Inert,
}


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes], names: Mapping[str, type]) -> None:
        super().__init__(file, encoding="latin1")
        self._names = names

    def find_class(self, module: str, name: str) -> type:
        if (full := f"{module}.{name}") not in self._names:
            raise pickle.UnpicklingError(f"it refers to {full[:80]!r}")
        return self._names[full]

    def persistent_load(self, identity: Any) -> Any:
        return identity


@contextlib.contextmanager
def refusing(path: Path, kind: str) -> Iterator[None]:
    """Around the reading, and around the use of what was read: it may have any form."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError:
        raise
    except Exception as error:  # A damaged pickle raises nearly every kind.
        raise InputError(f"{path}: not {kind} ({str(error)[:120]})") from error


def read_pickle(path: Path, names: Mapping[str, type]) -> Any:
    """With stand-ins for those names, and for NumPy's arrays: see `as_array`."""
    with path.open("rb") as file:
        return _Reader(file, {**_NUMPY, **names}).load()


def as_array(stored: Inert) -> np.ndarray:
    """Of float32, or else an error."""
    if stored.state:
        _, shape, kind, fortran, data = stored.state
    elif len(stored.arguments) == 2:
        (kind, data), shape, fortran = stored.arguments, (), False
    else:
        data, kind, shape, order = stored.arguments
        fortran = order == "F"
    if (kind.arguments[0], kind.state[1]) != ("f4", "<"):
        raise ValueError("an array is not of float32")
    return np.frombuffer(data, "<f4").reshape(shape, order="F" if fortran else "C")


def read_early_pytorch(path: Path) -> dict[str, np.ndarray]:
    """Whole float32 tensors in PyTorch's format from before zip files, without PyTorch."""
    with path.open("rb") as file:
        if _Reader(file, {}).load() != _PYTORCH_MAGIC:
            raise ValueError("it has another format")
        _, _, tensors, order = (_Reader(file, _PYTORCH).load() for _ in range(4))
        storages = {
            key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4")
            for key in order
        }
    found = {}
    for name, tensor in tensors.items():
        (_, _, key, *_), start, shape, strides = tensor.arguments[:4]
        if any(n > 1 and strides[i] != math.prod(shape[i + 1 :]) for i, n in enumerate(shape)):
            raise ValueError(f"{name} is not contiguous")
        found[name] = storages[key][start : start + math.prod(shape)].reshape(shape)
    return found
