"""The options of the renderers, and their presets. Lengths are pixels of a 1024x768 picture."""

from typing import Annotated

from pydantic import Field

from nstjax.methods.base import Controls

Radius = Annotated[float, Field(ge=1, le=64)]
Outlines = Annotated[float, Field(ge=0, le=3, description="weight of the outlines; 0 for none")]
Saturation = Annotated[float, Field(ge=0, le=3, description="factor on the colours' saturation")]
Grain = Annotated[float, Field(ge=0, le=3, description="how much the paper's grain shows")]
Lighten = Annotated[
    float, Field(ge=0, le=2, description="how much paper stays bare; 0 keeps the photo's tones")
]


class PainterlyOptions(Controls):
    brushes: tuple[Radius, ...] = Field(
        default=(20, 10, 4.5, 2), min_length=1, max_length=8, description="radius of each layer"
    )
    threshold: float = Field(
        default=26, ge=0, le=450, description="RGB distance, of 255, that a finer brush corrects"
    )
    stroke_length: float = Field(
        default=10, ge=0, le=32, description="of the longest stroke, in radii; 0 for dots"
    )
    curvature: float = Field(
        default=0.8, ge=0, le=1, description="how readily a stroke bends; 0 is straight"
    )
    opacity: float = Field(default=0.95, ge=0.1, le=1, description="of each stroke")
    value_jitter: float = Field(
        default=0.1, ge=0, le=1, description="random change of each stroke's lightness"
    )
    color_jitter: float = Field(
        default=0.08, ge=0, le=1, description="random change of each stroke's colour"
    )
    saturation: Saturation = 1.1
    relief: float = Field(default=1.0, ge=0, le=3, description="thickness of the paint")


class PenAndInkOptions(Controls):
    spacing: float = Field(default=4.5, ge=3, le=16, description="between the lines of hatching")
    outlines: Outlines = 1.0
    lighten: Lighten = 1.0


class PencilOptions(Controls):
    outlines: Outlines = 1.0
    shading: float = Field(default=1.0, ge=0, le=3, description="depth of the shading; 0 for none")
    saturation: Saturation = 0.0


class CartoonOptions(Controls):
    levels: int = Field(default=8, ge=2, le=32, description="steps of lightness")
    outlines: Outlines = 1.0
    saturation: Saturation = 1.15


class WatercolorOptions(Controls):
    wobble: float = Field(default=1.0, ge=0, le=4, description="how far washes stray from shapes")
    edge_darkening: float = Field(
        default=1.0, ge=0, le=3, description="pigment that gathers at a wash's rim"
    )
    turbulence: float = Field(default=1.0, ge=0, le=3, description="unevenness of the pigment")
    grain: Grain = 1.0
    lighten: Lighten = 1.0


class CrayonOptions(Controls):
    pressure: float = Field(
        default=1.0, ge=0.2, le=3, description="how far the wax fills the paper's grain"
    )
    outlines: Outlines = 1.0
    saturation: Saturation = 1.3


class InkWashOptions(Controls):
    bleed: float = Field(default=1.0, ge=0, le=4, description="how far wet ink creeps")
    outlines: Outlines = 1.0
    lighten: Lighten = 1.0


class PixelOptions(Controls):
    colors: int = Field(default=24, ge=2, le=256, description="size of the palette")
    dither: float = Field(
        default=0.5, ge=0, le=1, description="share of a gradient that is chequered"
    )
    saturation: Saturation = 1.15


PAINTERLY = {
    "default": PainterlyOptions(),
    "impressionist": PainterlyOptions(
        brushes=(12, 6, 3),
        threshold=14,
        stroke_length=5,
        value_jitter=0.2,
        color_jitter=0.25,
        saturation=1.25,
    ),
    "expressionist": PainterlyOptions(
        brushes=(14, 7, 3.5),
        threshold=26,
        stroke_length=18,
        curvature=0.35,
        opacity=0.85,
        value_jitter=0.45,
        color_jitter=0.25,
        saturation=1.6,
    ),
    "colorist-wash": PainterlyOptions(
        opacity=0.5, value_jitter=0.1, color_jitter=0.6, saturation=1.3, relief=0.15
    ),
    "pointillist": PainterlyOptions(
        brushes=(5, 3.5, 2.5),
        threshold=16,
        stroke_length=0,
        opacity=1,
        value_jitter=0.3,
        color_jitter=0.5,
        saturation=1.3,
        relief=0.5,
    ),
}
PENCIL = {"default": PencilOptions(), "colored": PencilOptions(saturation=1.2)}
