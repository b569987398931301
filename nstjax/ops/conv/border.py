"""What a convolution sees beyond the edges of a map."""

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from nstjax.ops import rows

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

    def gathered(self, x: Array) -> tuple[Array, int]:
        """The same in one pass, which takes in the work that made `x`."""
        if not (self.copies and self.margin):
            return self.pad_copies(x)
        return (_gathered(self, x) if rows.parts() == 1 else self._around_split(x)), 0

    def _around_split(self, x: Array) -> Array:
        """Only the copied rows travel. To slice or join them, XLA would move whole maps."""
        assert self.copies
        both, none, sources = (self.margin, self.margin), (0, 0), self.sources(x.shape[1])
        outer = np.arange(-self.margin, self.margin) % len(sources)
        picks = jnp.asarray(sources[outer, None] == np.arange(x.shape[1]), x.dtype)
        lines = jnp.einsum("eh,bhwc->bewc", picks, x, precision="highest")
        padded = rows.split(jnp.pad(x, (none, both, none, none)))
        for index, place in enumerate(outer):
            is_there = np.arange(len(sources))[:, None, None] == place
            padded = jnp.where(is_there, lines[:, index, None], padded)
        return jnp.pad(padded, (none, none, both, none), self.copies)

    def fold(self, padded: Array) -> Array:
        """The transpose of copying a margin of one pixel, in a form that fuses into one pass."""

        def along(axis: int, array: Array, then: Callable[[Array], Array]) -> Array:
            size = array.shape[axis] - 2
            first, inner, last = map(then, jnp.split(array, [1, size + 1], axis))
            index = lax.broadcasted_iota(np.int32, inner.shape, axis)
            before, *_, after = self.sources(size).tolist()
            return inner + jnp.where(index == before, first, 0) + jnp.where(index == after, last, 0)

        return along(2, padded, lambda columns: along(1, columns, lambda lines: lines))


def take_pixels(x: Array, down: ArrayLike, across: ArrayLike) -> Array:
    """A gather, which XLA vectorises where it does not a concatenation with the border."""
    return x.at[:, down, across].get(mode="promise_in_bounds", wrap_negative_indices=False)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _gathered(border: Border, x: Array) -> Array:
    assert border.copies
    down, across = (jnp.pad(jnp.arange(n), border.margin, border.copies) for n in x.shape[1:3])
    return take_pixels(jnp.asarray(x), down[:, None], across)


def _gathered_backward(border: Border, _: None, cotangent: Array) -> tuple[Array]:
    """A gather's own transpose is a scatter, which is slow."""
    if border.margin == 1:
        return (border.fold(cotangent),)
    inner = slice(border.margin, -border.margin)
    return jax.linear_transpose(lambda x: border.pad_copies(x)[0], cotangent[:, inner, inner])(
        cotangent
    )


_gathered.defvjp(lambda border, x: (_gathered(border, x), None), _gathered_backward)
