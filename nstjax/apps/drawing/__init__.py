"""Renderers without networks: paint, ink, pencil and the like, from strokes and filters."""

from collections.abc import Mapping

from nstjax.apps.drawing import options
from nstjax.apps.rows import application
from nstjax.methods.base import Controls, Method


def _row(name: str, summary: str, presets: Mapping[str, Controls], tested: str) -> Method:
    return application(
        __name__, name, "without networks", summary, presets, verified=f"test: {tested}"
    )


METHODS = (
    _row(
        "painterly",
        "oil paint in curved strokes, from broad brushes to fine ones",
        options.PAINTERLY,
        "strokes follow edges, finer brushes add detail",
    ),
    _row(
        "pen-and-ink",
        "outlines, and hatching that follows the shapes",
        {"default": options.PenAndInkOptions()},
        "blurred ink follows the tone",
    ),
    _row(
        "pencil",
        "sketched lines and shading, in graphite or colour",
        options.PENCIL,
        "lines lie on edges, shading keeps the order of tones",
    ),
    _row(
        "cartoon",
        "flat colours in bold outlines",
        {"default": options.CartoonOptions()},
        "a ramp becomes steps, edges get lines",
    ),
    _row(
        "watercolor",
        "translucent washes on rough paper",
        {"default": options.WatercolorOptions()},
        "washes darken at their rims",
    ),
    _row(
        "crayon",
        "wax scribbled over the paper's grain",
        {"default": options.CrayonOptions()},
        "hues are kept, pressure fills the grain",
    ),
    _row(
        "ink-wash",
        "sumi-e: grey washes and black brush strokes",
        {"default": options.InkWashOptions()},
        "light stays bare, wet ink creeps",
    ),
    _row(
        "pixel",
        "pixel art: square cells in a few colours",
        {"default": options.PixelOptions()},
        "square cells, no more colours than asked",
    ),
)
