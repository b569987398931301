"""The arguments of `train`."""

import argparse
from collections.abc import Sequence

from nstjax.cli.arguments.common import add_reading, peek
from nstjax.cli.flags import add_flags
from nstjax.methods import METHODS


def train(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    names = [name for name, method in METHODS.items() if method.trainable]
    add("method", metavar="METHOD", choices=names, help=f"one of: {', '.join(names)}")
    add("--run", required=True, metavar="DIR", help="the run's folder; a run there is continued")
    add("--content", metavar="DIR|tfds:NAME", help="photos to train on")
    add("--style", nargs="+", action="extend", default=[], metavar="FILE|DIR", help="to learn")
    add("--devices", type=int, metavar="N", help="how many share a batch (default: all)")
    add("--coordinator", metavar="HOST:PORT|slurm|auto", help="of a run with several processes")
    add("--processes", type=int, metavar="N", help="how many there are")
    add("--rank", type=int, metavar="N", help="which one this is, from 0")
    add_reading(parser)
    if name := next((word for word in argv if word in names), None):
        trainable, preset = METHODS[name].training(), peek(argv, preset="compact").preset
        add("--preset", default=preset, help=f"one of: {', '.join(trainable.presets)}")
        add_flags(parser, f"options of {name}, preset {preset}", trainable.preset(preset))
    else:
        parser.epilog = "'nstjax train METHOD --help' lists a method's options."
