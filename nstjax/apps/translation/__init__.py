"""Networks that learn, against a critic, to turn one kind of picture into another."""

import functools

from nstjax.apps.rows import trained_application
from nstjax.apps.translation.options import LineArtControls, TranslationControls

_row = functools.partial(trained_application, __name__)

METHODS = (
    _row(
        "munit",
        "munit",
        "generative",
        "translates between two unpaired sets, in a drawn style or an example's",
        TranslationControls,
        verified="two short runs on real data; test: a seed or an example sets the style",
    ),
    _row(
        "auggan",
        "auggan",
        "generative",
        "translates day and night, by cycles and, if there are labels, by segmenting",
        TranslationControls,
        verified="one short run on real data; test: CycleGAN's sizes; it learns both ways",
    ),
    _row(
        "line_art",
        "line-art",
        "generative",
        "colours a drawing as a reference is",
        LineArtControls,
        verified="one short run on real data; test: colours follow the reference, and lines stay",
    ),
)
