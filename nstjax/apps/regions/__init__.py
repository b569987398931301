"""Methods that paint one thing, and leave the rest of the picture as it is."""

from nstjax.apps.regions.options import GarmentOptions, ObjectOptions
from nstjax.apps.rows import application

METHODS = (
    application(
        __name__,
        "object",
        "by region",
        "paints one object by any method, and finds its boundary",
        {"default": ObjectOptions()},
        verified="test: a rough mask ends on the true edge, and the rest is untouched",
    ),
    application(
        __name__,
        "garment",
        "by region",
        "puts a pattern on a garment, with its folds and shading",
        {"default": GarmentOptions()},
        verified="test: the result is the pattern times a known shading",
    ),
)
