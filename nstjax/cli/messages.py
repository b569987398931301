"""Shows the library's log and warnings as plain lines, above any progress bar."""

import contextlib
import logging
import sys
import warnings
from collections.abc import Iterator


class _AboveProgressBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "nstjax: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


@contextlib.contextmanager
def messages_on_stderr(quiet: bool) -> Iterator[None]:
    log, handler = logging.getLogger("nstjax"), _AboveProgressBar()
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    logging.getLogger("imagecodecs").setLevel(logging.ERROR)
    log.addHandler(handler)
    log.propagate = False  # Orbax and Grain give the root logger a handler of its own.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: log.warning("warning: %s", message)
            yield
    finally:
        log.removeHandler(handler)
        log.propagate = True
