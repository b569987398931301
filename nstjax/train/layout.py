"""Where arrays live: examples are split over all devices, and the state is copied or split."""

from collections.abc import Sequence

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from nstjax.errors import InputError
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Tree

_AXIS = "data"
_SMALLEST_SPLIT = 512  # Values. Gathering fewer costs more than keeping copies.


class Layout:
    def __init__(self, devices: Sequence[jax.Device], options: TrainOptions) -> None:
        if options.batch % (len(devices) * options.accumulate):
            parts = f" x --accumulate {options.accumulate}" if options.accumulate > 1 else ""
            raise InputError(
                f"--batch {options.batch} must divide by the {len(devices)} devices{parts}; "
                "change it, or --devices"
            )
        in_order = sorted(devices, key=lambda device: device.process_index)
        self._mesh = Mesh(np.array(in_order), (_AXIS,), axis_types=(AxisType.Auto,))
        self._options = options
        self.copied = NamedSharding(self._mesh, PartitionSpec())
        self.by_example = NamedSharding(self._mesh, PartitionSpec(_AXIS))

    @property
    def devices(self) -> list[jax.Device]:
        return list(self._mesh.devices)

    def own_rows(self, batches: int = 1) -> np.ndarray:
        """The examples that this process loads, in a step of that many batches."""
        own = [device.process_index == jax.process_index() for device in self._mesh.devices]
        return np.arange(batches * self._options.batch).reshape(len(own), -1)[own].ravel()

    def of_state(self, shapes: Tree) -> Tree:
        return jax.tree.map(self._of_leaf, shapes)

    def put_examples(self, local: Tree) -> Tree:
        return jax.make_array_from_process_local_data(self.by_example, local)

    def put_copies(self, tree: Tree) -> Tree:
        """Every process must hold the same values."""
        if jax.process_count() == 1:
            return jax.device_put(tree, self.copied)
        return jax.make_array_from_process_local_data(self.copied, jax.tree.map(np.asarray, tree))

    def gather(self, tree: Tree) -> Tree:
        """Inside `jit`: whole copies on every device."""
        return jax.lax.with_sharding_constraint(tree, self.copied)

    def to_host(self, tree: Tree) -> Tree:
        """Copies that outlive a donated state. Every process must take part."""
        return jax.tree.map(np.array, jax.jit(_same, out_shardings=self.copied)(tree))

    def _of_leaf(self, leaf: jax.ShapeDtypeStruct) -> NamedSharding:
        even = [axis for axis, length in enumerate(leaf.shape) if length % self._mesh.size == 0]
        if not self._options.shard or not even or leaf.size < _SMALLEST_SPLIT:
            return self.copied
        longest = max(even, key=lambda axis: leaf.shape[axis])
        return NamedSharding(self._mesh, PartitionSpec(*[None] * longest, _AXIS))


def _same(tree: Tree) -> Tree:
    return tree
