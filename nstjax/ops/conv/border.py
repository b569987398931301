"""What a convolution sees beyond the edges of a map."""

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
        assert self.copies
        return np.pad(np.arange(size), self.margin, self.copies)

    def pad_copies(self, x: Array) -> tuple[Array, int]:
        """Zeros are left to the convolution, which adds them for free: their width is returned."""
        if not self.copies:
            return x, self.margin
        both = (self.margin, self.margin)
        return jnp.pad(x, ((0, 0), both, both, (0, 0)), self.copies), 0

    def fold(self, padded: Array) -> Array:
        """The transpose of copying a margin of one pixel. Only the crop is a pass over the map."""
        for axis in (1, 2):
            last = padded.shape[axis] - 1
            for copy in (0, last):
                source = int(self.sources(last - 1)[copy]) + 1
                lines = (lax.index_in_dim(padded, index, axis) for index in (copy, source))
                padded = lax.dynamic_update_slice_in_dim(padded, lax.add(*lines), source, axis)
        return padded[:, 1:-1, 1:-1]
