"""What a convolution sees beyond the edges of a map."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Padding = Literal["zeros", "reflect", "edge", "wrap", "valid"]


class Border(NamedTuple):
    """`margin` pixels on every side: zeros, or else copies in one of `numpy.pad`'s modes."""

    margin: int
    copies: Literal["reflect", "edge", "wrap"] | None = None

    @classmethod
    def of(cls, padding: Padding, side: int) -> "Border":
        if padding == "valid":
            return cls(0)
        return cls((side - 1) // 2, None if padding == "zeros" else padding)

    def sources(self, size: int) -> np.ndarray:
        """Which pixel each one of a padded line copies."""
        assert self.copies or not self.margin
        return np.pad(np.arange(size), self.margin, self.copies or "edge")

    def pad_copies(self, x: Array) -> tuple[Array, int]:
        """Zeros are left to the convolution, which adds them for free: their width is returned."""
        if not self.copies:
            return x, self.margin
        both = (self.margin, self.margin)
        return jnp.pad(x, ((0, 0), both, both, (0, 0)), self.copies), 0

    def fold(self, padded: Array) -> Array:
        """The transpose of copying a margin of one pixel, in a form that fuses into one pass."""

        def along(axis: int, array: Array, then: Callable[[Array], Array]) -> Array:
            size = array.shape[axis] - 2
            first, inner, last = map(then, jnp.split(array, [1, size + 1], axis))
            index = lax.broadcasted_iota(np.int32, inner.shape, axis)
            before, *_, after = self.sources(size).tolist()
            return inner + jnp.where(index == before, first, 0) + jnp.where(index == after, last, 0)

        return along(2, padded, lambda columns: along(1, columns, lambda rows: rows))
