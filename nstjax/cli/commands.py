"""What each command does with its parsed arguments."""

import itertools
import json
import os
from typing import Any

import nstjax
from nstjax.cli.messages import messages_on_stderr
from nstjax.errors import InputError
from nstjax.files.model import read_header
from nstjax.methods import METHODS, find_method, find_model


def stylize(**arguments: Any) -> None:
    _work("stylize", **arguments)


def replay(**arguments: Any) -> None:
    _work("replay", **arguments)


def encode(**arguments: Any) -> None:
    nstjax.encode(**arguments)


def train(**arguments: Any) -> None:
    _work("train_model", **arguments)


def generate(**arguments: Any) -> None:
    _work("generate", **arguments)


def project(**arguments: Any) -> None:
    _work("project", **arguments)


def directions(**arguments: Any) -> None:
    _work("find_directions", **arguments)


def evaluate(
    weights: str | None, entry: str | None = None, method: str | None = None, **arguments: Any
) -> None:
    if entry and (weights or method):
        raise InputError(f"{entry}: is the entry, so takes no --weights or --method")
    if method:
        find_method(method)
    scores = _work("evaluate", weights=entry or weights or method, **arguments)
    print(json.dumps(scores, indent=2))


def compare(**arguments: Any) -> None:
    _print_ranks(_work("compare", **arguments))


def sweep(output: str | None, **arguments: Any) -> None:
    # This process would otherwise take most of a GPU that its workers need.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    rows = _work("sweep", output=output or "sweep", **arguments)
    if not arguments["dry_run"]:
        return _print_ranks(rows)
    for row in rows:
        print("# {name}: {status}, program {program}\n{command}".format(**row))


def add_method(file: str) -> None:
    from nstjax.runtime.memory import reuse_freed_memory

    reuse_freed_memory()  # Before the file can start JAX's threads.
    nstjax.add_method(file)


def import_model(**arguments: Any) -> None:
    nstjax.import_model(**arguments)


def export(
    model: str | None, method: str | None = None, weights: str | None = None, **arguments: Any
) -> None:
    if len(named := list(filter(None, (model, method, weights)))) > 1:
        raise InputError(f"{' and '.join(named)}: name one model; --weights implies the method")
    with messages_on_stderr(quiet=False):
        nstjax.export(*named, **arguments)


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
            "verified": method.verified,
        }
        for method in METHODS.values()
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        print("{name} ({family}): {summary}".format(**row))
        print(f"  presets: {', '.join(row['presets'])}")
        print(f"  verified: {row['verified']}")
        if row["styles"]:
            print(f"  styles: {', '.join(row['styles'])}")


def _print_ranks(rows: list[dict[str, Any]]) -> None:
    width = max(len(row["name"]) for row in rows)
    for _, group in itertools.groupby(rows, lambda row: row.get("group")):
        for row in group:
            if by := row.get("by"):
                high = row.get(f"{by}_high")
                margin = "" if high is None else f" +- {high - row[by]:.2g}"
                said = f"{row['rank']:3} of {row['of']}  {by} {row[by]:.4g}{margin}"
            else:
                said = f"{row['status']}: {row['message']}"
            print(f"{row['name']:{width}}  {said}")
        print()


def _work(function: str, quiet: bool, max_pixels: int | None, **arguments: Any) -> Any:
    from PIL import Image

    from nstjax.runtime.memory import reuse_freed_memory

    reuse_freed_memory()
    if max_pixels is not None:
        if max_pixels < 2:
            raise InputError(f"--max-pixels: should be at least 2, not {max_pixels}")
        Image.MAX_IMAGE_PIXELS = max_pixels // 2  # Pillow refuses at twice its limit.
    with messages_on_stderr(quiet):
        return getattr(nstjax, function)(progress=not quiet, **arguments)
