"""Gatys, Ecker and Bethge (2016): the pixels are optimised against VGG features."""

from nstjax.methods.base import Method, Painter
from nstjax.methods.gatys.options import PRESETS, GatysOptions


def _painter(options: GatysOptions) -> Painter:
    from nstjax.methods.gatys.painter import GatysPainter

    return GatysPainter(options)


METHOD = Method(
    name="gatys",
    family="image optimisation",
    summary="optimises the pixels against VGG features; any style, and texture synthesis",
    presets=PRESETS,
    painter=_painter,
)
