"""The file that `nstjax evaluate` writes."""

import json
from pathlib import Path
from typing import Any

from nstjax.files.atomic import write_atomically
from nstjax.files.writing import free_name

FORMAT_VERSION = 1

Scores = dict[str, dict[str, Any]]
"""Each score's value and protocol, by its name."""


def write_scores(path: Path, overwrite: bool, scores: Scores, **about: Any) -> None:
    text = json.dumps({"nstjax_scores": FORMAT_VERSION, **about, "scores": scores}, indent=2)
    write_atomically(free_name(path, overwrite), text.encode() + b"\n")
