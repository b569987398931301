"""The convolution of a layer of the generator, with all that comes before and after it."""

import flax.linen as nn
import jax
from jax import Array

from nstjax.modules.conv import Conv
from nstjax.ops import resample
from nstjax.ops.conv import styled
from nstjax.ops.conv.styled import Ending, Styled


class StyledConv(Conv):
    """Once frozen, a `fused` one takes the single pass of `ops.conv.styled`."""

    blur: bool = False
    fused: bool = False

    @nn.compact
    def __call__(self, x: Array | Styled, ending: Ending, tuned: bool = True) -> Array:  # type: ignore[override]
        kernel = self._kernel((x.map if isinstance(x, Styled) else x).shape[-1])
        prepared: Array | None = self.get_variable("prepared", "kernel")
        if self.fused and prepared is not None:
            return styled.convolve_styled(x, kernel, prepared, ending, self.upsample, self.blur)
        x = x.applied() if isinstance(x, Styled) else x
        y = self._convolved(x, kernel, None, tuned)
        return ending.applied(resample.blur(y) if self.blur else y, ending.noise)

    @nn.nowrap
    def prepare(self, kernel: Array) -> Array | None:
        if self.fused and jax.default_backend() == "cpu":
            return styled.prepare(kernel, self.upsample, self.blur)
        return super().prepare(kernel)
