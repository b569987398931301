"""A worker process. It reads its share from standard input, and stops when that closes."""

import gc
import logging
import os
import sys
import threading

from nstjax.bench.sweep.lanes import SHARE, run_share
from nstjax.methods.plugins import add_method
from nstjax.runtime.memory import reuse_freed_memory
from nstjax.train.stopping import Signals


def work(text: bytes, signals: Signals | None = None) -> None:
    gc.set_threshold(200_000)
    reuse_freed_memory()
    log = logging.getLogger("nstjax")
    log.addHandler(handler := logging.StreamHandler())
    log.propagate = False
    log.setLevel(logging.WARNING)
    handler.setFormatter(logging.Formatter("nstjax: %(message)s"))
    share, signals = SHARE.validate_json(text), signals or Signals()
    for path in share.plugins:
        add_method(path)
    with signals.listening():
        run_share(share, signals)


def _serve() -> None:
    text, signals = sys.stdin.buffer.readline(), Signals()

    def follow_the_sweep() -> None:
        os.read(sys.stdin.fileno(), 1)  # Returns when the sweep ends, even by a kill.
        signals.stop()

    threading.Thread(target=follow_the_sweep, daemon=True).start()
    work(text, signals)
    gc.freeze()


if __name__ == "__main__":
    _serve()
