"""The discriminator. Without its minibatch deviation it is the classifier of attributes too."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules.conv import Conv
from nstjax.modules.stylegan.layers import (
    EPSILON,
    UNIT_KERNEL,
    Dense,
    Shape,
    blend,
    conv_scale,
    leaky,
)
from nstjax.ops import resample


class Layer(nn.Module):
    features: int
    halves: bool = False
    blur: bool = False

    @nn.compact
    def __call__(self, x: Array) -> Array:
        x = resample.blur(x) if self.blur else x
        conv = Conv(self.features, downsample=self.halves, name="conv", **UNIT_KERNEL)
        x = conv(x) * conv_scale(x.shape[-1])
        return leaky(x + self.param("bias", nn.initializers.zeros, (self.features,)))


class Critic(nn.Module):
    shape: Shape
    outputs: int = 1
    deviation: bool = True
    remat: bool = False

    @nn.compact
    def __call__(self, images: Array, fade: Array | None = None, kinds: int = 1) -> Array:
        """Scores, [batch, outputs]. Images of several `kinds` alternate, and share no group."""
        shape, size = self.shape, images.shape[1]
        layer = nn.remat(Layer) if self.remat else Layer

        def features(images: Array, side: int) -> Array:
            return leaky(Dense(shape.channels(side), name=f"image{side}")(images))

        if self.is_initializing():
            for side in shape.sizes[:-1]:
                features(images, side)
        x = features(images, size)
        for side in reversed([side for side in shape.sizes if 4 < side <= size]):
            x = layer(shape.channels(side), name=f"keep{side}")(x)
            x = layer(shape.channels(side // 2), True, shape.blur, name=f"halve{side}")(x)
            if side == size and fade is not None:
                x = blend(features(resample.average_pool(images), side // 2), x, fade)
        if self.deviation:
            x = jnp.concatenate([x, minibatch_deviation(x, kinds)], -1)
        x = Layer(shape.channels(4), name="keep4")(x).reshape(len(x), -1)
        x = leaky(Dense(shape.channels(4), name="dense")(x))
        return Dense(self.outputs, gain=1, name="score")(x)


def minibatch_deviation(x: Array, kinds: int = 1) -> Array:
    """One more channel: the mean deviation in each example's group of, if they divide so, four.

    A group's members lie evenly over the whole batch, wherever its devices' shares end.
    """
    count = len(x) // kinds
    group = next((members for members in (4, 3, 2) if count % members == 0), count)
    deviation = jnp.sqrt(x.reshape(group, -1, *x.shape[1:]).var(0) + EPSILON).mean((1, 2, 3))
    return jnp.broadcast_to(jnp.tile(deviation, group)[:, None, None, None], (*x.shape[:3], 1))
