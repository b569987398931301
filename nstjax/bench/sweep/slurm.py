"""Runs a sweep's shares as a Slurm array, through submitit."""

import logging
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nstjax.bench.sweep.lanes import SHARE, Share
from nstjax.bench.sweep.worker import work
from nstjax.errors import InputError
from nstjax.train.stopping import Signals

_log = logging.getLogger(__name__)

_LOGS = "slurm"
_DEFAULTS = {"job_name": "nstjax", "time": 24 * 60}
_SECONDS_BETWEEN_LOOKS = 1


class Slurm:
    """Making one refuses what would fail at submission, and writes nothing."""

    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        try:
            import submitit
        except ImportError as error:
            raise InputError("--slurm: install nstjax with its extra 'slurm'") from error
        if not shutil.which("srun"):
            raise InputError("--slurm: this machine has no srun")
        settings = _DEFAULTS | dict(settings)
        count: Any = settings.pop("trials_per_task", None)
        if count is not None and (type(count) is not int or count < 1):
            raise InputError(f"[slurm] trials_per_task: should be a whole number, not {count!r}")
        if settings.get("nodes", 1) != 1 or settings.get("ntasks_per_node", 1) != 1:
            raise InputError("[slurm]: a task of the array is one process on one node")
        self._per_task: int | None = count
        gpus = settings.get("gpus_per_node") or settings.get("gpus_per_task")
        self._gpus = gpus if isinstance(gpus, int) else 1
        self._executor = submitit.SlurmExecutor(folder / _LOGS)
        try:
            self._executor.update_parameters(**settings)
        except ValueError as error:
            raise InputError(f"[slurm]: {error}") from error

    def __str__(self) -> str:
        return "Slurm"

    def run(self, shares: Sequence[Share], signals: Signals, *_: object) -> None:
        from submitit.core.utils import FailedJobError

        tasks = [task for share in shares for task in self._tasks(share)]
        try:
            jobs = self._executor.map_array(work, [SHARE.dump_json(task) for task in tasks])
        except FailedJobError as error:
            raise InputError(f"--slurm: {error}") from error
        _log.info("Submitted job %s; see %s", jobs[0].job_id.split("_")[0], self._executor.folder)
        while not (signals.received or all(job.done() for job in jobs)):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        for job, task in zip(jobs, tasks, strict=True):
            if job.done():
                task.give_up(f"its task ended early; see {_LOGS}/{job.paths.stderr.name}")
            else:
                job.cancel(check=False)

    def _tasks(self, share: Share) -> list[Share]:
        """By default, each has as many trials as its GPUs run at once."""
        size = self._per_task or max(self._gpus // share.trials[0].devices, 1)
        starts = range(0, len(share.trials), size)
        return [share._replace(trials=share.trials[start : start + size]) for start in starts]
