"""WORK holds the runs of translation_runs.py, and Openclipart's png/ as openclipart/."""

from pathlib import Path

import numpy as np

from experiments.applications.case import Case, shared_picture
from experiments.applications.data_sets import on_white

CELL, COLUMNS = (400, 300), 4


def cases(data: Path, work: Path) -> list[Case]:
    def translated(
        method: str, photo: str, label: str, *styles: np.ndarray, **options: object
    ) -> Case:
        content, options = (
            shared_picture(data, f"content/{photo}", (1024, 768)),
            {"weights": work / method} | options,
        )
        return Case(method, content, styles, options, f"{method}: {label}", [content, *styles])

    def colored(*names: str) -> Case:
        drawing, reference = (
            np.asarray(on_white(next((work / "openclipart").rglob(f"{name}*.png")), 768))
            for name in names
        )
        options = {"weights": work / "line-art", "extract": True}
        return Case(
            "line-art", drawing, [reference], options, "line-art --extract", [drawing, reference]
        )

    return [
        translated("munit", "eiffel_tower", "to winter", seed=3),
        translated(
            "munit", "eiffel_tower", "by example", shared_picture(data, "content/golden_gate")
        ),
        translated("munit", "landscape", "to night", seed=1, weights=work / "munit-night"),
        translated("munit", "landscape", "another seed", seed=2, weights=work / "munit-night"),
        translated("auggan", "eiffel_tower", "to night"),
        translated("auggan", "landscape", "to night"),
        colored("tigre04", "pumpkin2_yemu"),
        colored("pannocchia_di_gran_turc_01", "grape_01"),
    ]
