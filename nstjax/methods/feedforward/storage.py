"""Models out of nothing, out of files and into files."""

import functools
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax import Array
from jax.typing import DTypeLike

from nstjax.errors import InputError
from nstjax.files.model import Header, Style, read_model, write_model
from nstjax.files.tensors import check_tensors
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.options import Design
from nstjax.modules import untuned
from nstjax.modules.generator import Generator
from nstjax.train.plan import Tree

_CODES = "codes"


def new_model(method: str, design: Design, styles: tuple[Style, ...], seed: int) -> Model:
    network = design.network(len(styles))
    # This generator compiles several times sooner than the default one.
    key = jax.random.key(seed, impl="rbg")
    buffers = dict(jax.jit(functools.partial(_init, network))(key))
    codes = jnp.stack([network.example_code()] * len(styles)) if network.reads_styles else None  # type: ignore[list-item]
    header = Header(method=method, config=design.model_dump(mode="json"), styles=styles)
    return design.model_type()(header, design, buffers.pop("params"), buffers, codes)


def load_model(path: Path, designs: type[Design]) -> Model:
    header, tensors = read_model(path)
    return from_tensors(header, tensors, designs, str(path))


def from_tensors(
    header: Header, tensors: dict[str, np.ndarray], designs: type[Design], source: str
) -> Model:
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


def tensor_shapes(design: Design, styles: int) -> dict[str, tuple[int, ...]]:
    network = design.network(styles)
    shapes = jax.eval_shape(functools.partial(_init, network), jax.random.key(0))
    found = {name: x.shape for name, x in traverse_util.flatten_dict(shapes, sep="/").items()}
    if network.reads_styles and styles:
        found[_CODES] = (styles, *jnp.shape(network.example_code()))  # type: ignore[arg-type]
    return found


def save_model(model: Model, path: Path, dtype: DTypeLike = np.float32) -> None:
    arrays = traverse_util.flatten_dict(model.variables, sep="/")
    arrays |= {} if model.codes is None else {_CODES: model.codes}
    with np.errstate(over="ignore"):
        tensors = {name: np.asarray(x).astype(dtype) for name, x in arrays.items()}
    check_tensors(tensors, {name: x.shape for name, x in tensors.items()}, f"{path}: not saved")
    write_model(path, model.header, tensors)


def _init(network: Generator, key: Array) -> Tree:
    side = max(32, network.multiple)
    images, keys = jnp.zeros((1, side, side, 3)), jax.random.split(jax.random.key(0), 1)
    with untuned():
        return network.init(key, images, keys, method="touch")
