"""The commands' arguments. A method and its preset decide which further flags there are."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn

from nstjax.bench.options import CompareOptions, is_generator
from nstjax.cli import commands
from nstjax.cli.flags import add_flags
from nstjax.errors import InputError
from nstjax.methods import DEFAULT_METHOD, DEFAULT_PRESET, METHODS, find_method
from nstjax.methods.base import VideoOptions

_ENTRY = "a method, model, run or folder of results; options follow as :steps=50,name=short"
_CONTINUED = "a new folder, or one to continue"
_STYLE_MASKS = "which part of each style to use, in white"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse(argv: Sequence[str]) -> dict[str, Any]:
    parser = _Parser(prog="nstjax", description="Neural style transfer for JAX.")
    parser.add_argument("--version", action="version", version=version("nstjax"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, add_arguments, command, summary in (
        ("stylize", _stylize, commands.stylize, "paint a photo or a video in a style"),
        ("encode", _encode, commands.encode, "save a style's code, or invent one"),
        ("train", _train, commands.train, "train a network, or continue its run"),
        ("generate", _generate, commands.generate, "draw pictures, figures or a video by StyleGAN"),
        ("project", _project, commands.project, "find the latent of a picture"),
        ("directions", _directions, commands.directions, "find attributes to edit a picture by"),
        ("sweep", _sweep, commands.sweep, "try a grid or a random search of options"),
        ("evaluate", _evaluate, commands.evaluate, "score one method, run or generator"),
        ("compare", _compare, commands.compare, "rank several on the same pairs, in a report"),
        ("replay", _replay, commands.replay, "remake a result or a run from its recipe"),
        ("import", _import, commands.import_model, "convert another program's checkpoint"),
        ("card", _card, commands.card, "show how a model was made"),
        ("methods", _methods, commands.methods, "list the methods and their styles"),
    ):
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
    early = _Parser(add_help=False)
    for one in (parser, early):
        one.add_argument("--plugin", action="append", metavar="FILE.py", help="a method of yours")
    for file in early.parse_known_args(argv)[0].plugin or ():
        commands.add_method(file)


def _peek(argv: Sequence[str], **defaults: str | None) -> argparse.Namespace:
    parser = _Parser(add_help=False)
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default=default)
    return parser.parse_known_args(argv)[0]


def _saving(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("-o", "--output", required=required, metavar="OUT", help="where to save")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")


def _reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-pixels", type=int, metavar="N", help="largest picture to open")
    parser.add_argument("-q", "--quiet", action="store_true", help="show only warnings and errors")


def _stylize(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    chosen = _peek(argv, method=None, preset=DEFAULT_PRESET, weights=None)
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
    _saving(parser)
    add("--method", help=f"one of: {', '.join(METHODS)} (default: {DEFAULT_METHOD})")
    add("--weights", default=argparse.SUPPRESS, metavar="FILE|RUN", help="implies the method")
    add("--preset", default=DEFAULT_PRESET, help="see 'nstjax methods'")
    add("--masks", nargs="+", metavar="FILE", help="where each style goes, in white")
    add("--style-masks", nargs="+", metavar="FILE", help=_STYLE_MASKS)
    add("--bit-depth", type=int, default=8, metavar="8|16", help="of PNG or TIFF")
    add("--devices", type=int, metavar="N", help="how many share the pictures or frames")
    _reading(parser)
    add_flags(parser, f"options of {method.name}, preset {chosen.preset}", defaults, "weights")
    add_flags(parser, "options of a video", VideoOptions())


def _encode(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    add("style", metavar="STYLE", nargs="+", help="pictures, folders or codes; several are blended")
    _saving(parser)
    add("--method", help=f"one that takes any style (default: {DEFAULT_METHOD})")
    add("--weights", metavar="FILE|RUN", help="implies the method")
    add("--style-weights", nargs="+", metavar="X", help="each style's share")
    add("--style-scale", default=1.0, metavar="X", help="size of the style's strokes")
    add("--style-masks", nargs="+", metavar="FILE", help=_STYLE_MASKS)
    add("--invent", type=int, metavar="SEED", help="a new style like these, in place of a blend")


def _train(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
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
    _reading(parser)
    if name := next((word for word in argv if word in names), None):
        trainable, preset = METHODS[name].training(), _peek(argv, preset="compact").preset
        add("--preset", default=preset, help=f"one of: {', '.join(trainable.presets)}")
        add_flags(parser, f"options of {name}, preset {preset}", trainable.preset(preset))
    else:
        parser.epilog = "'nstjax train METHOD --help' lists a method's options."


def _generator(parser: argparse.ArgumentParser, options: str) -> None:
    from nstjax.methods.stylegan import controls

    parser.add_argument("--weights", metavar="FILE|RUN", help="a generator; else the bundled one")
    _reading(parser)
    add_flags(parser, "options", getattr(controls, options)())


def _measuring(parser: argparse.ArgumentParser, labelled: bool) -> None:
    add = parser.add_argument
    add("--labels", required=labelled, metavar="DIR|CSV", help="a folder of classes, or a table")
    add("--devices", type=int, metavar="N", help="how many share the work (default: all)")


def _generate(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.epilog = "OUT is a folder for each seed's picture, a picture for a figure, or a video."
    parser.add_argument("--latents", nargs="+", default=(), metavar="FILE", help="from 'project'")
    _saving(parser)
    _generator(parser, "GenerateOptions")


def _project(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.epilog = "OUT is a picture, or a folder. The latent goes beside it, as .safetensors."
    parser.add_argument("picture", metavar="PICTURE", help="its central square is used")
    _saving(parser)
    _generator(parser, "ProjectOptions")


def _directions(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    _measuring(parser, labelled=True)
    _saving(parser)
    _generator(parser, "AttributeOptions")


def _sweep(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    add(
        "file", metavar="FILE.toml", help="options of 'train' or of gatys, and a [grid] or [random]"
    )
    add(
        "-o",
        "--out",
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
    _reading(parser)


def _pairs(parser: argparse.ArgumentParser) -> None:
    for name, text in (("--content", "photos"), ("--style", "paintings")):
        parser.add_argument(name, nargs="+", action="extend", metavar="FILE|DIR", help=text)
    _reading(parser)
    add_flags(parser, "options", CompareOptions())


def _compare(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    add = parser.add_argument
    add("entries", metavar="ENTRY", nargs="+", help=_ENTRY)
    add("-o", "--out", "--output", dest="output", required=True, metavar="DIR", help=_CONTINUED)
    add("--overwrite", action="store_true", help="score again what has changed since")
    _pairs(parser)


def _evaluate(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    """A generator has other measures, and so other flags."""
    add, chosen = parser.add_argument, _peek(argv, weights=None, method=None)
    first = argv[0] if argv and not argv[0].startswith("-") else None
    hidden: dict[str, Any] = {"default": argparse.SUPPRESS}
    add("entry", metavar="ENTRY", nargs="?", help=f"{_ENTRY}. It comes first", **hidden)
    _saving(parser, required=False)
    asks_for_styles = any(word.partition("=")[0] == "--style" for word in argv)
    if is_generator(chosen.weights or first or chosen.method, asks_for_styles):
        parser.epilog = "'nstjax evaluate fast --help' lists the options for a method that paints."
        add("--method", choices=["stylegan"], help=argparse.SUPPRESS, **hidden)
        add("--content", metavar="DIR|tfds:NAME", help="real pictures")
        _measuring(parser, labelled=False)
        _generator(parser, "EvaluateOptions")
    else:
        add("--method", help="in place of ENTRY", **hidden)
        add("--weights", metavar="FILE|RUN", help="in place of ENTRY")
        _pairs(parser)


def _replay(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument(
        "result", metavar="RESULT", help="a picture, video, run or model that nstjax made"
    )
    parser.add_argument("--inputs", nargs="+", default=(), metavar="PATH", help="inputs that moved")
    _saving(parser)
    _reading(parser)


def _import(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument("checkpoint", metavar="FILE", nargs="+", help="all of a model's files")
    parser.add_argument("--method", help="adain or wct, where the files could be either's")
    parser.add_argument("--terms", help="credits and licence, for the model's card")
    _saving(parser)


def _card(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument("model", metavar="METHOD|FILE|RUN", help="a bundled model, or another")


def _methods(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
