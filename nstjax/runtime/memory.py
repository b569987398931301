"""How much memory there is, and giving back what is no longer used."""

import ctypes
import platform

import psutil

from nstjax.runtime.devices import current_device


def memory_bytes() -> int:
    """How much one job may use."""
    statistics = current_device().memory_stats() or {}
    return statistics.get("bytes_limit") or psutil.virtual_memory().available


def release_freed_memory() -> None:
    """glibc keeps what the compiler's threads have freed, about 300 MB, unless asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
