"""Models out of nothing, out of files and into files."""

import functools
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax.typing import DTypeLike

from nstjax.errors import InputError
from nstjax.files.model import Header, Style, read_model, write_model
from nstjax.files.tensors import check_tensors
from nstjax.methods.architecture import Architecture
from nstjax.methods.trainable import Trained

_CODES = "codes"


def new_model(method: str, design: Architecture, styles: tuple[Style, ...], seed: int) -> Any:
    # This generator compiles several times sooner than the default one.
    key = jax.random.key(seed, impl="rbg")
    buffers = dict(_variables(design, len(styles), key))
    code = design.blank_code(len(styles))
    codes = None if code is None or not styles else jnp.stack([code] * len(styles))
    header = Header(method=method, config=design.model_dump(mode="json"), styles=styles)
    return design.model_type()(header, design, buffers.pop("params"), buffers, codes)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _variables(design: Architecture, styles: int, key: jax.Array) -> Any:
    return design.variables(key, styles)


def load_model(path: Path, designs: type[Architecture]) -> Any:
    header, tensors = read_model(path)
    return from_tensors(header, tensors, designs, str(path))


@functools.lru_cache(maxsize=4)
def load_bundled(path: Path, designs: type[Architecture]) -> Any:
    """For painters, which never change it: a second picture finds its kernels prepared."""
    return load_model(path, designs)


def from_tensors(
    header: Header, tensors: dict[str, np.ndarray], designs: type[Architecture], source: str
) -> Any:
    """Arrays are named by their path among the Flax variables, with slashes."""
    try:
        design = designs().changed(header.config, header.method)
    except InputError as error:
        raise InputError(f"{source}: its config is not one of {header.method}: {error}") from None
    check_tensors(tensors, tensor_shapes(design, len(header.styles)), f"{source}: does not fit")
    arrays = jax.device_put({name: x.astype(np.float32) for name, x in tensors.items()})
    codes = arrays.pop(_CODES, None)
    buffers = traverse_util.unflatten_dict(arrays, sep="/")
    return design.model_type()(header, design, buffers.pop("params"), buffers, codes)


def tensor_shapes(design: Architecture, styles: int) -> dict[str, tuple[int, ...]]:
    shapes = jax.eval_shape(functools.partial(design.variables, styles=styles), jax.random.key(0))
    found = {name: x.shape for name, x in traverse_util.flatten_dict(shapes, sep="/").items()}
    if styles and (code := design.blank_code(styles)) is not None:
        found[_CODES] = (styles, *code.shape)
    return found


def save_model(model: Trained, path: Path, dtype: DTypeLike = np.float32) -> None:
    arrays = traverse_util.flatten_dict(model.variables, sep="/")
    arrays |= {} if model.codes is None else {_CODES: model.codes}
    with np.errstate(over="ignore"):
        tensors = {name: np.asarray(x).astype(dtype) for name, x in arrays.items()}
    check_tensors(tensors, {name: x.shape for name, x in tensors.items()}, f"{path}: not saved")
    write_model(path, model.header, tensors)
