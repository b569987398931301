"""Runs a sweep's shares here: in this process, or each in a worker of its own."""

import contextlib
import os
import queue
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from nstjax.bench.sweep.lanes import SHARE, Kind, Share, run_share
from nstjax.bench.sweep.trials import Trial
from nstjax.errors import InputError
from nstjax.runtime.devices import describe, find_devices
from nstjax.train.stopping import Signals

_MOST_CPU_WORKERS = 4  # Each uses every core, and holds its own memory.
_TOGETHER_ON_A_CPU = 2  # One trial alone leaves it idle while it is traced and saved.
_SECONDS_BETWEEN_LOOKS = 0.1


class Machine:
    def __init__(self, devices: int | None, workers: int | None, trials: Sequence[Trial]) -> None:
        self._devices, self._wanted = find_devices(devices), workers
        self._platform, self._widest = self._devices[0].platform, max(x.devices for x in trials)
        if self._widest > len(self._devices):
            raise InputError(f"devices = {self._widest}: but the sweep has {self}; see --devices")

    def __str__(self) -> str:
        return describe(self._devices)

    def run(
        self, shares: Sequence[Share], signals: Signals, kind_of: Callable[[Trial], Kind]
    ) -> None:
        if (workers := min(self._most_workers(shares), len(shares))) > 1:
            self._in_workers(shares, workers, signals)
            return
        one_cpu = self._platform == "cpu" and len(self._devices) == 1
        for share in shares:
            together = share.together or (_TOGETHER_ON_A_CPU if one_cpu else 1)
            run_share(share._replace(together=together), signals, kind_of(share.trials[0]))

    def _most_workers(self, shares: Sequence[Share]) -> int:
        """A TPU belongs to one process, and here so does each GPU."""
        if self._platform == "cpu":
            timed = not all(share.trials[0].trains for share in shares)
            return self._wanted or (1 if timed else min(os.cpu_count() or 1, _MOST_CPU_WORKERS))
        room = len(self._devices) // self._widest
        return 1 if self._platform == "tpu" else min(self._wanted or room, room)

    def _in_workers(self, shares: Sequence[Share], workers: int, signals: Signals) -> None:
        free: queue.SimpleQueue[str] = queue.SimpleQueue()
        for own in np.array_split([str(x.local_hardware_id) for x in self._devices], workers):
            free.put(",".join(own))

        def run(share: Share) -> None:
            own, environment = free.get(), {"PYTHONPATH": os.pathsep.join(sys.path)}
            if self._platform != "cpu":
                environment |= {f"JAX_{kind}_VISIBLE_DEVICES": own for kind in ("CUDA", "ROCM")}
                share = share._replace(devices=None)
            try:
                status = not signals.received and _work(share, environment, signals)
            finally:
                free.put(own)
            if not signals.received:
                share.give_up(f"its worker ended early, with status {status}")

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(run, shares))


def _work(share: Share, environment: dict[str, str], signals: Signals) -> int:
    command = [sys.executable, "-P", "-m", "nstjax.bench.sweep.worker"]
    # In a session of its own, it hears of Ctrl-C only by the closing of its input.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=os.environ | environment, start_new_session=True
    ) as process:
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(SHARE.dump_json(share) + b"\n")
            process.stdin.flush()
        while process.poll() is None and not signals.received:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    return process.returncode
