"""Flags for the fields of an options class. Their values stay text, for the class to check."""

import argparse
import typing
from typing import Any, Literal

from nstjax.options import Options, flag


def add_flags(
    parser: argparse.ArgumentParser, title: str, defaults: Options, without: str = ""
) -> None:
    """Only flags that are given appear in the parsed arguments."""
    group = parser.add_argument_group(title)
    for name, field in type(defaults).model_fields.items():
        if name == without:
            continue
        kinds = (field.annotation, *typing.get_args(field.annotation))
        default = getattr(defaults, name)
        settings: dict[str, Any] = {"metavar": "N" if int in kinds else "X"}
        if field.annotation is bool:
            settings = {"action": argparse.BooleanOptionalAction}
        elif typing.get_origin(field.annotation) is Literal:
            settings["metavar"] = "|".join(map(str, typing.get_args(field.annotation)))
        elif any(typing.get_origin(kind) is tuple for kind in kinds):
            settings["nargs"] = "+"
        shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
        text = f"{field.description}" + ("" if default in (None, ()) else f" (default: {shown})")
        group.add_argument(
            flag(name), default=argparse.SUPPRESS, help=text.replace("%", "%%"), **settings
        )
