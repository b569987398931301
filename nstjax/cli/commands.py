"""What each command does with its parsed arguments."""

import json
from typing import Any

import nstjax
from nstjax.cli.messages import messages_on_stderr
from nstjax.errors import InputError
from nstjax.files.model import read_header
from nstjax.methods import METHODS, find_model


def stylize(**arguments: Any) -> None:
    _work("stylize", **arguments)


def replay(**arguments: Any) -> None:
    _work("replay", **arguments)


def encode(**arguments: Any) -> None:
    nstjax.encode(**arguments)


def train(**arguments: Any) -> None:
    _repeated_work("train_model", **arguments)


def generate(**arguments: Any) -> None:
    _repeated_work("generate", **arguments)


def project(**arguments: Any) -> None:
    _repeated_work("project", **arguments)


def directions(**arguments: Any) -> None:
    _repeated_work("find_directions", **arguments)


def evaluate(**arguments: Any) -> None:
    print(json.dumps(_repeated_work("evaluate", **arguments), indent=2))


def import_model(**arguments: Any) -> None:
    nstjax.import_model(**arguments)


def card(model: str) -> None:
    print(read_header(find_model(model)).model_dump_json(indent=2))


def methods(as_json: bool) -> None:
    rows: list[dict[str, Any]] = [
        {
            "name": method.name,
            "family": method.family,
            "styles": method.styles,
            "presets": list(method.training_presets if method.trainable else method.presets),
            "summary": method.summary,
        }
        for method in METHODS.values()
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        print("{name} ({family}): {summary}".format(**row))
        print(f"  presets: {', '.join(row['presets'])}")
        if row["styles"]:
            print(f"  styles: {', '.join(row['styles'])}")


def _repeated_work(function: str, **arguments: Any) -> Any:
    from nstjax.runtime.memory import reuse_freed_memory

    reuse_freed_memory()
    return _work(function, **arguments)


def _work(function: str, quiet: bool, max_pixels: int | None, **arguments: Any) -> Any:
    from PIL import Image

    if max_pixels is not None:
        if max_pixels < 2:
            raise InputError(f"--max-pixels: should be at least 2, not {max_pixels}")
        Image.MAX_IMAGE_PIXELS = max_pixels // 2  # Pillow refuses at twice its limit.
    with messages_on_stderr(quiet):
        return getattr(nstjax, function)(progress=not quiet, **arguments)
