"""Runs a command, and turns errors into one line and an exit status."""

import contextlib
import gc
import sys
from collections.abc import Iterator, Sequence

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
        with _naming_a_missing_device():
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


@contextlib.contextmanager
def _naming_a_missing_device() -> Iterator[None]:
    """JAX starts at its first use, which may be anywhere in a command."""
    try:
        yield
    except (RuntimeError, AssertionError) as error:
        if not isinstance(error, NstjaxError) and "jax" in sys.modules:
            from nstjax.runtime.devices import find_devices

            find_devices(None)
        raise
