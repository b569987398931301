"""Splits a picture's maps over devices, by rows. XLA exchanges their edges, and joins sums."""

import contextlib
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import AxisType, Mesh, PartitionSpec

_AXIS = "rows"
_COPIED_BYTES = 150  # For each pixel: the picture, its spectra and small maps stay whole.


def split_over(devices: Sequence[Any]) -> contextlib.AbstractContextManager:
    """Every convolution that this thread traces inside is shared by the devices."""
    if len(devices) == 1:
        return contextlib.nullcontext()
    return jax.set_mesh(Mesh(np.array(devices), (_AXIS,), axis_types=(AxisType.Auto,)))


def parts() -> int:
    """Into how many the rows are being split."""
    return jax.sharding.get_abstract_mesh().shape.get(_AXIS, 1)


def share_of(bytes_per_pixel: float) -> float:
    """What one memory holds of work of that size. A CPU's devices all use the same one."""
    if parts() == 1:
        return bytes_per_pixel
    each = 2 * bytes_per_pixel / parts() + _COPIED_BYTES  # A map is copied to join it to its edges.
    return each * parts() if jax.default_backend() == "cpu" else each


def split(x: Array) -> Array:
    """Of [..., height, width, channels]. The rows need not divide evenly."""
    if parts() == 1:
        return x
    return jax.lax.with_sharding_constraint(x, PartitionSpec(*[None] * (x.ndim - 3), _AXIS))


def whole(x: Array) -> Array:
    """A copy on every device."""
    return x if parts() == 1 else jax.lax.with_sharding_constraint(x, PartitionSpec())
