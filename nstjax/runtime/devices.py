"""Finds devices, and spreads independent jobs over them."""

import contextlib
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import jax
import threadpoolctl

from nstjax.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_PER_DEVICE = 2


def simulate_cpu_devices(count: int | None) -> None:
    if count is not None and not 1 <= count <= 1024:
        raise InputError(f"--devices: should be from 1 to 1024, not {count}")
    if count is not None and count > 1:
        with contextlib.suppress(RuntimeError):  # Once started, JAX keeps the devices that it has.
            jax.config.update("jax_num_cpu_devices", count)


def find_devices(count: int | None) -> list[jax.Device]:
    """The first `count` local devices, simulated on a CPU; without a count, all of them."""
    simulate_cpu_devices(count)
    try:
        devices = jax.local_devices()
    except (RuntimeError, AssertionError) as error:  # The second, if it finds no GPU.
        asked = jax.config.values["jax_platforms"]
        reason = str(error).partition("\n")[0] or f"JAX_PLATFORMS asks for {asked}"
        raise InputError(f"no usable device: {reason}") from error
    if count is not None and count > len(devices):
        raise InputError(f"--devices: {count} asked for, but JAX has {describe(devices)}")
    return devices[:count]


def current_device() -> jax.Device:
    """Where this thread's new arrays go; the first, if they go to several."""
    return min(jax.device_put(0).devices(), key=lambda device: device.id)


def describe(devices: Sequence[jax.Device]) -> str:
    return f"{len(devices)} x {devices[0].device_kind}"


def single_threaded_lapack() -> threadpoolctl.threadpool_limits:
    """OpenBLAS's threads spin after each call, on the cores that XLA needs next."""
    import scipy.linalg  # noqa: F401  JAX calls SciPy's copy, which must be loaded to be found.

    return threadpoolctl.threadpool_limits(1, "blas")


def spread(
    work: Callable[[Job, contextlib.AbstractContextManager], Result],
    jobs: Sequence[Job],
    devices: Sequence[jax.Device],
) -> list[Result]:
    """Each device takes the next job when it has room, so jobs may differ in size.

    A device has two jobs at once. They take turns on it by the lock that `work` is given.
    """
    if len(jobs) == 1:
        return [work(jobs[0], contextlib.nullcontext())]
    free: queue.SimpleQueue[tuple[jax.Device, threading.Lock]] = queue.SimpleQueue()
    for place in [(device, threading.Lock()) for device in devices] * _JOBS_PER_DEVICE:
        free.put(place)
    precision = jax.default_matmul_precision.value  # Each thread has its own.

    def run(job: Job) -> Result:
        device, turn = free.get()
        try:
            with jax.default_device(device), jax.default_matmul_precision(precision):
                return work(job, turn)
        finally:
            free.put((device, turn))

    with ThreadPoolExecutor(free.qsize()) as pool:
        return list(pool.map(run, jobs))
