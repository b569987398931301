"""The loss that keeps a result photographic (Levin and others, 2008; Luan and others, 2017)."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def matting_basis(guide: Array, ridge: float = 1e-5) -> Array:
    """For each 3x3 window of an RGB picture, its colours made orthonormal: [3, 9, height, width].

    `ridge` is the Laplacian's epsilon. It enters as three further rows under the window's nine.
    """
    columns = _centred_windows(guide)
    rows = jnp.broadcast_to(ridge**0.5 * jnp.eye(3)[..., None, None], (3, 3, *columns.shape[2:]))
    basis: list[Array] = []
    for column in jnp.concatenate([columns, rows], 1):
        for earlier in basis:
            column -= earlier * (earlier * column).sum(0)
        basis.append(column * jax.lax.rsqrt(jnp.square(column).sum(0)))
    return jnp.stack(basis)[:, :9]


def matting_loss(image: Array, basis: Array) -> Array:
    """v' L v, for each window and channel: what no affine map of the guide's colours explains."""
    windows = _centred_windows(image)
    explained = sum(jnp.square((windows * direction).sum(1)) for direction in basis)
    return (jnp.square(windows).sum(1) - explained).mean()


def _centred_windows(image: Array) -> Array:
    planes, (height, width) = jnp.moveaxis(image, 2, 0), (n - 2 for n in image.shape[:2])
    shifted = [planes[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
    return jnp.stack(shifted, 1) - sum(shifted)[:, None] / 9  # type: ignore[index]
