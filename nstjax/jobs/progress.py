"""The progress bar, and Ctrl-C as a request to stop after the current steps."""

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from tqdm import tqdm

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def progress_bar(pictures: int, show: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes fractions of a picture. Nothing shows before its first call."""
    bar, lock = None, threading.Lock()

    def advance(fraction: float) -> None:
        nonlocal bar
        with lock:
            if bar is None:
                bar = tqdm(
                    total=pictures,
                    disable=not show,
                    smoothing=0,
                    miniters=0,
                    mininterval=0.2 if sys.stderr.isatty() else 10,
                    bar_format="{percentage:3.0f}%|{bar}| {remaining} left",
                    leave=False,
                )
            bar.update(min(fraction, pictures - bar.n))

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """The event is set by the first Ctrl-C. A second one interrupts as usual."""
    stop = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield stop
        return

    def request(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _log.info("Stopping with the best picture so far; Ctrl-C again discards it")

    signal.signal(signal.SIGINT, request)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
