"""Lets a network run on a padded picture, or on one tile of it, as if on the picture itself.

Networks take every statistic of a whole map from `measure`, and pass a map through `mended` before
they read a pixel's neighbours. Outside `framed` and `remembering`, neither does anything unusual.
"""

import contextlib
import contextvars
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import einops
import jax
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops import norm
from nstjax.ops.conv import Padding
from nstjax.ops.statistics import moments


class Spread(NamedTuple):
    """Of each image: its channels' means, their biased variances or covariance, and the count."""

    mean: Array
    variance: Array
    cells: Array

    @property
    def unbiased(self) -> Array:
        factor = self.cells / jnp.maximum(self.cells - 1, 1)
        return self.variance * factor.reshape(-1, *[1] * (self.variance.ndim - 1))


class Measured(Exception):
    """Ends a pass that `gathers`, with its one new statistic."""

    def __init__(self, spread: Spread) -> None:
        self.spread = spread


@dataclasses.dataclass
class Frame:
    """The picture fills `size` of an array of `shape`, and begins at `origin` of a larger one.

    Pixels count in statistics by their `weights`, [1 or batch, height, width]. The first calls of
    `measure` get the `known` results.
    """

    shape: tuple[int, ...]
    size: Any = None
    weights: Any = None
    origin: Any = (0, 0)
    known: Sequence[Spread] = ()
    gathers: bool = False
    calls: int = 0


@dataclasses.dataclass
class Past:
    """Pools each statistic of a batch of a video's frames with those of the frames before.

    `spreads` are the `latest` of the batch before, if any. Each image has a row of `shares`: for
    that batch, then for each image of this one, on all devices along `axis`.
    """

    spreads: Sequence[Spread] | None
    shares: Any
    axis: str | None = None
    latest: list[Spread] = dataclasses.field(default_factory=list)

    def joined(self, own: Spread) -> Spread:
        before = self.spreads[len(self.latest)] if self.spreads else own
        if self.axis:
            before, own = lax.all_gather((before, own), self.axis, tiled=True)
        parts = jax.tree.map(lambda old, new: jnp.concatenate([old[-1:], new]), before, own)
        result = pooled(parts, self.shares)
        self.latest.append(Spread(*(x[-1:] for x in result)))
        return result


_current = contextvars.ContextVar[Frame | None]("frame", default=None)
_past = contextvars.ContextVar[Past | None]("past", default=None)


@contextlib.contextmanager
def _setting(variable: contextvars.ContextVar, value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


framed = functools.partial(_setting, _current)
remembering = functools.partial(_setting, _past)


def measure(x: Array, covariance: bool = False) -> Spread:
    """Of [batch, height, width, channels]. Never call it under a network's own `vmap`."""
    frame = _current.get() or Frame(x.shape[1:3])
    frame.calls += 1
    if frame.calls <= len(frame.known):
        return frame.known[frame.calls - 1]
    spread = _spread(x, None if frame.weights is None else weights_of(x), covariance)
    if frame.gathers:
        raise Measured(spread)
    return past.joined(spread) if (past := _past.get()) else spread


def pooled(parts: Spread, shares: Any) -> Spread:
    """For each row of `shares`, that of all the parts' cells together. In JAX or in NumPy."""
    counts = shares * parts.cells
    weights = counts / counts.sum(1, keepdims=True).clip(1e-6)
    mean = (weights[..., None] * parts.mean).sum(1)
    gaps = parts.mean - mean[:, None]
    between = gaps[..., None] * gaps[..., None, :] if parts.variance.ndim == 3 else gaps**2
    weights = weights.reshape(*weights.shape, *[1] * (between.ndim - 2))
    return Spread(mean, (weights * (parts.variance + between)).sum(1), counts.sum(1))


def least_weight(weights: Any) -> float:
    """Added to all pixels, it gives a region too small for statistics those of the picture."""
    return max(0, 1024 - float(weights.sum())) / weights.size


def weights_of(x: Array) -> Array:
    """How much each cell of a map counts: [batch, height, width]."""
    frame = _current.get()
    if frame is None or frame.weights is None:
        return jnp.ones(x.shape[:3])
    cells = einops.reduce(
        frame.weights, "b (h i) (w j) -> b h w", "mean", h=x.shape[1], w=x.shape[2]
    )
    return jnp.broadcast_to(cells, x.shape[:3])


def size_of(x: Array) -> tuple[Any, Any]:
    """The rows and columns of a map that are not padding."""
    frame = _current.get()
    if frame is None or frame.size is None:
        return x.shape[1], x.shape[2]
    cell = frame.shape[0] // x.shape[1]
    return frame.size[0] // cell, frame.size[1] // cell


def places_of(x: Array) -> tuple[Array, Array]:
    """Each cell's row, [height, 1], and column, [width], in the whole picture."""
    frame = _current.get() or Frame(x.shape[1:3])
    top, left = (start // (frame.shape[0] // x.shape[1]) for start in frame.origin)
    return top + jnp.arange(x.shape[1])[:, None], left + jnp.arange(x.shape[2])


def mended(x: Array, margin: int, padding: Padding) -> Array:
    """The map with `margin` cells past the picture's end filled as that padding would fill them."""
    frame = _current.get()
    if frame is None or frame.size is None or not margin:
        return x
    return _mend(x, size_of(x), margin, padding)


@jax.jit(static_argnums=(2, 3))
def _mend(x: Array, size: tuple[Array, Array], margin: int, padding: Padding) -> Array:
    for axis, end in enumerate(size, 1):
        start = jnp.minimum(end, x.shape[axis] - margin)
        own = start + jnp.arange(margin)
        beyond = 2 * (end - 1) - own if padding == "reflect" else end - 1
        lines = jnp.take(x, jnp.minimum(own, beyond), axis, mode="clip")
        if padding == "zeros":
            lines = jnp.where((own < end).reshape(-1, *[1] * (x.ndim - axis - 1)), lines, 0)
        x = lax.dynamic_update_slice_in_dim(x, lines, start, axis, allow_negative_indices=False)
    return x


@jax.jit(static_argnums=2)
def _spread(x: Array, weights: Array | None, covariance: bool) -> Spread:
    if weights is None:
        count = jnp.full(len(x), x.shape[1] * x.shape[2], jnp.float32)
        mean, variance = norm.mean_variance(x)
    else:
        count = weights.sum((1, 2))
        shares = weights[..., None] / jnp.maximum(count, 1e-6)[:, None, None, None]
        mean = (x * shares).sum((1, 2))
        variance = (jnp.square(x - mean[:, None, None]) * shares).sum((1, 2))
    if covariance:  # Of centred values: float32 would lose the small eigenvalues to the means.
        variance = jax.vmap(moments)(x - mean[:, None, None], weights).gram
    return Spread(mean, variance, count)
