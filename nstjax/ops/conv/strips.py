"""Walks down a feature map in strips, so that intermediate results stay in the cache."""

import dataclasses
import math
from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.ops.conv.border import Border

Tree = TypeVar("Tree")

# Takes row numbers [m, n] and returns those rows, [m, batch, n, width, channels].
RowReader = Callable[[Array], Array]


def take_rows(x: Array, rows: Array) -> Array:
    """A `RowReader` over an array. Rows outside it are clamped; `Strips.read` zeroes them."""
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
        return cls(height, width, tile, math.ceil(rows / count))

    @property
    def rows(self) -> int:
        return self.tile * self.tile_rows

    @property
    def count(self) -> int:
        return math.ceil(self.height / self.rows)

    def read(
        self, reader: RowReader, height: int, top: Array, border: Border, overlap: int = 2
    ) -> Array:
        """The input under the strip at `top`, from a map of `height` rows."""
        offsets = np.arange(self.tile + overlap)[:, None] + self.tile * np.arange(self.tile_rows)
        rows = top - border.margin + offsets
        width = (math.ceil(self.width / self.tile) + (overlap > 0)) * self.tile
        if border.copies:
            above, *_, below = border.sources(height).tolist()
            strip = reader(jnp.where(rows < 0, above, jnp.where(rows >= height, below, rows)))
            left, *_, right = border.sources(strip.shape[3]).tolist()
            rest = jnp.zeros((*strip.shape[:3], width - strip.shape[3] - 2, strip.shape[4]))
            return jnp.concatenate(
                [strip[..., left, None, :], strip, strip[..., right, None, :], rest], 3
            )
        inside = (rows >= 0) & (rows < height)
        strip = jnp.where(inside[:, None, :, None, None], reader(rows), 0.0)
        sides = (border.margin, width - strip.shape[3] - border.margin, 0)
        return lax.pad(strip, 0.0, [(0, 0, 0)] * 3 + [sides, (0, 0, 0)])

    def fill(self, compute: Callable[[Array], Tree], after: Array, shrink: int = 1) -> Tree:
        """Join `compute(top)` of every strip. Its results may have `shrink` times fewer rows."""
        if self.count == 1:
            return compute(jnp.int32(0))
        compute = jax.jit(compute)

        def allocate(strip: jax.ShapeDtypeStruct) -> Array:
            # XLA would create constant buffers for all layers at once, and hold them to the end.
            filler = after[:, :1, :1, :1].astype(strip.dtype)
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
