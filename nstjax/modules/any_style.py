"""What the networks that take any style have in common: their codes, and feature transforms."""

from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.modules import frame
from nstjax.modules.generator import Generator
from nstjax.ops import norm
from nstjax.ops.whitening import matrix_power, truncated_power, with_ridge


class StyleCode(NamedTuple):
    """A blend of styles averages their `statistics`, and keeps each one's patches, with a share.

    Inside a network every array has a leading axis: of one, or with a code for each image.
    """

    statistics: dict[str, Array]
    exemplars: tuple[dict[str, Array], ...]
    shares: Any
    strength: Any


class AnyStyleNet(Generator):
    """It follows the rules of `frame`, and so can run in tiles."""

    @property
    def reach(self) -> int:
        """How far, in pixels, an input affects the result other than through `frame.measure`."""
        raise NotImplementedError

    def encode(self, styles: Array) -> StyleCode:
        raise NotImplementedError

    def touch(self, images: Array, keys: Array) -> Array:
        return self(images, self.encode(images), keys)


def style_code(statistics: dict[str, Array], *exemplars: dict[str, Array]) -> StyleCode:
    batch = len(jax.tree.leaves((statistics, exemplars))[0])
    return StyleCode(statistics, exemplars, jnp.ones((batch, len(exemplars))), jnp.ones(batch))


def per_image(function: Callable[..., Any], x: Any, style: Any) -> Any:
    """`function` of one image's part of `x` and of `style`, which may have one part for all."""
    if len(jax.tree.leaves(style)[0]) > 1:
        return jax.vmap(function)(x, style)
    return jax.vmap(function, (0, None))(x, jax.tree.map(lambda part: part[0], style))


def blended(function: Callable[[dict[str, Array]], Array], code: StyleCode) -> Array:
    """The mean of a map made from each exemplar, by their shares."""
    if len(code.exemplars) == 1:
        return function(code.exemplars[0])
    parts = zip(code.shares.T, map(function, code.exemplars), strict=True)
    return sum(share.reshape(-1, *[1] * (x.ndim - 1)) * x for share, x in parts)  # type: ignore[return-value]


def toward(start: Array, end: Array, strength: Array) -> Array:
    return start + strength.reshape(-1, *[1] * (end.ndim - 1)) * (end - start)


def mean_and_deviation(x: Array, unbiased: bool = False) -> tuple[Array, Array]:
    spread = frame.measure(x)
    return spread.mean, jnp.sqrt((spread.unbiased if unbiased else spread.variance) + norm.EPSILON)


def adain(
    x: Array, mean: Array, deviation: Array, strength: Array, unbiased: bool = False
) -> Array:
    """Each channel gets that mean and deviation or, at a lower strength, comes nearer to them."""
    own_mean, own_deviation = mean_and_deviation(x, unbiased)
    gain = toward(own_deviation, deviation, strength) / own_deviation
    shift = toward(own_mean, mean, strength) - own_mean * gain
    return x * gain[:, None, None] + shift[:, None, None]


def whitening(covariance: Array, ridge: float) -> Array:
    """Without a `ridge` it is the papers', which amplifies faint directions without limit."""
    if ridge:
        return matrix_power(with_ridge(covariance, ridge, norm.EPSILON), -0.5)
    return truncated_power(covariance, -0.5)


class Predictor(nn.Module):
    """A linear layer that makes another layer's weights. It starts near its bias, `start`."""

    shape: tuple[int, ...]
    start: nn.initializers.Initializer = nn.initializers.zeros
    gain: float = 1.0

    @nn.compact
    def __call__(self, x: Array) -> Array:
        count, base = x.shape[-1], self.param("base", self.start, self.shape)
        matrix = self.param("matrix", nn.initializers.normal(0.05), (count, base.size))
        return base + (x @ matrix).reshape(-1, *self.shape) * (self.gain * predictor_gain(count))


def predictor_gain(inputs: int) -> float:
    """Under Adam a step moves all of a sum's terms at once, so a longer sum is scaled down."""
    return inputs**-0.75
