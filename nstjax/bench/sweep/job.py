"""`nstjax sweep`: checks every trial, runs those that are left, and scores them all."""

import collections
import contextlib
import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nstjax.bench import output as folders
from nstjax.bench.report import REPORT, write_report
from nstjax.bench.report.tables import write_table
from nstjax.bench.standings import FINISHED, rank
from nstjax.bench.sweep import outcomes
from nstjax.bench.sweep.lanes import Kind, Share, kind_of
from nstjax.bench.sweep.machine import Machine
from nstjax.bench.sweep.results import over_seeds, result_of
from nstjax.bench.sweep.search import read_search
from nstjax.bench.sweep.slurm import Slurm
from nstjax.bench.sweep.trials import Trial, trials_of
from nstjax.errors import InputError, NstjaxError
from nstjax.files.reading import is_path
from nstjax.jobs.progress import progress_bar
from nstjax.methods import plugins
from nstjax.runtime import cache
from nstjax.runtime.devices import single_threaded_lapack
from nstjax.train.stopping import Signals

KIND = "sweep"
_SETTINGS = "settings.csv"
_SECONDS_BETWEEN_COUNTS = 2

_log = logging.getLogger(__name__)
_SEEN_IN_TRAINING = "The photos are from the training set; held_out names others."


def sweep(
    file: str | Path | Mapping[str, Any],
    *,
    output: str | Path,
    dry_run: bool = False,
    devices: int | None = None,
    workers: int | None = None,
    together: int | None = None,
    slurm: bool = False,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """The rows of results.csv, best first. A mapping may take the file's place.

    A dry run gives each trial's name, status, program and command instead.
    """
    for name, count in (("workers", workers), ("together", together)):
        if count is not None and not 1 <= count <= 1024:
            raise InputError(f"--{name}: should be from 1 to 1024, not {count}")
    search = read_search(file)
    trials, folder = trials_of(search), Path(output).absolute()
    folders.check_folder(folder, KIND)
    place = Slurm(folder, search.slurm) if slurm else Machine(devices, workers, trials)
    cache.keep_compiled_programs()
    work = _Sweep(trials, folder)
    if dry_run:
        return work.listing()
    with folders.claim(folder, KIND):
        shares = work.shares(devices, together)
        left = sum(len(share.trials) for share in shares)
        _log.info("Running %d of %d trials on %s", left, len(trials), place)
        with (signals := Signals()).listening(), _progress_of(shares, progress):
            if shares:
                place.run(shares, signals, work.kind_of)
        signals.check("finished trials are kept")
        return work.report()


@contextlib.contextmanager
def _progress_of(shares: Sequence[Share], show: bool) -> Iterator[None]:
    """Counts outcomes on the disk, as trials may run in other processes and on other hosts."""
    left, done = {x.folder / trial.name for x in shares for trial in x.trials}, threading.Event()

    def follow() -> None:
        with progress_bar(len(left), show) as advance:
            while show and not done.wait(_SECONDS_BETWEEN_COUNTS):
                ended = set(filter(outcomes.has_outcome, left))
                left.difference_update(ended)
                advance(len(ended))

    (thread := threading.Thread(target=follow)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class _Sweep:
    """Making one checks every trial, its inputs and its folder."""

    def __init__(self, trials: Sequence[Trial], folder: Path) -> None:
        self._trials, self._folder = trials, folder
        self._kinds = {
            trains: kind_of([trial for trial in trials if trial.trains == trains], folder)
            for trains in {trial.trains for trial in trials}
        }
        self._asked = {x.name: outcomes.digest(self.kind_of(x).check(x)) for x in trials}
        self._by_program = collections.defaultdict(list)
        for trial in trials:
            self._by_program[trial.program()].append(trial)

    def kind_of(self, trial: Trial) -> Kind:
        return self._kinds[trial.trains]

    def listing(self) -> list[dict[str, Any]]:
        return [
            {"name": trial.name, "status": self._outcome(trial).status, "program": number}
            | {"command": trial.command(self._folder)}
            for number, group in enumerate(self._by_program.values(), 1)
            for trial in group
        ]

    def shares(self, devices: int | None, together: int | None) -> list[Share]:
        """Of the trials that are left. Their earlier failures are forgotten."""
        shares = []
        for group in self._by_program.values():
            if left := [trial for trial in group if not self._outcome(trial).is_final]:
                asked = {trial.name: self._asked[trial.name] for trial in left}
                shares.append(Share(self._folder, left, asked, plugins.added(), devices, together))
            for trial in left:
                outcomes.forget_outcome(self._folder / trial.name)
        return shares

    def report(self) -> list[dict[str, Any]]:
        trials, folder = self._trials, self._folder
        with single_threaded_lapack():
            results = [result_of(x, self.kind_of(x), self._outcome(x), folder) for x in trials]
        by = trials[0].compare.get("rank_by")
        standings, pooled = rank(results, by), over_seeds(trials, results)
        (folder / _SETTINGS).unlink(missing_ok=True)
        if settings := rank(pooled, by) if pooled else None:
            write_table(folder / _SETTINGS, settings.rows())
        pairs = [pair for trial in trials for pair in self.kind_of(trial).pairs(trial)]
        seen = any(not is_path(pair.photo.source) for pair in pairs)
        write_report(folder, "Sweep", standings, pairs, settings, _SEEN_IN_TRAINING * seen)
        _log.info("Saved %s", folder / REPORT)
        statuses = collections.Counter(result.status for result in results)
        if statuses["failed"] or not statuses[FINISHED]:
            counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
            raise NstjaxError(f"of {len(trials)} trials, {counts}; see {folder / REPORT}")
        return standings.rows()

    def _outcome(self, trial: Trial) -> outcomes.Outcome:
        outcome = outcomes.read_outcome(self._folder / trial.name, self._asked[trial.name])
        is_gone = outcome.status == FINISHED and not self.kind_of(trial).is_there(trial)
        return outcomes.Outcome() if is_gone else outcome
