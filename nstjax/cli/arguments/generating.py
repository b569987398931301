"""The arguments of StyleGAN's commands."""

import argparse
from collections.abc import Sequence

from nstjax.cli.arguments.common import add_reading, add_saving
from nstjax.cli.flags import add_flags


def add_generator(parser: argparse.ArgumentParser, options: str) -> None:
    from nstjax.methods.stylegan import controls

    parser.add_argument("--weights", metavar="FILE|RUN", help="a generator; else the bundled one")
    add_reading(parser)
    add_flags(parser, "options", getattr(controls, options)())


def add_measuring(parser: argparse.ArgumentParser, labelled: bool) -> None:
    add = parser.add_argument
    add("--labels", required=labelled, metavar="DIR|CSV", help="a folder of classes, or a table")
    add("--devices", type=int, metavar="N", help="how many share the work (default: all)")


def generate(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.epilog = "OUT is a folder for each seed's picture, a picture for a figure, or a video."
    parser.add_argument("--latents", nargs="+", default=(), metavar="FILE", help="from 'project'")
    add_saving(parser)
    add_generator(parser, "GenerateOptions")


def project(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.epilog = "OUT is a picture, or a folder. The latent goes beside it, as .safetensors."
    parser.add_argument("picture", metavar="PICTURE", help="its central square is used")
    add_saving(parser)
    add_generator(parser, "ProjectOptions")


def directions(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add_measuring(parser, labelled=True)
    add_saving(parser)
    add_generator(parser, "AttributeOptions")
