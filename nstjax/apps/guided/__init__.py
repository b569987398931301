"""Methods that steer Gatys's optimisation: by label maps, by gains, or along an attribute."""

import functools

from nstjax.apps.guided import options
from nstjax.apps.rows import application

_row = functools.partial(application, __name__, family="image optimisation")
_PATCHES = {"style_loss": "patch", "style_layers": ("relu1_1", "relu2_1", "relu3_1", "relu4_1")}

METHODS = (
    _row(
        "semantic",
        summary="paints each labelled region from the style's region of that label",
        presets={
            "default": options.SemanticOptions(),
            "paper": options.SemanticOptions.of(_PATCHES),
        },
        verified="test: each region takes its own label's paint",
    ),
    _row(
        "doodle",
        summary="turns a map in flat colours into a painting",
        presets={
            "default": options.DoodleOptions(content_weight=0, steps=15),
            "paper": options.DoodleOptions.of(
                _PATCHES, content_weight=0, start="noise", coarsest=128
            ),
        },
        verified="test: each region takes its own label's paint",
    ),
    _row(
        "portrait",
        summary="paints a face as a painted portrait is, without deforming it",
        presets={
            "default": options.PortraitOptions(
                style_trim=0, content_layers=("relu3_1", "relu4_1"), content_weight=0.2
            )
        },
        verified="test: a known scale and shift are found, and edges stay in place",
    ),
    _row(
        "attribute",
        summary="adds what tells one folder of pictures from another",
        presets={"default": options.AttributeOptions()},
        verified="test: only the difference between the folders is added",
        most_works=2000,
    ),
)
