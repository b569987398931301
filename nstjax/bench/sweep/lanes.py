"""Runs the trials of one process side by side, each on devices of its own."""

import logging
import queue
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import jax
import pydantic

from nstjax.bench.pairs import readable
from nstjax.bench.sweep.outcomes import Outcome, read_outcome, write_outcome
from nstjax.bench.sweep.painting import Painting
from nstjax.bench.sweep.training import Training
from nstjax.bench.sweep.trials import Trial
from nstjax.errors import DivergenceError, InputError, NstjaxError, Stopped
from nstjax.runtime import cache, devices
from nstjax.train.stopping import Signals

_log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 500

Kind = Training | Painting


class Share(NamedTuple):
    """Trials that differ only in numbers, and by their names the digests of what is asked."""

    folder: Path
    trials: list[Trial]
    asked: dict[str, str]
    plugins: list[Path]
    devices: int | None
    together: int | None

    def give_up(self, cause: str) -> None:
        """Those that have no outcome have failed."""
        for trial in self.trials:
            folder, asked = self.folder / trial.name, self.asked[trial.name]
            if not read_outcome(folder, asked).asked:
                write_outcome(folder, Outcome(asked=asked, status="failed", message=cause))


SHARE = pydantic.TypeAdapter(Share)


def kind_of(trials: Sequence[Trial], folder: Path) -> Kind:
    return (Training if trials[0].trains else Painting)(trials, folder)


def run_share(share: Share, signals: Signals, kind: Kind | None = None) -> None:
    """Every trial gets an outcome, unless a signal stops it first."""
    kind = kind or kind_of(share.trials, share.folder)
    found, width = devices.find_devices(share.devices), share.trials[0].devices
    if width > len(found):
        raise InputError(f"devices = {width}: but there are {len(found)}; see --devices")
    lanes = [found[start : start + width] for start in range(0, len(found) - width + 1, width)]
    # A painting's time is one of its scores, so it has its device to itself.
    lanes *= (share.together or 1) if share.trials[0].trains else 1
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for item in (*share.trials, *[None] * len(lanes)):
        waiting.put(item)

    def follow(lane: Sequence[jax.Device]) -> None:
        with jax.default_device(lane[0]):
            for trial in iter(waiting.get, None):
                if not signals.received and (ending := _attempt(kind, trial, lane, signals)):
                    outcome = Outcome(asked=share.asked[trial.name], **ending)
                    write_outcome(share.folder / trial.name, outcome)

    cache.keep_compiled_programs()
    with devices.single_threaded_lapack(), ThreadPoolExecutor(len(lanes)) as pool:
        try:
            list(pool.map(follow, lanes))
        except BaseException:
            signals.stop()
            raise


def _attempt(kind: Kind, trial: Trial, lane: Sequence[jax.Device], signals: Signals) -> Any:
    try:
        kind.run(trial, lane, signals)
    except Stopped:
        return None
    except Exception as error:  # Whatever it is, it must not end the other trials.
        status = "diverged" if isinstance(error, DivergenceError) else "failed"
        known = isinstance(error, NstjaxError)
        _log.warning("%s %s: %s", trial.name, status, error if known else traceback.format_exc())
        cause = str(error) if known else f"{type(error).__name__}: {error}"
        return {"status": status, "message": readable(cause[:_LONGEST_MESSAGE])}
    return {"status": "finished"}
