"""Adds a method from a user's Python file. No model, picture or sweep file can name one."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

from nstjax.errors import InputError
from nstjax.methods import METHODS
from nstjax.methods.anystyle.options import AnyStyleControls, AnyStyleDesign
from nstjax.methods.base import Method
from nstjax.methods.feedforward.options import NetworkControls
from nstjax.methods.networks import network_method

_FILES: dict[str, tuple[Path, str]] = {}
"""Each added method's file, and the checksum of the code that was run."""


def add_method(file: str | Path) -> str:
    """Run a Python file that defines TRAINABLE or METHOD. Gives the name, which is the file's."""
    from nstjax.files.recipe import Fingerprint

    path = Path(file).resolve()
    if not (path.is_file() and path.suffix == ".py"):
        raise InputError(f"--plugin {file}: is no Python file")
    name, source = path.stem.replace("_", "-"), (path, Fingerprint.of(path).sha256)
    if name in METHODS and name not in _FILES:
        raise InputError(f"--plugin {file}: {name} is one of nstjax's methods; rename the file")
    if _FILES.get(name) != source:
        METHODS[name], _FILES[name] = _method_of(_imported(path), name, path), source
    return name


def added() -> list[Path]:
    return [path for path, _ in _FILES.values()]


def identity(method: str) -> dict[str, str]:
    """What to store, so that results of other code are not taken for this code's."""
    return {"plugin": _FILES[method][1]} if method in _FILES else {}


def _imported(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"nstjax_plugin_{path.stem}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # From the source: Python's cached bytecode misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _method_of(module: Any, name: str, path: Path) -> Method:
    if isinstance(method := getattr(module, "METHOD", None), Method):
        if method.name != name:
            raise InputError(f"--plugin {path}: its METHOD must be named {name}, as the file is")
        return method
    if not (trainable := getattr(module, "TRAINABLE", None)):
        raise InputError(f"--plugin {path}: defines neither TRAINABLE nor METHOD")
    any_style = issubclass(trainable.design, AnyStyleDesign)
    return network_method(
        name,
        "any style" if any_style else "trained styles",
        (module.__doc__ or "").partition("\n")[0],
        AnyStyleControls if any_style else NetworkControls,
        lambda: trainable,
    )
