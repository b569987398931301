"""Runs a command, and turns errors into one line and an exit status."""

import gc
import sys
from collections.abc import Sequence

from nstjax.cli.arguments import parse
from nstjax.errors import InputError, NstjaxError, Stopped


def command() -> int:
    """`main` as a whole process, where most of the garbage collector's passes are wasted time."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        arguments.pop("command")(**arguments)
    except NstjaxError as error:
        print("nstjax:", *str(error).splitlines(), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except Stopped as stop:
        print("nstjax:", stop, file=sys.stderr)
        return 128 + stop.signal
    except KeyboardInterrupt:
        print("nstjax: interrupted", file=sys.stderr)
        return 130
    return 0
