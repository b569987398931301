"""Methods that build their picture from patches of the style."""

from nstjax.apps.patchwork.options import (
    AnalogiesOptions,
    DeepAnalogyOptions,
    QuiltingOptions,
    TextEffectsOptions,
)
from nstjax.apps.rows import application

METHODS = (
    application(
        __name__,
        "quilting",
        "without networks",
        "rebuilds a photo from blocks of a texture; with no style, makes more of a texture",
        {"default": QuiltingOptions()},
        verified="test: cuts equal a brute-force search",
    ),
    application(
        __name__,
        "analogies",
        "without networks",
        "learns a filter from one example; artistic filters, and texture-by-numbers",
        {
            "default": AnalogiesOptions(),
            "texture-by-numbers": AnalogiesOptions(channels="color", fidelity=0.8, coherence=4),
        },
        verified="test: learns a known filter",
    ),
    application(
        __name__,
        "text-effects",
        "by example",
        "decorates new glyphs as one example is decorated",
        {"default": TextEffectsOptions()},
        verified="test: redraws a known effect on new glyphs",
    ),
    application(
        __name__,
        "deep-analogy",
        "by example",
        "repaints each part of a picture from the like part of a similar one",
        {"default": DeepAnalogyOptions(), "photo": DeepAnalogyOptions(photo=True, tone=0.5)},
        verified="test: recovers a known shift",
    ),
)
