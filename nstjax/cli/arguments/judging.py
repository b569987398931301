"""The arguments of `sweep`, `compare` and `evaluate`."""

import argparse
from collections.abc import Sequence
from typing import Any

from nstjax.bench.options import CompareOptions, is_generator
from nstjax.cli.arguments.common import add_reading, add_saving, peek
from nstjax.cli.arguments.generating import add_generator, add_measuring
from nstjax.cli.flags import add_flags

_ENTRY = "a method, model, run or folder of results; options follow as :steps=50,name=short"
_CONTINUED = "a new folder, or one to continue"


def sweep(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    add(
        "file", metavar="FILE.toml", help="options of 'train' or of gatys, and a [grid] or [random]"
    )
    add(
        "-o",
        "--out",
        "--output",
        dest="output",
        metavar="DIR",
        required="--dry-run" not in argv,
        help=_CONTINUED,
    )
    add("--dry-run", action="store_true", help="check and list the trials, and run none")
    add("--devices", type=int, metavar="N", help="how many share the trials (default: all)")
    add(
        "--workers",
        type=int,
        metavar="N",
        help="processes, for trials that differ in more than numbers",
    )
    add("--together", type=int, metavar="N", help="trials that train on a device at once")
    add(
        "--slurm", action="store_true", help="submit an array, as the file's [slurm] says, and wait"
    )
    add_reading(parser)


def _pairs(parser: argparse.ArgumentParser) -> None:
    for name, text in (("--content", "photos"), ("--style", "paintings")):
        parser.add_argument(name, nargs="+", action="extend", metavar="FILE|DIR", help=text)
    add_reading(parser)
    add_flags(parser, "options", CompareOptions())


def compare(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    add("entries", metavar="ENTRY", nargs="+", help=_ENTRY)
    add("-o", "--out", "--output", dest="output", required=True, metavar="DIR", help=_CONTINUED)
    add("--overwrite", action="store_true", help="score again what has changed since")
    _pairs(parser)


def evaluate(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    """A generator has other measures, and so other flags."""
    add, chosen = parser.add_argument, peek(argv, weights=None, method=None)
    first = argv[0] if argv and not argv[0].startswith("-") else None
    hidden: dict[str, Any] = {"default": argparse.SUPPRESS}
    add("entry", metavar="ENTRY", nargs="?", help=f"{_ENTRY}. It comes first", **hidden)
    add_saving(parser, required=False)
    asks_for_styles = any(word.partition("=")[0] == "--style" for word in argv)
    if is_generator(chosen.weights or first or chosen.method, asks_for_styles):
        parser.epilog = "'nstjax evaluate fast --help' lists the options for a method that paints."
        add("--method", choices=["stylegan"], help=argparse.SUPPRESS, **hidden)
        add("--content", metavar="DIR|tfds:NAME", help="real pictures")
        add_measuring(parser, labelled=False)
        add_generator(parser, "EvaluateOptions")
    else:
        add("--method", help="in place of ENTRY", **hidden)
        add("--weights", metavar="FILE|RUN", help="in place of ENTRY")
        _pairs(parser)
