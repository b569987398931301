"""Style losses on one feature map, [height, width, channels].

Weights, [height, width] or None, say how much each position counts.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nstjax.ops.eigen import eigh
from nstjax.ops.patches import best_matches, extract_patches
from nstjax.ops.statistics import Moments, matmul, moments

# Both covariances gain this share of the style's mean variance. The root of a singular covariance
# has no gradient, and float32 cannot resolve the smallest eigenvalues.
_RIDGE = 0.05
_MOST_STYLE_PATCHES = 4096
_moments = functools.partial(moments, rounded=True)


class StyleLoss(NamedTuple):
    """`distance(summary(image's), target(style's))`, where the target is computed only once.

    Divided by `unit(target)`, distances are comparable between layers, styles and losses.
    """

    summary: Callable[[Array, Array | None], Any]
    target: Callable[[Array, Array | None], Any]
    distance: Callable[[Any, Any], Array]
    unit: Callable[[Any], Array]


def gram_distance(own: Moments, target: Moments) -> Array:
    """The mean squared error of F F' / N, over C^2."""
    return jnp.square(own.gram - target.gram).mean() / own.gram.size


def _gram_unit(target: Moments) -> Array:
    return 0.15 * jnp.square(target.gram).mean() / target.gram.size


class MeanStd(NamedTuple):
    mean: Array
    std: Array


def mean_std(features: Array, weights: Array | None = None) -> MeanStd:
    shares = jnp.ones(features.shape[:2]) if weights is None else weights
    shares = (shares / jnp.maximum(shares.sum(), 1e-6))[..., None]
    mean = (features * shares).sum((0, 1))
    return MeanStd(mean, jnp.sqrt((jnp.square(features - mean) * shares).sum((0, 1)) + 1e-5))


def mean_std_distance(own: MeanStd, target: MeanStd) -> Array:
    return (jnp.square(own.mean - target.mean) + jnp.square(own.std - target.std)).mean()


def _spread(mean: Array, variance: Array) -> Array:
    """The mean variance, kept from zero for a flat style."""
    return (variance + 0.01 * jnp.square(mean)).mean() + 1e-8


class Gaussian(NamedTuple):
    """The covariance, with `ridge` added to its diagonal, is `root @ root.T`."""

    mean: Array
    root: Array
    ridge: Array


def gaussian(features: Array, weights: Array | None = None) -> Gaussian:
    own = _moments(features, weights)
    variances, axes = eigh(own.covariance)
    variances = jnp.maximum(variances, 0)
    ridge = _RIDGE * _spread(own.mean, variances)
    return Gaussian(own.mean, axes * jnp.sqrt(variances + ridge), ridge)


def wasserstein_distance(own: Moments, target: Gaussian) -> Array:
    """The squared 2-Wasserstein distance between Gaussians, per channel."""
    channels = len(own.mean)
    covariance = own.covariance + target.ridge * jnp.eye(channels)
    product = matmul(target.root.T, matmul(covariance, target.root))
    shared = jnp.sqrt(jnp.maximum(eigh(product)[0], target.ridge**2 / 4)).sum()
    shapes = jnp.trace(covariance) + jnp.square(target.root).sum() - 2 * shared
    return (jnp.square(own.mean - target.mean).sum() + shapes) / channels


def whitened_distance(own: Moments, target: Gaussian) -> Array:
    """The same to second order, with no eigendecomposition.

    Along the target's axes it compares deviations; between them, correlations. A small crop's
    noisy covariances would otherwise be cheapest to mend by lowering the contrast.
    """
    wanted = jnp.square(target.root).sum(0)
    axes = target.root * lax.rsqrt(wanted)
    rotated = matmul(axes.T, matmul(own.covariance, axes))
    variances = jnp.maximum(jnp.diagonal(rotated), 0) + target.ridge
    shares = wanted / variances
    pairs = jnp.outer(shares, shares) * (1 - jnp.eye(len(wanted))) / (wanted[:, None] + wanted)
    shapes = jnp.square(jnp.sqrt(variances) - jnp.sqrt(wanted)).sum()
    shapes += (jnp.square(rotated) * pairs).sum() / 2
    return (jnp.square(own.mean - target.mean).sum() + shapes) / len(wanted)


def _gaussian_unit(target: Gaussian) -> Array:
    return target.ridge / _RIDGE


def _centered(features: Array, weights: Array | None = None) -> Moments:
    own = _moments(features, weights)
    return Moments(jnp.zeros_like(own.mean), own.covariance)


class Patches(NamedTuple):
    values: Array
    weights: Array


def patches(features: Array, weights: Array | None = None, stride: int = 2) -> Patches:
    values = extract_patches(features, stride=stride)
    if weights is None:
        return Patches(values, jnp.ones(len(values)))
    return Patches(values, extract_patches(weights[..., None], stride=stride).mean(1))


def _style_patches(features: Array, weights: Array | None = None) -> Patches:
    """Sparser in a large style, so that matching takes time in proportion to the image."""
    positions = features.shape[0] * features.shape[1]
    return patches(features, weights, math.ceil(math.sqrt(positions / _MOST_STYLE_PATCHES)))


def patch_distance(own: Patches, target: Patches) -> Array:
    """The Markov random field loss: each 3x3 patch is pulled to its best match in the style."""
    allowed = target.weights >= 0.9 * target.weights.max()
    matched = lax.stop_gradient(target.values[best_matches(own.values, target.values, allowed)])
    errors = jnp.square(own.values - matched).mean(1)
    return (errors * own.weights).sum() / jnp.maximum(own.weights.sum(), 1e-6)


def _patch_unit(target: Patches) -> Array:
    return jnp.average(jnp.square(target.values).mean(1), weights=target.weights + 1e-6)


STYLE_LOSSES = {
    "gram": StyleLoss(_moments, _moments, gram_distance, _gram_unit),
    "covariance": StyleLoss(_centered, _centered, gram_distance, _gram_unit),
    "mean-variance": StyleLoss(
        mean_std, mean_std, mean_std_distance, lambda t: 0.1 * _spread(t.mean, t.std**2)
    ),
    "wasserstein": StyleLoss(_moments, gaussian, wasserstein_distance, _gaussian_unit),
    "whitened": StyleLoss(_moments, gaussian, whitened_distance, _gaussian_unit),
    "patch": StyleLoss(patches, _style_patches, patch_distance, _patch_unit),
}
