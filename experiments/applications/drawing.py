"""The renderers without networks."""

from pathlib import Path

from experiments.applications.case import Case, shared_picture

CELL = (448, 336)
COLUMNS = 3

_SHOWN = (
    ("painterly", "default", "landscape"),
    ("painterly", "expressionist", "night"),
    ("painterly", "pointillist", "golden_gate"),
    ("pen-and-ink", "default", "raccoon"),
    ("pencil", "default", "portrait"),
    ("pencil", "colored", "bakery"),
    ("cartoon", "default", "portrait"),
    ("watercolor", "default", "city"),
    ("ink-wash", "default", "golden_gate"),
    ("crayon", "default", "eiffel_tower"),
    ("pixel", "default", "landscape"),
    ("painterly", "colorist-wash", "portrait"),
)


def cases(data: Path, work: Path) -> list[Case]:
    return [
        Case(
            method,
            shared_picture(data, f"content/{photo}", (1024, 768)),
            options={"preset": preset},
            label=method if preset == "default" else f"{method}, {preset}",
        )
        for method, preset, photo in _SHOWN
    ]
