"""The model that a run starts from: a new one, or a trained one fitted to other styles."""

import dataclasses
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from flax import traverse_util
from jax import Array

from nstjax.errors import InputError
from nstjax.files.model import Style
from nstjax.methods.feedforward.model import Model
from nstjax.methods.storage import tensor_shapes
from nstjax.modules.generator import is_per_style


def restyled(model: Model, styles: Sequence[Style], keep: bool) -> Model:
    """With `keep`, the styles come after the model's own. A new one starts at those ones' mean."""
    if keep and (twice := {style.name for style in styles} & set(model.styles)):
        raise InputError(f"--add-styles: the model already has {', '.join(sorted(twice))}")
    wanted = (*(model.header.styles if keep else ()), *styles)

    def rows(table: Array) -> Array:
        own = dict(zip(model.styles, table, strict=True))
        return jnp.stack([own.get(style.name, table.mean(0)) for style in wanted])

    params = traverse_util.path_aware_map(
        lambda path, x: rows(x) if is_per_style(path) else x, model.params
    )
    header = model.header.model_copy(update={"styles": wanted})
    result = dataclasses.replace(model, header=header, params=params)
    shapes = tensor_shapes(model.design, len(wanted))
    found = traverse_util.flatten_dict(jax.tree.map(jnp.shape, result.variables), sep="/")
    if any(shapes[name] != shape for name, shape in found.items()):
        raise InputError(f"--style: this {model.method} model holds {len(model.styles)} styles")
    return result
