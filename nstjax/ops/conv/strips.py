"""Walks down a feature map in strips, so that intermediate results stay in the cache."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.ops.conv.border import Border, take_pixels

Tree = TypeVar("Tree")

_FEWEST = 4  # Fewer strips do not repay their loop and their overlap.

# Takes row numbers [m, n] and returns those rows, [m, batch, n, width, channels].
RowReader = Callable[[Array], Array]


def take_rows(x: Array, rows: Array) -> Array:
    """A `RowReader` over an array. Rows outside it are clamped; `Strips` zeroes them."""
    return jnp.moveaxis(x.at[:, rows].get(mode="clip", wrap_negative_indices=False), 1, 0)


@dataclasses.dataclass(frozen=True)
class Strips:
    """A cover of a `height` x `width` output by strips of `tile_rows` rows of square tiles."""

    height: int
    width: int
    tile: int
    tile_rows: int

    @classmethod
    def plan(cls, batch: int, height: int, width: int, tile: int, tiles: int) -> "Strips":
        """Equal strips of about `tiles` tiles."""
        rows, columns = math.ceil(height / tile), math.ceil(width / tile)
        count = math.ceil(rows / max(1, round(tiles / (batch * columns))))
        return cls(height, width, tile, math.ceil(rows / count) if count >= _FEWEST else rows)

    @property
    def rows(self) -> int:
        return self.tile * self.tile_rows

    @property
    def count(self) -> int:
        return math.ceil(self.height / self.rows)

    def read(self, x: Array, top: Array, border: Border) -> Array:
        """The input under the strip at `top`. What only unused outputs see may be any pixels."""
        if border.margin and not border.copies:
            return self.read_zero_padded(
                functools.partial(take_rows, x), x.shape[1], top, border.margin
            )
        all_rows, columns = map(border.sources, x.shape[1:3])
        rows = jnp.asarray(all_rows).at[top + self._offsets(2)].get(mode="clip")
        return jnp.moveaxis(
            take_pixels(x, rows[..., None], np.resize(columns, self._width(2))), 1, 0
        )

    def read_zero_padded(
        self, reader: RowReader, height: int, top: Array, margin: int, overlap: int = 2
    ) -> Array:
        """The same from a map of `height` rows, with zeros all around it."""
        rows = top - margin + self._offsets(overlap)
        inside = (rows >= 0) & (rows < height)
        strip = jnp.where(inside[:, None, :, None, None], reader(rows), 0.0)
        sides = (margin, self._width(overlap) - strip.shape[3] - margin, 0)
        return lax.pad(strip, 0.0, [(0, 0, 0)] * 3 + [sides, (0, 0, 0)])

    def _offsets(self, overlap: int) -> np.ndarray:
        return np.arange(self.tile + overlap)[:, None] + self.tile * np.arange(self.tile_rows)

    def _width(self, overlap: int) -> int:
        return (math.ceil(self.width / self.tile) + (overlap > 0)) * self.tile

    def fill(self, compute: Callable[[Array], Tree], after: Array, shrink: int = 1) -> Tree:
        """Join `compute(top)` of every strip. Its results may have `shrink` times fewer rows."""
        if self.count == 1:
            return compute(jnp.int32(0))
        compute = jax.jit(compute)
        # Else the filler is made from what `after` was made from, which then cannot be reused.
        after = lax.optimization_barrier(after)

        def allocate(strip: jax.ShapeDtypeStruct) -> Array:
            # XLA would create constant buffers for all layers at once, and hold them to the end.
            filler = after[:, 0, 0, 0].astype(strip.dtype).reshape(-1, *[1] * (strip.ndim - 1))
            return jnp.full((strip.shape[0], self.height // shrink, *strip.shape[2:]), filler)

        def step(index: Array, maps: Tree) -> Tree:
            # The last strip overlaps the one before, so no map needs padding or cropping.
            top = jnp.minimum(index * self.rows, self.height - self.rows)
            return jax.tree.map(
                lambda whole, strip: lax.dynamic_update_slice_in_dim(
                    whole, strip, lax.div(top, shrink), 1, allow_negative_indices=False
                ),
                maps,
                compute(top),
            )

        maps = jax.tree.map(allocate, jax.eval_shape(compute, jnp.int32(0)))
        return lax.fori_loop(0, self.count, step, maps)

    def sum(self, compute: Callable[[Array], Array]) -> Array:
        """Add up `compute(top)` of every strip."""
        if self.count == 1:
            return compute(jnp.int32(0))
        compute = jax.jit(compute)
        zero = jnp.zeros_like(jax.eval_shape(compute, jnp.int32(0)))
        return lax.fori_loop(0, self.count, lambda i, total: total + compute(i * self.rows), zero)
