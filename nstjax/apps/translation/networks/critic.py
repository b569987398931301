"""The critic of patches that all three methods train against."""

from collections.abc import Sequence

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from nstjax.modules import Conv
from nstjax.modules.layers import Norm


class PatchCritic(nn.Module):
    """A map of scores for each of `scales` halvings of the images.

    `strides` are its layers'. With `norm` it is CycleGAN's, and without it MUNIT's.
    """

    width: int = 64
    strides: tuple[int, ...] = (2, 2, 2, 2)
    scales: int = 1
    norm: bool = False
    outputs: int = 1

    @nn.compact
    def __call__(self, images: Array) -> list[Array]:
        images, scores = 2 * images - 1, []
        for _ in range(self.scales):
            x = images
            for depth, stride in enumerate(self.strides):
                normed = self.norm and depth > 0
                x = Conv(self.width << depth, 4, stride, use_bias=not normed)(x)
                x = nn.leaky_relu(Norm(affine=False)(x) if normed else x, 0.2)
            start = nn.initializers.normal(0.02)
            scores.append(Conv(self.outputs, 4 if self.norm else 1, kernel_init=start)(x))
            images = nn.avg_pool(images, (3, 3), (2, 2), ((1, 1), (1, 1)), count_include_pad=False)
        return scores


def least_squares(scores: Sequence[Array], target: Array | float) -> Array:
    return jnp.stack([jnp.square(x - target).mean() for x in scores]).sum()
