"""The convolution layer of every network."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
from flax import traverse_util
from jax import Array

from nstjax.ops.conv import Padding, convolve, prepare_kernel

Variables = Mapping[str, Any]


class Conv(nn.Module):
    """See `convolve`. Asking it for the ReLU and pooling saves passes over memory on a CPU."""

    features: int
    side: int = 3
    stride: int = 1
    padding: Padding = "zeros"
    upsample: bool = False
    relu: bool = False
    pool: bool = False
    tuned: bool = True
    use_bias: bool = True
    kernel_init: nn.initializers.Initializer = nn.initializers.he_normal()

    @nn.compact
    def __call__(self, x: Array) -> Array:
        shape = (self.side, self.side, x.shape[-1], self.features)
        return convolve(
            x,
            self.param("kernel", self.kernel_init, shape),
            self.param("bias", nn.initializers.zeros, self.features) if self.use_bias else None,
            stride=self.stride,
            padding=self.padding,
            upsample=self.upsample,
            relu=self.relu,
            pool=self.pool,
            tuned=self.tuned,
            prepared=self.get_variable("prepared", "kernel"),
        )


def freeze(variables: Variables) -> Variables:
    """Add the "prepared" collection, which speeds up every `Conv`. Redo it if `params` change."""
    prepared = {
        path: prepare_kernel(value)
        for path, value in traverse_util.flatten_dict(variables["params"]).items()
        if path[-1] == "kernel" and value.ndim == 4
    }
    return {**variables, "prepared": traverse_util.unflatten_dict(prepared)}
