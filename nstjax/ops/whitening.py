"""Functions of covariance matrices, [..., channels, channels]. Singular ones have gradients too."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.eigen import eigh
from nstjax.ops.statistics import matmul

_CUTOFF = 1e-5  # As in WCT and Avatar-Net.
_ROUNDING = 1e-6  # Of the largest eigenvalue: float32 cannot tell smaller ones from zero.


@jax.jit(static_argnums=(1, 2))
def matrix_power(matrix: Array, exponent: float, floor: float = _ROUNDING) -> Array:
    """With eigenvalues raised to at least `floor` times the largest."""

    def power(values: Array, largest: Array) -> Array:
        return jnp.maximum(values, floor * jnp.maximum(largest, 1e-12)) ** exponent

    return _on_eigenvalues(power, matrix)


@jax.jit(static_argnums=1)
def truncated_power(matrix: Array, exponent: float) -> Array:
    """Without the directions that have next to no variance."""

    def power(values: Array, largest: Array) -> Array:
        kept = values >= jnp.maximum(_CUTOFF, _ROUNDING * largest)
        return jnp.where(kept, jnp.where(kept, values, 1) ** exponent, 0)

    return _on_eigenvalues(power, matrix)


def with_ridge(covariance: Array, share: float, least: float = 0.0) -> Array:
    """With that share of the mean variance, and `least`, added along every direction."""
    mean = jnp.diagonal(covariance, axis1=-2, axis2=-1).mean(-1)[..., None, None]
    return covariance + (share * mean + least) * jnp.eye(covariance.shape[-1])


def transport(covariance: Array, wanted_root: Array) -> Array:
    """The matrix that gives vectors the covariance `wanted_root` squared, and moves them least."""
    between = matmul(matmul(wanted_root, covariance), wanted_root)
    return matmul(matmul(wanted_root, matrix_power(between, -0.5, 1e-7)), wanted_root)


def affine(x: Array, own_mean: Array, matrix: Array, mean: Array) -> Array:
    """(x - own_mean) @ matrix + mean for [batch, ..., channels], the rest by image or for all."""
    offset = mean[:, None] - matmul(own_mean[:, None], matrix)
    rows = matmul(x.reshape(len(x), -1, x.shape[-1]), matrix) + offset
    return rows.reshape(*x.shape[:-1], -1)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _on_eigenvalues(function: Callable[[Array, Array], Array], matrix: Array) -> Array:
    values, axes = eigh(matrix)
    return matmul(axes * function(values, values[..., -1:])[..., None, :], axes.mT)


@_on_eigenvalues.defjvp
def _on_eigenvalues_jvp(function: Callable, primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """By divided differences. The eigenvectors' own derivative is infinite at equal eigenvalues."""
    values, axes = eigh(lax.stop_gradient(primals[0]))
    results, slopes = jax.jvp(
        lambda v: function(v, values[..., -1:]), (values,), (jnp.ones_like(values),)
    )
    gaps = values[..., None] - values[..., None, :]
    close = jnp.abs(gaps) <= 1e-3 * jnp.abs(values[..., None]) + 1e-12
    rises = (results[..., None] - results[..., None, :]) / jnp.where(close, 1, gaps)
    rates = jnp.where(close, slopes[..., None], rises)
    change = matmul(matmul(axes.mT, (tangents[0] + tangents[0].mT) / 2), axes) * rates
    result = matmul(axes * results[..., None, :], axes.mT)
    return result, matmul(matmul(axes, change), axes.mT)
