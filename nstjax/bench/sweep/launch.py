"""Gives each share of a sweep a worker: a process of this machine, or a task of a Slurm array."""

import contextlib
import logging
import os
import queue
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np

from nstjax.bench.sweep.lanes import Share
from nstjax.bench.sweep.outcomes import Outcome, read_outcome, write_outcome
from nstjax.errors import InputError
from nstjax.train.stopping import Signals

_log = logging.getLogger(__name__)

_MOST_CPU_WORKERS = 4  # Each uses every core, and holds its own memory.
_SECONDS_BETWEEN_LOOKS = 0.1, 2.0
_SLURM_LOGS = "slurm"
_SLURM_DEFAULTS = {"job_name": "nstjax", "time": 24 * 60, "cpus_per_task": 1}


def count_workers(wanted: int | None, shares: Sequence[Share], found: Sequence[jax.Device]) -> int:
    """A TPU belongs to one process, and so does each GPU here."""
    platform, width = found[0].platform, max(share.trials[0].devices for share in shares)
    if platform == "cpu":
        timed = not all(share.trials[0].trains for share in shares)
        most = wanted or (1 if timed else min(os.cpu_count() or 1, _MOST_CPU_WORKERS))
    else:
        most = 1 if platform == "tpu" else min(wanted or len(found), len(found) // width)
    return max(min(most, len(shares)), 1)


def run_in_processes(
    shares: Sequence[Share], workers: int, found: Sequence[jax.Device], signals: Signals
) -> None:
    """A process for each share, so many at a time."""
    free: queue.SimpleQueue[list[str]] = queue.SimpleQueue()
    for own in np.array_split([str(device.local_hardware_id) for device in found], workers):
        free.put(own.tolist())

    def run(share: Share) -> None:
        own, environment = free.get(), dict(os.environ)
        if found[0].platform != "cpu":
            environment |= {f"JAX_{x}_VISIBLE_DEVICES": ",".join(own) for x in ("CUDA", "ROCM")}
            share = share.model_copy(update={"devices": None})
        try:
            if not signals.received and (status := _process(share, environment, signals)):
                _fail(share, f"its worker ended with status {status}", signals)
        finally:
            free.put(own)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(run, shares))


def slurm_executor(folder: Path, settings: dict[str, Any]) -> Any:
    """Refuses what would fail at submission. Nothing is written yet."""
    try:
        import submitit
    except ImportError as error:
        raise InputError("--slurm: install nstjax with its extra 'slurm'") from error
    if not shutil.which("sbatch"):
        raise InputError("--slurm: this machine has no sbatch")
    executor = submitit.SlurmExecutor(folder / _SLURM_LOGS)
    try:
        executor.update_parameters(**_SLURM_DEFAULTS | settings)
    except ValueError as error:
        raise InputError(f"[slurm]: {error}") from error
    return executor


def run_on_slurm(shares: Sequence[Share], executor: Any, signals: Signals) -> None:
    from submitit.core.utils import FailedJobError

    from nstjax.bench.sweep.worker import work

    try:
        jobs = executor.map_array(work, [share.model_dump_json() for share in shares])
    except FailedJobError as error:
        raise InputError(f"--slurm: {error}") from error
    _log.info(
        "Submitted %s, with its logs in %s", jobs[0].job_id.partition("_")[0], executor.folder
    )
    while not (signals.received or all(job.done() for job in jobs)):
        time.sleep(_SECONDS_BETWEEN_LOOKS[1])
    for job, share in zip(jobs, shares, strict=True):
        if job.done():
            _fail(share, f"its task ended early; see {job.paths.stderr.name}", signals)
        else:
            job.cancel(check=False)


def _process(share: Share, environment: dict[str, str], signals: Signals) -> int:
    command = [sys.executable, "-P", "-m", "nstjax.bench.sweep.worker"]
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    # In a session of its own, it hears of Ctrl-C only from here, and so only once.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, start_new_session=True
    ) as process:
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(share.model_dump_json().encode() + b"\n")
            process.stdin.flush()
        while process.poll() is None and not signals.received:
            time.sleep(_SECONDS_BETWEEN_LOOKS[0])
    return process.returncode


def _fail(share: Share, cause: str, signals: Signals) -> None:
    """Those of its trials that have no outcome."""
    for trial, asked in zip(share.trials, share.asked, strict=True):
        folder = share.folder / trial.name
        if not (signals.received or read_outcome(folder, asked).asked):
            write_outcome(folder, Outcome(asked=asked, status="failed", message=cause))
