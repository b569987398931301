"""VGG-16 and VGG-19 (Simonyan and Zisserman, 2015), without the classifier."""

import functools
from collections.abc import Collection
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from flax import struct
from jax import Array

from nstjax.modules.conv import Conv, Variables, freeze
from nstjax.ops import resample
from nstjax.ops.conv import Padding
from nstjax.vgg_layout import Pooling, vgg_layers


class VGG(nn.Module):
    """Maps RGB images from 0 to 1 to the features of the named layers, in one pass.

    The "input" collection holds the affine colour map that the weights were trained with.
    """

    depth: int = 16
    pooling: Pooling = "max"
    padding: Padding = "zeros"
    tuned: bool = True
    width: int = 64
    widest: int = 512

    @nn.compact
    def __call__(self, images: Array, layers: Collection[str]) -> dict[str, Array]:
        known = vgg_layers(self.depth, self.width, self.widest)
        if unknown := set(layers) - set(known):
            raise ValueError(f"VGG-{self.depth} has {', '.join(known)}, not {sorted(unknown)}")
        matrix = self.variable("input", "matrix", jnp.eye, 3).value
        offset = self.variable("input", "offset", jnp.zeros, 3).value
        x = jnp.matmul(images, matrix, precision="highest") + offset

        conv = functools.partial(Conv, padding=self.padding, relu=True, tuned=self.tuned)
        features: dict[str, Array] = {}
        for name, layer in known.items():
            if len(features) == len(set(layers)):
                break
            fused = layer.ends_block and self.pooling == "max" and name not in layers
            x = conv(layer.width, pool=fused, name=layer.conv)(x)
            if name in layers:
                features[name] = x
            if layer.ends_block and not fused:
                x = resample.max_pool(x) if self.pooling == "max" else resample.average_pool(x)
        return features


@struct.dataclass
class Encoder:
    """A VGG with its weights: a pytree, to pass into jitted functions."""

    variables: Variables
    # Plain values, not a module: jit's cache compares these unlocked, so threads must not be able
    # to switch inside a Python __eq__.
    fields: tuple[tuple[str, Any], ...] = struct.field(pytree_node=False, default=())

    @property
    def network(self) -> VGG:
        return VGG(**dict(self.fields), parent=None)

    def __call__(self, images: Array, layers: Collection[str]) -> dict[str, Array]:
        return self.network.apply(self.variables, images, layers)  # type: ignore[return-value]

    def configured(self, **fields: Any) -> "Encoder":
        """The same weights in a `VGG` with other fields."""
        return Encoder(self.variables, tuple(sorted((dict(self.fields) | fields).items())))

    def frozen(self, layers: Collection[str]) -> "Encoder":
        """Only as deep as `layers` need, and with its kernels prepared for repeated use."""
        known = list(vgg_layers(self.network.depth).values())
        last = max(i for i, layer in enumerate(known) if layer.relu in layers)
        params = {layer.conv: self.variables["params"][layer.conv] for layer in known[: last + 1]}

        def use(variables: Variables) -> Any:
            return self.network.apply(variables, jnp.zeros((1, 32, 32, 3)), layers)

        return Encoder(freeze({**self.variables, "params": params}, use), self.fields)
