"""How much memory there is, how much a call takes, and giving back what is no longer used."""

import ctypes
import functools
import platform
import threading
import time
from collections.abc import Callable
from typing import Any

import psutil

from nstjax.runtime.devices import current_device

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_SECONDS_BETWEEN_TRIMS = 15
_SECONDS_BETWEEN_LOOKS = 0.001
_SECONDS_TO_SETTLE = 0.1  # XLA frees an earlier call's buffers only after its result is ready.


def memory_bytes(on_host: bool = False) -> int:
    """How much one job may use."""
    statistics = {} if on_host else current_device().memory_stats() or {}
    return statistics.get("bytes_limit") or psutil.virtual_memory().available


def peak_bytes(function: Callable[..., object], *arguments: Any) -> int:
    """The most that a call adds: to an accelerator's memory in use, or else to the process's."""
    device, process, done = current_device(), psutil.Process(), threading.Event()

    def used(name: str = "bytes_in_use") -> int:
        return (device.memory_stats() or {}).get(name) or process.memory_info().rss

    def watch() -> None:
        while not done.wait(_SECONDS_BETWEEN_LOOKS):
            seen.append(used())

    time.sleep(_SECONDS_TO_SETTLE)
    release_freed_memory()
    seen, record = [used()], used("peak_bytes_in_use")
    (watcher := threading.Thread(target=watch)).start()
    try:
        function(*arguments)
    finally:
        done.set()
        watcher.join()
    # An accelerator's own record misses no moment, but cannot be reset.
    seen += [peak] if (peak := used("peak_bytes_in_use")) > record else []
    return max(seen) - seen[0]


@functools.cache
def reuse_freed_memory() -> None:
    """Stop glibc from mapping each large buffer anew: on a CPU, a third of a step is page faults.

    It holds for the whole process, and only for threads that start later.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(parameter, value)
        threading.Thread(target=_trim_for_ever, daemon=True).start()


def _trim_for_ever() -> None:
    """A heap that keeps freed memory fragments, and strands whole calls' scratch buffers."""
    while True:
        time.sleep(_SECONDS_BETWEEN_TRIMS)
        release_freed_memory()


def release_freed_memory() -> None:
    """glibc keeps what the compiler's threads have freed, about 300 MB, unless asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
