"""Finds devices, and spreads independent jobs over them."""

import contextlib
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import jax
import threadpoolctl

from nstjax.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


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
    except RuntimeError as error:
        raise InputError(f"no usable device: {str(error).splitlines()[0]}") from error
    if count is not None and count > len(devices):
        raise InputError(f"--devices: {count} asked for, but JAX has {describe(devices)}")
    return devices[:count]


def current_device() -> jax.Device:
    """Where this thread's new arrays go."""
    (device,) = jax.device_put(0).devices()
    return device


def describe(devices: Sequence[jax.Device]) -> str:
    return f"{len(devices)} x {devices[0].device_kind}"


def single_threaded_lapack() -> threadpoolctl.threadpool_limits:
    """OpenBLAS's threads spin after each call, on the cores that XLA needs next."""
    import scipy.linalg  # noqa: F401  JAX calls SciPy's copy, which must be loaded to be found.

    return threadpoolctl.threadpool_limits(1, "blas")


def spread(
    work: Callable[[Job], Result], jobs: Sequence[Job], devices: Sequence[jax.Device]
) -> list[Result]:
    """Each device takes the next job when it is free, so jobs may differ in size."""
    if len(jobs) == 1 or len(devices) == 1:
        return [work(job) for job in jobs]
    free: queue.SimpleQueue[jax.Device] = queue.SimpleQueue()
    for device in devices:
        free.put(device)
    precision = jax.default_matmul_precision.value  # Each thread has its own.

    def run(job: Job) -> Result:
        device = free.get()
        try:
            with jax.default_device(device), jax.default_matmul_precision(precision):
                return work(job)
        finally:
            free.put(device)

    with ThreadPoolExecutor(len(devices)) as pool:
        return list(pool.map(run, jobs))
