"""Inception-v3 (Szegedy et al., 2016) up to its pooled features, under torchvision's names."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

FEATURES = 2048
SMALLEST_SIDE = 75

_ACROSS7, _DOWN7, _ACROSS3, _DOWN3 = (1, 7), (7, 1), (1, 3), (3, 1)


class Inception(nn.Module):
    """Takes images from -1 to 1. Its batch norms are folded into the convolutions.

    `of_2015` pools as the TensorFlow graph behind published FIDs does.
    """

    of_2015: bool = False

    @staticmethod
    def prepared(images: Array, side: int) -> Array:
        """From RGB between 0 and 1, as pytorch-fid resizes it."""
        shape = (len(images), side, side, 3)
        return 2 * jax.image.resize(images, shape, "linear", antialias=False) - 1

    @nn.compact
    def __call__(self, x: Array, early: bool = False) -> Array:
        """If `early`, only the map of the first three convolutions, which SIFID compares."""
        x = self._conv(x, "Conv2d_1a_3x3", 32, 3, stride=2, padding="VALID")
        x = self._conv(x, "Conv2d_2a_3x3", 32, 3, padding="VALID")
        x = self._conv(x, "Conv2d_2b_3x3", 64, 3)
        if early:
            return x
        x = self._conv(_halved(x), "Conv2d_3b_1x1", 80, 1)
        x = _halved(self._conv(x, "Conv2d_4a_3x3", 192, 3, padding="VALID"))
        for name, pooled in (("5b", 32), ("5c", 64), ("5d", 64)):
            x = self._block(
                x,
                name,
                self._chain(x, name, "1x1", (64, 1)),
                self._chain(x, name, "5x5", (48, 1), (64, 5)),
                self._chain(x, name, "3x3dbl", (64, 1), (96, 3), (96, 3)),
                pooled=pooled,
            )
        x = self._block(
            x,
            "6a",
            self._chain(x, "6a", "3x3", (384, 3), halve=True),
            self._chain(x, "6a", "3x3dbl", (64, 1), (96, 3), (96, 3), halve=True),
        )
        for name, width in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
            twice = [(width, kernel) for kernel in (1, _DOWN7, _ACROSS7, _DOWN7)]
            x = self._block(
                x,
                name,
                self._chain(x, name, "1x1", (192, 1)),
                self._chain(x, name, "7x7", (width, 1), (width, _ACROSS7), (192, _DOWN7)),
                self._chain(x, name, "7x7dbl", *twice, (192, _ACROSS7)),
                pooled=192,
            )
        long = [(192, kernel) for kernel in (1, _ACROSS7, _DOWN7, 3)]
        x = self._block(
            x,
            "7a",
            self._chain(x, "7a", "3x3", (192, 1), (320, 3), halve=True),
            self._chain(x, "7a", "7x7x3", *long, halve=True),
        )
        for name in ("7b", "7c"):
            single = self._conv(x, f"Mixed_{name}.branch3x3_1", 384, 1)
            double = self._chain(x, name, "3x3dbl", (448, 1), (384, 3))
            forks = [
                self._conv(stem, f"Mixed_{name}.branch{branch}{letter}", 384, kernel)
                for stem, branch in ((single, "3x3_2"), (double, "3x3dbl_3"))
                for letter, kernel in (("a", _ACROSS3), ("b", _DOWN3))
            ]
            x = self._block(x, name, self._chain(x, name, "1x1", (320, 1)), *forks, pooled=192)
        return x.mean((1, 2))

    @nn.nowrap
    def _block(self, x: Array, name: str, *branches: Array, pooled: int = 0) -> Array:
        """Joins the branches and a pooled one. With no channels for that one, the map halves."""
        if not pooled:
            return jnp.concatenate([*branches, _halved(x)], -1)
        mean = functools.partial(nn.avg_pool, count_include_pad=not self.of_2015)
        pool = nn.max_pool if self.of_2015 and name == "7c" else mean
        last = self._conv(pool(x, (3, 3), padding="SAME"), f"Mixed_{name}.branch_pool", pooled, 1)
        return jnp.concatenate([*branches, last], -1)

    @nn.nowrap
    def _chain(
        self, x: Array, block: str, branch: str, *layers: tuple, halve: bool = False
    ) -> Array:
        for number, (features, kernel) in enumerate(layers, 1):
            name = f"Mixed_{block}.branch{branch}" + (f"_{number}" if len(layers) > 1 else "")
            halves = halve and number == len(layers)
            x = self._conv(x, name, features, kernel, *((2, "VALID") if halves else (1, "SAME")))
        return x

    @nn.nowrap
    def _conv(
        self,
        x: Array,
        name: str,
        features: int,
        kernel: int | tuple[int, int],
        stride: int = 1,
        padding: str = "SAME",
    ) -> Array:
        sides = (kernel, kernel) if isinstance(kernel, int) else kernel
        return nn.relu(nn.Conv(features, sides, stride, padding, precision="highest", name=name)(x))


def _halved(x: Array) -> Array:
    return nn.max_pool(x, (3, 3), (2, 2))
