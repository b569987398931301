"""Norms, and the convolution, norm and activation that most networks are stacks of."""

from typing import Any, Literal

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules import frame
from nstjax.modules.conv import Conv
from nstjax.ops import norm
from nstjax.ops.conv import Padding
from nstjax.ops.statistics import matmul

NormKind = Literal["instance", "batch"]
Upsampling = Literal["nearest", "transposed"]

_MOMENTUM = 0.95


class Norm(nn.Module):
    """Instance or batch norm, then a ReLU with this `slope` below zero; 1 is no activation.

    Batch norm is in training mode while its collection "batch_stats" is mutable. With `styles`,
    there is a scale and a shift for each, and the code, [styles] or [batch, styles], mixes them.
    """

    kind: NormKind = "instance"
    slope: float = 1.0
    affine: bool = True
    styles: int = 0

    @nn.compact
    def __call__(self, x: Array, code: Array | None = None) -> Array:
        channels = x.shape[-1]
        scale, shift = jnp.ones(channels), jnp.zeros(channels)
        if self.styles:
            assert code is not None
            shape = (self.styles, channels)
            scale = matmul(code, self.param("style_scale", nn.initializers.ones, shape))
            shift = matmul(code, self.param("style_shift", nn.initializers.zeros, shape))
        elif self.affine:
            scale = self.param("scale", nn.initializers.ones, (channels,))
            shift = self.param("shift", nn.initializers.zeros, (channels,))
        statistics = self._of_batch(x) if self.kind == "batch" else frame.measure(x)[:2]
        y = norm.normalize(x, *statistics, scale, shift)
        if self.slope == 1:
            return y
        return nn.leaky_relu(y, self.slope) if self.slope else nn.relu(y)

    def _of_batch(self, x: Array) -> tuple[Array, Array]:
        kept_mean = self.variable("batch_stats", "mean", jnp.zeros, x.shape[-1])
        kept_variance = self.variable("batch_stats", "variance", jnp.ones, x.shape[-1])
        if self.is_initializing() or not self.is_mutable_collection("batch_stats"):
            return kept_mean.value, kept_variance.value
        means, variances = norm.mean_variance(x)
        mean, variance = means.mean(0), variances.mean(0) + means.var(0)
        kept_mean.value += (1 - _MOMENTUM) * (mean - kept_mean.value)
        kept_variance.value += (1 - _MOMENTUM) * (variance - kept_variance.value)
        return mean, variance


class ConvNorm(nn.Module):
    """A `Conv`, then a `Norm`."""

    features: int
    side: int = 3
    stride: int = 1
    padding: Padding = "reflect"
    upsampling: Upsampling | None = None
    norm: NormKind = "instance"
    slope: float = 0.0
    affine: bool = True
    styles: int = 0
    use_bias: bool = True

    @nn.compact
    def __call__(self, x: Array, code: Array | None = None) -> Array:
        if self.use_bias:
            # The papers count it, but the norm cancels it. Left out of the sum, its gradient is
            # exactly zero, and not rounding noise for Adam to amplify.
            self.param("bias", nn.initializers.zeros, (self.features,))
        fields = resampling(self.upsampling, self.padding)
        x = Conv(self.features, self.side, self.stride, use_bias=False, name="conv", **fields)(x)
        return Norm(self.norm, self.slope, self.affine, self.styles, name="norm")(x, code)


def conv_relu(features: int, upsampling: Upsampling | None = None, **fields: Any) -> Conv:
    """A `ConvNorm` less its norm, which would erase the means that carry a style's colours."""
    return Conv(
        features, relu=True, **resampling(upsampling, fields.pop("padding", "reflect")), **fields
    )


def resampling(upsampling: Upsampling | None, padding: Padding) -> dict[str, Any]:
    if upsampling == "transposed":
        return {"transposed": True}
    return {"padding": padding, "upsample": upsampling == "nearest"}


class ToImage(nn.Module):
    """The last convolution. It starts near mid-grey, and with `bounded` stays within 0 to 1."""

    side: int = 3
    padding: Padding = "reflect"
    bounded: bool = False
    upsampling: Upsampling | None = None

    @nn.compact
    def __call__(self, x: Array) -> Array:
        fields = resampling(self.upsampling, self.padding)
        y = Conv(3, self.side, kernel_init=nn.initializers.lecun_normal(), name="conv", **fields)(x)
        y = y * output_gain(self.side, x.shape[-1])
        return nn.sigmoid(4 * y) if self.bounded else y + 0.5


def output_gain(side: int, inputs: int) -> float:
    """No norm follows the last convolution, so at full gain one step of Adam can saturate it."""
    return min(10 / (side * side * inputs) ** 0.75, 0.3)
