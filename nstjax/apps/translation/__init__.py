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
    ),
    _row(
        "auggan",
        "auggan",
        "generative",
        "translates day and night, by cycles and, if there are labels, by segmenting",
        TranslationControls,
    ),
    _row(
        "line_art", "line-art", "generative", "colours a drawing as a reference is", LineArtControls
    ),
)
