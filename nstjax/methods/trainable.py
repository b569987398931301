"""What a method that trains gives the library, and what every trained model has."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from nstjax.errors import InputError
from nstjax.files.model import Header
from nstjax.files.style_code import CodeHeader
from nstjax.methods.architecture import Architecture
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Plan, Tree


class Trainable(NamedTuple):
    """A method's file defines one, as TRAINABLE. Each preset is both a `design` and a recipe.

    An application may bring a `Course` of its own, and a function from a `Request` to a `Sampler`.
    """

    design: type[Architecture]
    presets: Mapping[str, TrainOptions]
    plan: Callable[[Any], Plan] = lambda lesson: lesson.plan()
    course: Any = None
    sampler: Callable[[Any], Any] | None = None

    def preset(self, name: str) -> TrainOptions:
        if name not in self.presets:
            raise InputError(f"--preset: choose from {', '.join(self.presets)}, not {name!r}")
        return self.presets[name]

    def design_of(self, options: TrainOptions) -> Any:
        return self.design(**options.model_dump(include=set(self.design.model_fields)))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trained:
    """`buffers` are the Flax collections besides "params". `codes` go with the header's names."""

    header: Header
    design: Any
    params: Tree
    buffers: Tree
    codes: Array | None = None

    @property
    def method(self) -> str:
        return self.header.method

    @property
    def card(self) -> dict[str, Any]:
        return self.header.card

    @property
    def variables(self) -> Tree:
        return {"params": self.params, **self.buffers}

    @property
    def parameter_count(self) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(self.params))

    @functools.cached_property
    def code_header(self) -> CodeHeader:
        """What a stored code must have, to be of these weights."""
        checksum = hashlib.sha256()
        for leaf in jax.tree.leaves(self.params):
            checksum.update(np.asarray(leaf).tobytes())
        return CodeHeader(method=self.method, model=checksum.hexdigest())
