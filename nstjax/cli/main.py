"""Parses the command line, and turns errors into one line and an exit status."""

import argparse
import json
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn

import nstjax
from nstjax.cli.flags import add_flags
from nstjax.cli.messages import messages_on_stderr
from nstjax.errors import InputError, NstjaxError
from nstjax.methods import DEFAULT_METHOD, DEFAULT_PRESET, METHODS, find_method


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = vars(_parser(argv).parse_args(argv))
        arguments.pop("run")(**arguments)
    except NstjaxError as error:
        print("nstjax:", *str(error).splitlines(), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("nstjax: interrupted", file=sys.stderr)
        return 130
    return 0


def _parser(argv: Sequence[str] | None) -> argparse.ArgumentParser:
    # The method and preset decide which other flags there are, and their defaults.
    choice = _Parser(add_help=False)
    choice.add_argument("--method", default=DEFAULT_METHOD, help=f"one of: {', '.join(METHODS)}")
    choice.add_argument("--preset", default=DEFAULT_PRESET, help="see 'nstjax methods'")
    chosen, _ = choice.parse_known_args(argv)
    defaults = find_method(chosen.method).configure(chosen.preset, {})

    saving = _Parser(add_help=False)
    saving.add_argument("-o", "--output", required=True, metavar="OUT", help="where to save")
    saving.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    saving.add_argument("--max-pixels", type=int, metavar="N", help="largest picture to open")
    saving.add_argument("-q", "--quiet", action="store_true", help="show only warnings and errors")

    parser = _Parser(prog="nstjax", description="Neural style transfer for JAX.")
    parser.add_argument("--version", action="version", version=version("nstjax"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    stylize = commands.add_parser(
        "stylize", parents=[saving, choice], help="paint a photo in a style"
    )
    stylize.add_argument("content", metavar="CONTENT", help="a picture, or a folder of them")
    stylize.add_argument("style", metavar="STYLE", nargs="*", help="pictures; several are blended")
    stylize.add_argument(
        "--masks", nargs="+", metavar="FILE", help="where each style goes, in white"
    )
    stylize.add_argument("--bit-depth", type=int, default=8, metavar="8|16", help="of PNG or TIFF")
    stylize.add_argument(
        "--devices", type=int, metavar="N", help="how many share a folder's pictures"
    )
    add_flags(stylize, f"options of {chosen.method}, preset {chosen.preset}", defaults)
    stylize.set_defaults(run=lambda **arguments: _paint("stylize", **arguments))

    replay = commands.add_parser("replay", parents=[saving], help="remake a result from its recipe")
    replay.add_argument("result", metavar="RESULT", help="a picture that nstjax made")
    replay.add_argument("--inputs", nargs="+", default=(), metavar="PATH", help="inputs that moved")
    replay.set_defaults(run=lambda **arguments: _paint("replay", **arguments))

    methods = commands.add_parser("methods", help="list the methods and their presets")
    methods.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    methods.set_defaults(run=_list_methods)
    return parser


def _paint(function: str, quiet: bool, max_pixels: int | None, **arguments: Any) -> None:
    from PIL import Image

    if max_pixels is not None:
        if max_pixels < 2:
            raise InputError(f"--max-pixels: should be at least 2, not {max_pixels}")
        Image.MAX_IMAGE_PIXELS = max_pixels // 2  # Pillow refuses at twice its limit.
    with messages_on_stderr(quiet):
        getattr(nstjax, function)(progress=not quiet, **arguments)


def _list_methods(as_json: bool) -> None:
    rows = [
        {
            "name": method.name,
            "family": method.family,
            "styles": method.styles,
            "presets": list(method.presets),
            "summary": method.summary,
        }
        for method in METHODS.values()
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for method in METHODS.values():
        print(f"{method.name} ({method.family}): {method.summary}")
        print(f"  presets: {', '.join(method.presets)}")
