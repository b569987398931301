"""The eigendecomposition of symmetric matrices, [..., n, n]."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from nstjax.ops.statistics import matmul


@jax.custom_jvp
def eigh(matrix: Array) -> tuple[Array, Array]:
    """As `jnp.linalg.eigh`, but a CPU takes one matrix at a time.

    Given a batch, jaxlib blocks a thread of XLA's pool until other threads have done the work. With
    as many such calls at once as there are cores, they all wait for ever.
    """
    in_turn = jnp.vectorize(sequential_vmap(_eigh), signature="(n,n)->(n),(n,n)")
    return lax.platform_dependent(matrix, cpu=in_turn, default=_eigh)


def _eigh(matrix: Array) -> tuple[Array, Array]:
    values, axes = jnp.linalg.eigh(matrix)
    return values, axes


@eigh.defjvp
def _eigh_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[tuple, tuple]:
    (values, axes), (change,) = eigh(*primals), tangents
    rotated, same = matmul(matmul(axes.mT, change + change.mT), axes) / 2, jnp.eye(axes.shape[-1])
    rates = 1 / (values[..., None, :] - values[..., None] + same) - same
    return (values, axes), (jnp.diagonal(rotated, 0, -2, -1), matmul(axes, rates * rotated))
