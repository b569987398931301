"""Runs a network on the frames of a video in batches, on all devices, with statistics that last."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from nstjax.methods.feedforward.model import Model
from nstjax.modules import frame, untuned
from nstjax.modules.generator import Generator
from nstjax.picture import Size

_AXIS = "frames"
_ACCELERATOR_PIXELS, _MOST_PER_DEVICE = 4_000_000, 8


def batch_for(size: Size, devices: Sequence[jax.Device]) -> int:
    """A CPU is quickest with one frame at a time, whose maps stay in its cache."""
    fitting = 1 if devices[0].platform == "cpu" else _ACCELERATOR_PIXELS // math.prod(size)
    return len(devices) * min(max(fitting, 1), _MOST_PER_DEVICE)


def shares_over_time(ages: Sequence[int], smoothing: float) -> np.ndarray:
    """For each frame, how much the statistics from before the batch count, and each frame's.

    A shot begins with a plain mean, which turns into one that slowly forgets.
    """
    rows = np.eye(len(ages) + 1, dtype=np.float32)
    for index, age in enumerate(ages, 1):
        kept = min(age / (age + 1), smoothing**0.25)
        rows[index] = kept * rows[index - 1] + (1 - kept) * rows[index]
    return rows[1:]


class Reel:
    """The result does not depend on the size of the batches, or on the number of devices."""

    def __init__(
        self, model: Model, code: Any, seed: int, tuned: bool, devices: Sequence[jax.Device]
    ) -> None:
        mesh = Mesh(np.array(devices), (_AXIS,), axis_types=(AxisType.Auto,))
        self._split = NamedSharding(mesh, PartitionSpec(_AXIS))
        constants = model.variables_for(tuned), model.checked(code), np.uint32(seed)
        self._constants = jax.device_put(constants, NamedSharding(mesh, PartitionSpec()))
        self._program = _program(model.pure_paint, model.network, tuned, mesh)
        self._past: Any = None

    def paint(self, images: np.ndarray, weights: np.ndarray | None, shares: np.ndarray) -> Any:
        """It returns before the work is done. Pixels count in statistics by their weights."""
        inputs = jax.device_put((images, weights, shares), self._split)
        if self._past is None:
            shapes = self._program.eval_shape(self._constants, *inputs, None)[1]
            zeros = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes)
            self._past = jax.device_put(zeros, self._split)
        painted, self._past = self._program(self._constants, *inputs, self._past)
        painted.copy_to_host_async()
        return painted


@functools.lru_cache(maxsize=8)
def _program(paint: Callable[..., Array], network: Generator, tuned: bool, mesh: Mesh) -> Any:
    def run(constants: Any, images: Array, weights: Any, shares: Array, spreads: Any) -> Any:
        variables, code, seed = constants
        past = frame.Past(spreads, shares, _AXIS if mesh.size > 1 else None)
        with untuned(not tuned), frame.remembering(past):
            painted = paint(network, variables, images, code, jax.random.key(seed), weights)
        return painted, past.latest

    if mesh.size == 1:
        return jax.jit(run)
    split = PartitionSpec(_AXIS)
    specs = PartitionSpec(), split, split, split, split
    return jax.jit(jax.shard_map(run, mesh=mesh, in_specs=specs, out_specs=split, check_vma=False))
