"""Ends a run between two steps, on every process at once."""

import contextlib
import enum
import signal
import threading
import time
from collections.abc import Iterator

import jax
import numpy as np
from jax.experimental import multihost_utils

from nstjax.errors import Stopped

_STEPS_BETWEEN_VOTES = 10


class Stop(enum.IntEnum):
    NO = 0
    TIME = 1
    SIGINT = signal.SIGINT
    SIGTERM = signal.SIGTERM


class Signals:
    """A request to stop, for any number of runs in any threads."""

    def __init__(self) -> None:
        self.received = Stop.NO

    def stop(self) -> None:
        self.received = self.received or Stop.SIGTERM

    def check(self, kept: str = "") -> None:
        if stop := self.received:
            raise Stopped(f"{stop.name}: {kept}; the same command continues", stop)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """SIGTERM and the first Ctrl-C ask for a stop. A second Ctrl-C interrupts as usual."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def request(number: int, _: object) -> None:
            if number == self.received == Stop.SIGINT:
                raise KeyboardInterrupt
            self.received = Stop(number)

        before = {n: signal.signal(n, request) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)


class Stopper:
    def __init__(self, minutes: float | None, signals: Signals | None = None) -> None:
        self._deadline = time.monotonic() + 60 * (minutes or np.inf)
        self.signals = signals or Signals()

    def after(self, step: int) -> Stop:
        """Processes must agree, which waits for the devices: so they vote only now and then."""
        wish = self.signals.received or Stop(time.monotonic() > self._deadline)
        if jax.process_count() == 1:
            return wish
        if step % _STEPS_BETWEEN_VOTES:
            return Stop.NO
        return Stop(int(multihost_utils.process_allgather(np.int32(wish)).max()))
