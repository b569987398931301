"""Flax networks. They know nothing of files, devices or the command line."""

from nstjax.modules.conv import Conv, freeze, untuned
from nstjax.modules.vgg import VGG, Encoder

__all__ = ["VGG", "Conv", "Encoder", "freeze", "untuned"]
