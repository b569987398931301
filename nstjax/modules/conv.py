"""The convolution layer of every network."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import flax.linen as nn
import jax
from flax import traverse_util
from jax import Array

from nstjax.modules import frame
from nstjax.ops.conv import Padding, convolve, prepare_kernel
from nstjax.ops.platforms import can_tune

Variables = Mapping[str, Any]

# A layer with no more multiplications than this takes far longer to tune than to run.
_FEW_PRODUCTS = 10**7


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
    transposed: bool = False
    downsample: bool = False

    @property
    def geometry(self) -> dict[str, Any]:
        names = ("stride", "padding", "upsample", "transposed", "downsample")
        return {name: getattr(self, name) for name in names}

    @nn.compact
    def __call__(self, x: Array, tuned: bool = True) -> Array:
        kernel = self._kernel(x.shape[-1])
        bias = (
            self.param("bias", nn.initializers.zeros, (self.features,)) if self.use_bias else None
        )
        return self._convolved(x, kernel, bias, tuned)

    @nn.nowrap
    def prepare(self, kernel: Array) -> Array | None:
        return prepare_kernel(kernel, **self.geometry)

    @nn.nowrap
    def _kernel(self, inputs: int) -> Array:
        return self.param("kernel", self.kernel_init, (self.side, self.side, inputs, self.features))

    @nn.nowrap
    def _convolved(self, x: Array, kernel: Array, bias: Array | None, tuned: bool) -> Array:
        prepared: Array | None = self.get_variable("prepared", "kernel")
        large = can_tune(x) and math.prod(x.shape[:-1]) * kernel.size > _FEW_PRODUCTS
        margin = 1 if self.transposed else (self.side - 1) // 2
        # Reflecting a doubled map repeats the edge of the original.
        padding = "edge" if self.upsample and self.padding == "reflect" else self.padding
        return convolve(
            frame.mended(x, margin, padding),
            kernel,
            bias,
            **self.geometry,
            relu=self.relu,
            pool=self.pool,
            tuned=self.tuned and tuned and (large or prepared is not None),
            prepared=prepared,
        )


def convolve_by(kernel: Array, x: Array, **fields: Any) -> Array:
    """A `Conv` with no bias, whose kernel is computed and not a parameter."""
    conv = Conv(kernel.shape[3], len(kernel), use_bias=False, parent=None, **fields)
    return conv.apply({"params": {"kernel": kernel}}, x)  # type: ignore[return-value]


def untuned(when: bool = True) -> AbstractContextManager:
    """Every `Conv` traced inside is untuned: for work that takes less time than its compiling."""
    return _on_each_conv(lambda conv: {"tuned": False} if when else {})


def _on_each_conv(more_keywords: Callable[[Conv], dict]) -> AbstractContextManager:
    def intercept(call: Callable, args: tuple, keywords: dict, context: Any) -> Any:
        is_conv = isinstance(context.module, Conv) and context.method_name == "__call__"
        return call(*args, **keywords | (more_keywords(context.module) if is_conv else {}))

    return nn.intercept_methods(intercept)


def freeze(variables: Variables, use: Callable[[Variables], Any]) -> Variables:
    """Add the "prepared" collection, which speeds up every `Conv` that `use` would call.

    Redo it if `params` change.
    """
    convs = {}

    def note(conv: Conv) -> dict:
        if conv.path:  # Else it is `convolve_by`.
            convs[(*conv.path, "kernel")] = conv
        return {"tuned": False}

    with _on_each_conv(note):
        jax.eval_shape(use, variables)
    params = traverse_util.flatten_dict(variables["params"])
    prepared = {path: conv.prepare(params[path]) for path, conv in convs.items()}
    return {**variables, "prepared": traverse_util.unflatten_dict(prepared)}
