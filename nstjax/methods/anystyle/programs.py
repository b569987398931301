"""A network of any style as pure functions, and those compiled."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.errors import InputError
from nstjax.methods.anystyle.tiles import Tile
from nstjax.methods.feedforward.model import as_batch, keys_for
from nstjax.modules import untuned
from nstjax.modules.any_style import AnyStyleNet, StyleCode
from nstjax.modules.frame import Frame, Measured, framed
from nstjax.ops.resample import extended
from nstjax.picture import fitting
from nstjax.train.plan import Tree


def encode(network: AnyStyleNet, variables: Tree, styles: Array) -> StyleCode:
    padded, frame = _fitted(network, styles)
    with framed(frame):
        return network.apply(variables, padded, method="encode")  # type: ignore[return-value]


def paint(
    network: AnyStyleNet,
    variables: Tree,
    contents: Array,
    code: StyleCode,
    key: Any,
    weights: Array | None = None,
) -> Array:
    images = as_batch(contents)
    padded, frame = _fitted(network, images, weights)
    painted = _paint(network, variables, padded, frame, code, key)
    painted = extended(painted, images.shape[1:3])
    return painted if np.ndim(contents) == 4 else painted[0]


@functools.lru_cache(maxsize=32)
def whole(network: AnyStyleNet, tuned: bool, shape: tuple[int, ...]) -> Any:
    """By shape too, so that many sizes keep few programs in memory."""

    def run(variables: Tree, contents: Array, code: StyleCode, seed: Array) -> Array:
        with untuned(not tuned):
            return paint(network, variables, contents, code, jax.random.key(seed))

    return jax.jit(run)


@functools.lru_cache(maxsize=128)
def of_tile(network: AnyStyleNet, tuned: bool, shape: tuple[int, ...]) -> Any:
    def run(variables: Tree, tile: Tile, known: Any, code: StyleCode, seed: Array) -> Any:
        frame = Frame(
            shape[1:3], tile.size, tile.weights, tile.origin, known or (), known is not None
        )
        try:
            with untuned(not tuned):
                return _paint(network, variables, tile.images, frame, code, jax.random.key(seed))
        except Measured as measured:
            return measured.spread

    return jax.jit(run)


@functools.lru_cache(maxsize=32)
def of_sheet(network: AnyStyleNet, tuned: bool) -> Any:
    def run(variables: Tree, rgb: Array, weights: Array, size: Array) -> StyleCode:
        with untuned(not tuned), framed(Frame(weights.shape, size, weights[None])):
            code = network.apply(variables, rgb[None], method="encode")
        return jax.tree.map(lambda x: x[0], code)

    return jax.jit(run)


def _fitted(network: AnyStyleNet, images: Array, weights: Any = None) -> tuple[Array, Frame]:
    """Mirrored out to a size that the network takes, with no weight on what is added."""
    own, size = images.shape[1:3], fitting(images.shape[1:3], network.multiple)
    if own == size:
        return images, Frame(size, weights=weights)
    inside = jnp.float32((jnp.arange(size[0]) < own[0])[:, None] & (jnp.arange(size[1]) < own[1]))
    counted = 1 if weights is None else extended(weights[..., None], size)[..., 0]
    return extended(images, size), Frame(size, weights=inside[None] * counted)


def _paint(
    network: AnyStyleNet, variables: Tree, images: Array, frame: Frame, code: StyleCode, key: Any
) -> Array:
    if jnp.ndim(code.strength) == 0:
        code = jax.tree.map(lambda x: jnp.asarray(x)[None], code)
    if jnp.shape(code.strength) not in ((1,), (len(images),)):
        raise InputError(f"code: a batch of {len(code.strength)} for {len(images)} contents")
    with framed(frame):
        painted: Any = network.apply(variables, images, code, keys_for(images, key))
    return jnp.clip(painted, 0, 1)
