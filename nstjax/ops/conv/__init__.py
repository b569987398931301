"""The one convolution that every network uses."""

from nstjax.ops.conv.border import Padding
from nstjax.ops.conv.dispatch import convolve, prepare_kernel

__all__ = ["Padding", "convolve", "prepare_kernel"]
