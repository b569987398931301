"""The parser, and the flags that many commands share."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from nstjax.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def peek(argv: Sequence[str], **defaults: str | None) -> argparse.Namespace:
    parser = Parser(add_help=False)
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default=default)
    return parser.parse_known_args(argv)[0]


def add_saving(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("-o", "--output", required=required, metavar="OUT", help="where to save")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-pixels", type=int, metavar="N", help="largest picture to open")
    parser.add_argument("-q", "--quiet", action="store_true", help="show only warnings and errors")
