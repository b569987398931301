"""`nstjax sweep`: checks every trial, runs those that are left, and scores them all."""

import collections
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nstjax.bench import output as folders
from nstjax.bench.report import REPORT, write_report
from nstjax.bench.report.tables import write_table
from nstjax.bench.standings import FINISHED, rank
from nstjax.bench.sweep import launch, outcomes
from nstjax.bench.sweep.lanes import Kind, Share, kind_of, run_share
from nstjax.bench.sweep.results import over_seeds, result_of
from nstjax.bench.sweep.search import read_search
from nstjax.bench.sweep.trials import Trial, trials_of
from nstjax.errors import InputError, NstjaxError
from nstjax.methods import plugins
from nstjax.runtime import cache
from nstjax.runtime.devices import describe, find_devices, single_threaded_lapack
from nstjax.train.stopping import Signals

KIND = "sweep"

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
    search, folder = read_search(file), Path(output).absolute()
    trials = trials_of(search)
    folders.check_folder(folder, KIND)
    widest = max(trial.devices for trial in trials)
    found = find_devices(None if slurm else devices)
    if not slurm and widest > len(found):
        raise InputError(f"devices = {widest}: but the sweep has {len(found)}; see --devices")
    cache.keep_compiled_programs()
    kinds = {
        x: kind_of(own, folder) for x in (0, 1) if (own := [t for t in trials if t.trains == x])
    }
    asked = {trial.name: outcomes.digest(kinds[trial.trains].check(trial)) for trial in trials}
    per_task = search.slurm.pop("trials_per_task", None)
    executor = launch.slurm_executor(folder, search.slurm) if slurm else None

    def outcome_of(trial: Trial) -> outcomes.Outcome:
        outcome = outcomes.read_outcome(folder / trial.name, asked[trial.name])
        is_gone = outcome.status == FINISHED and not kinds[trial.trains].is_there(trial)
        return outcomes.Outcome() if is_gone else outcome

    groups = _by_program(trials)
    if dry_run:
        return [
            {
                "name": x.name,
                "status": outcome_of(x).status,
                "program": n,
                "command": x.command(folder),
            }
            for n, group in enumerate(groups, 1)
            for x in group
        ]
    with folders.claim(folder, KIND):
        groups = [
            left for group in groups if (left := [x for x in group if not outcome_of(x).is_final])
        ]
        if slurm:
            groups = _in_tasks(groups, per_task, search.slurm)
        shares = [
            Share(
                folder=folder,
                trials=group,
                asked=[asked[trial.name] for trial in group],
                plugins=plugins.added(),
                devices=devices,
                together=together or 1,
            )
            for group in groups
        ]
        for trial in (trial for group in groups for trial in group):
            outcomes.forget_outcome(folder / trial.name)
        where = "Slurm" if slurm else describe(found)
        _log.info("Running %d of %d trials on %s", sum(map(len, groups)), len(trials), where)
        with (signals := Signals()).listening():
            if shares and executor:
                launch.run_on_slurm(shares, executor, signals)
            elif shares and (used := launch.count_workers(workers, shares, found)) > 1:
                launch.run_in_processes(shares, used, found, signals)
            else:
                # One trial alone leaves a CPU idle while it is traced and saved.
                alone = len(found) == 1 and found[0].platform == "cpu"
                for share in shares:
                    share = share.model_copy(update={"together": together or 1 + alone})
                    run_share(share, signals, kinds[share.trials[0].trains])
        signals.check("finished trials are kept")
        return _report(folder, trials, kinds, [outcome_of(trial) for trial in trials])


def _by_program(trials: Sequence[Trial]) -> list[list[Trial]]:
    groups = collections.defaultdict(list)
    for trial in trials:
        groups[trial.program()].append(trial)
    return list(groups.values())


def _in_tasks(groups: list[list[Trial]], count: Any, slurm: Mapping[str, Any]) -> list[list[Trial]]:
    """By default, as many trials to a task as it has room for at once."""
    if count is not None and (type(count) is not int or count < 1):
        raise InputError(f"[slurm] trials_per_task: should be a whole number, not {count!r}")
    gpus = slurm.get("gpus_per_node") or slurm.get("gpus_per_task") or 1
    tasks = []
    for group in groups:
        size = count or max(gpus // group[0].devices if isinstance(gpus, int) else 1, 1)
        tasks += [group[start : start + size] for start in range(0, len(group), size)]
    return tasks


def _report(
    folder: Path,
    trials: Sequence[Trial],
    kinds: Mapping[int, Kind],
    endings: Sequence[outcomes.Outcome],
) -> list[dict[str, Any]]:
    with single_threaded_lapack():
        results = [
            result_of(trial, kinds[trial.trains], outcome, folder)
            for trial, outcome in zip(trials, endings, strict=True)
        ]
    by = trials[0].compare.get("rank_by")
    standings, pooled = rank(results, by), over_seeds(trials, results)
    if settings := rank(pooled, by) if pooled else None:
        write_table(folder / "settings.csv", settings.rows())
    pairs = [pair for trial in trials for pair in kinds[trial.trains].pairs(trial)]
    seen = any(not isinstance(pair.photo.source, str | Path) for pair in pairs)
    write_report(folder, "Sweep", standings, pairs, settings, _SEEN_IN_TRAINING * seen)
    _log.info("Saved %s", folder / REPORT)
    statuses = collections.Counter(result.status for result in results)
    if statuses["failed"] or not statuses[FINISHED]:
        counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
        raise NstjaxError(f"of {len(trials)} trials, {counts}; {folder / REPORT} has the causes")
    return standings.rows()
