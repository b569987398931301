"""The arguments of `stylize`, `encode` and `replay`."""

import argparse
from collections.abc import Sequence

from nstjax.cli.arguments.common import add_reading, add_saving, peek
from nstjax.cli.flags import add_flags
from nstjax.methods import DEFAULT_METHOD, DEFAULT_PRESET, METHODS, find_method
from nstjax.methods.base import VideoOptions

_STYLE_MASKS = "which part of each style to use, in white"


def stylize(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    chosen = peek(argv, method=None, preset=DEFAULT_PRESET, weights=None)
    method = find_method(chosen.method, chosen.weights)
    defaults = method.configure(
        chosen.preset, {"weights": chosen.weights} if chosen.weights else {}
    )
    add = parser.add_argument
    add(
        "content",
        metavar="CONTENT",
        help="a picture, a folder of them, a video, or frames/%%04d.png",
    )
    add("style", metavar="STYLE", nargs="*", help="pictures, folders, codes or trained names")
    add_saving(parser)
    add("--method", help=f"one of: {', '.join(METHODS)} (default: {DEFAULT_METHOD})")
    add("--weights", default=argparse.SUPPRESS, metavar="FILE|RUN", help="implies the method")
    add("--preset", default=DEFAULT_PRESET, help="see 'nstjax methods'")
    add("--masks", nargs="+", metavar="FILE", help="where each style goes, in white")
    add("--style-masks", nargs="+", metavar="FILE", help=_STYLE_MASKS)
    add("--bit-depth", type=int, default=8, metavar="8|16", help="of PNG or TIFF")
    add("--devices", type=int, metavar="N", help="how many share the pictures or frames")
    add_reading(parser)
    add_flags(parser, f"options of {method.name}, preset {chosen.preset}", defaults, "weights")
    add_flags(parser, "options of a video", VideoOptions())


def encode(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    add("style", metavar="STYLE", nargs="+", help="pictures, folders or codes; several are blended")
    add_saving(parser)
    add("--method", help=f"one that takes any style (default: {DEFAULT_METHOD})")
    add("--weights", metavar="FILE|RUN", help="implies the method")
    add("--style-weights", nargs="+", metavar="X", help="each style's share")
    add("--style-scale", default=1.0, metavar="X", help="size of the style's strokes")
    add("--style-masks", nargs="+", metavar="FILE", help=_STYLE_MASKS)
    add("--invent", type=int, metavar="SEED", help="a new style like these, in place of a blend")


def replay(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument(
        "result", metavar="RESULT", help="a picture, video, run or model that nstjax made"
    )
    parser.add_argument("--inputs", nargs="+", default=(), metavar="PATH", help="inputs that moved")
    add_saving(parser)
    add_reading(parser)
