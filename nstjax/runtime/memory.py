"""How much memory there is, and giving back what is no longer used."""

import ctypes
import platform

import psutil

from nstjax.runtime.devices import current_device

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def memory_bytes(on_host: bool = False) -> int:
    """How much one job may use."""
    statistics = {} if on_host else current_device().memory_stats() or {}
    return statistics.get("bytes_limit") or psutil.virtual_memory().available


def reuse_freed_memory() -> None:
    """Stop glibc from mapping each large buffer anew: on a CPU, a third of a step is page faults.

    It holds for the whole process, and only for threads that start later.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(parameter, value)


def release_freed_memory() -> None:
    """glibc keeps what the compiler's threads have freed, about 300 MB, unless asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
