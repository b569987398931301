"""Runs the trials of one process side by side, each on devices of its own."""

import logging
import queue
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import pydantic

from nstjax.bench.sweep.outcomes import Outcome, write_outcome
from nstjax.bench.sweep.painting import Painting
from nstjax.bench.sweep.training import Training
from nstjax.bench.sweep.trials import Trial
from nstjax.errors import DivergenceError, InputError, NstjaxError, Stopped
from nstjax.runtime import cache, devices
from nstjax.train.stopping import Signals

_log = logging.getLogger(__name__)

Kind = Training | Painting


class Share(pydantic.BaseModel, frozen=True):
    """Trials that differ only in numbers, and for each the digest of what is asked of it."""

    folder: Path
    trials: list[Trial]
    asked: list[str]
    plugins: list[Path]
    devices: int | None = None
    together: int = 1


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
    lanes *= share.together if share.trials[0].trains else 1
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for item in (*zip(share.trials, share.asked, strict=True), *[None] * len(lanes)):
        waiting.put(item)

    def follow(lane: Sequence[jax.Device]) -> None:
        with jax.default_device(lane[0]):
            for trial, asked in iter(waiting.get, None):
                if not signals.received and (ending := _attempt(kind, trial, lane, signals)):
                    write_outcome(share.folder / trial.name, Outcome(asked=asked, **ending))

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
        return {
            "status": status,
            "message": cause.encode(errors="replace")[:500].decode(errors="ignore"),
        }
    return {"status": "finished"}
