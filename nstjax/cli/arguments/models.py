"""The arguments of the commands that convert, describe and list models."""

import argparse
import functools
from collections.abc import Sequence

from nstjax.cli.arguments.common import add_saving
from nstjax.methods import DEFAULT_METHOD


def import_model(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument("checkpoint", metavar="FILE", nargs="+", help="all of a model's files")
    parser.add_argument("--method", help="adain or wct, where the files could be either's")
    parser.add_argument("--terms", help="credits and licence, for the model's card")
    add_saving(parser)


def export(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = functools.partial(parser.add_argument, default=argparse.SUPPRESS)
    add(
        "model",
        metavar="METHOD|FILE|RUN",
        nargs="?",
        default=None,
        help=f"(default: {DEFAULT_METHOD})",
    )
    add("--method", help="in place of the first argument")
    add("--weights", metavar="FILE|RUN", help="the same; implies the method")
    add_saving(parser)
    add("--platforms", nargs="+", metavar="NAME", help="of cpu, cuda and tpu (default: all)")
    add("--shape", metavar="HEIGHTxWIDTH", help="the one size that it paints (default: any)")
    add("--style", nargs="+", metavar="STYLE", help="built in; several are blended")
    add("--seed", metavar="N", help="of any noise (default: 0)")


def card(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument("model", metavar="METHOD|FILE|RUN", help="a bundled model, or another")


def methods(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
