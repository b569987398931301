"""The commands. A method and its preset decide which further flags there are."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from nstjax.cli import commands
from nstjax.cli.arguments import generating, judging, models, painting, training
from nstjax.cli.arguments.common import Parser
from nstjax.errors import InputError

_COMMANDS = (
    ("stylize", painting.stylize, commands.stylize, "paint a photo or a video in a style"),
    ("encode", painting.encode, commands.encode, "save a style's code, or invent one"),
    ("train", training.train, commands.train, "train a network, or continue its run"),
    (
        "generate",
        generating.generate,
        commands.generate,
        "draw pictures, figures or a video by StyleGAN",
    ),
    ("project", generating.project, commands.project, "find the latent of a picture"),
    (
        "directions",
        generating.directions,
        commands.directions,
        "find attributes to edit a picture by",
    ),
    ("sweep", judging.sweep, commands.sweep, "try a grid or a random search of options"),
    ("evaluate", judging.evaluate, commands.evaluate, "score one method, run or generator"),
    ("compare", judging.compare, commands.compare, "rank several on the same pairs, in a report"),
    ("replay", painting.replay, commands.replay, "remake a result or a run from its recipe"),
    ("import", models.import_model, commands.import_model, "convert another program's checkpoint"),
    ("export", models.export, commands.export, "write a program that runs with JAX alone"),
    ("card", models.card, commands.card, "show how a model was made"),
    ("methods", models.methods, commands.methods, "list the methods and their styles"),
)


def parse(argv: Sequence[str]) -> dict[str, Any]:
    parser = Parser(prog="nstjax", description="Neural style transfer for JAX.")
    parser.add_argument("--version", action="version", version=version("nstjax"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, add_arguments, command, summary in _COMMANDS:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(command=command)
        if name in argv[:1]:
            _plugins(subparser, argv[1:])
            add_arguments(subparser, argv[1:])
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = "; each --method has options of its own" if "stylize" in argv[:1] else ""
        raise InputError(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    del arguments.plugin
    return vars(arguments)


def _plugins(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    """They are run at once, as their methods have flags."""
    early = Parser(add_help=False)
    for one in (parser, early):
        one.add_argument("--plugin", action="append", metavar="FILE.py", help="a method of yours")
    for file in early.parse_known_args(argv)[0].plugin or ():
        commands.add_method(file)
