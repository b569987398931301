"""Meta networks (Shen, Yan and Zeng, 2018): the style's statistics make an image network."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from nstjax.modules.any_style import (
    AnyStyleNet,
    Predictor,
    StyleCode,
    adain,
    mean_and_deviation,
    style_code,
    toward,
)
from nstjax.modules.autoencoder import encoder_of
from nstjax.modules.conv import Conv, convolve_by
from nstjax.modules.layers import Upsampling, output_gain, resampling
from nstjax.vgg_layout import Backbone


class MetaNet(AnyStyleNet):
    """Each generated kernel has its own group of `hidden` values. The code holds the kernels.

    With `affine`, all the groups together also make the scales and shifts of the norms.
    """

    backbone: Backbone = Backbone(16)
    taps: tuple[str, ...] = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")
    width: int = 8
    blocks: int = 5
    hidden: int = 128
    upsampling: Upsampling = "transposed"
    residual: bool = False
    affine: bool = False

    @property
    def multiple(self) -> int:
        return 8

    @property
    def reach(self) -> int:
        return 24 + 8 * self.blocks

    @property
    def kernels(self) -> dict[str, tuple[int, int, int, int]]:
        w, side = self.width, 4 if self.upsampling == "transposed" else 3
        blocks = (f"block{n}{half}" for half in "ab" for n in range(self.blocks))
        return {
            "down1": (3, 3, w, 2 * w),
            "down2": (3, 3, 2 * w, 4 * w),
            **dict.fromkeys(blocks, (3, 3, 4 * w, 4 * w)),
            "up1": (side, side, 4 * w, 2 * w),
            "up2": (side, side, 2 * w, w),
        }

    def setup(self) -> None:
        kernels, start = self.kernels, nn.initializers.he_normal()
        self.encoder = encoder_of(self.backbone)
        self.groups = Predictor((len(kernels), self.hidden), gain=8.0)
        self.kernel = {name: Predictor(shape, start, 0.3) for name, shape in kernels.items()}
        self.norm = {name: Predictor((2, shape[3]), gain=2.0) for name, shape in kernels.items()}
        self.first = Conv(self.width, 9, padding="reflect", relu=True)
        self.last = Conv(3, 9, padding="reflect", use_bias=False)

    def encode(self, styles: Array) -> StyleCode:
        features = self.encoder(styles, self.taps)
        summary = jnp.concatenate(
            [x for n in self.taps for x in mean_and_deviation(features[n])], 1
        )
        groups = self.groups(summary - 1)  # The encoder's mean activation is 1.
        statistics = {name: self.kernel[name](groups[:, n]) for n, name in enumerate(self.kernels)}
        if self.affine:
            everything = groups.reshape(len(styles), -1)
            statistics |= {f"{name} norm": self.norm[name](everything) for name in self.kernels}
        return style_code(statistics)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        def layer(name: str, x: Array, relu: bool = True, **fields: Any) -> Array:
            def run(kernel: Array, x: Array) -> Array:
                return convolve_by(kernel, x, **fields)

            kernels = code.statistics[name]
            x = (
                run(kernels[0], x)
                if len(kernels) == 1
                else jax.vmap(run)(kernels, x[:, None])[:, 0]
            )
            shift, gain = code.statistics.get(f"{name} norm", jnp.zeros((1, 2, 1))).swapaxes(0, 1)
            x = adain(x, shift, 1 + gain, jnp.ones(1))
            return nn.relu(x) if relu else x

        x = self.first(4 * images - 2)
        for name in ("down1", "down2"):
            x = layer(name, x, stride=2, padding="reflect")
        for n in range(self.blocks):
            y = layer(f"block{n}a", x, padding="reflect")
            y = layer(f"block{n}b", y, relu=not self.residual, padding="reflect")
            x = x + y if self.residual else y
        for name in ("up1", "up2"):
            x = layer(name, x, **resampling(self.upsampling, "reflect"))
        return toward(images, self.last(x) * output_gain(9, self.width) + 0.5, code.strength)
