"""What a sweep's trials came to, each alone and pooled over their seeds."""

import collections
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

from nstjax.bench.standings import FINISHED, Result
from nstjax.bench.sweep.lanes import Kind
from nstjax.bench.sweep.outcomes import Outcome
from nstjax.bench.sweep.trials import Trial, name_of
from nstjax.errors import DivergenceError, NstjaxError
from nstjax.train.journal import read_metrics

_log = logging.getLogger(__name__)


def result_of(trial: Trial, kind: Kind, outcome: Outcome, folder: Path) -> Result:
    result = Result(trial.name, None, outcome.status, message=outcome.message)
    if outcome.status == FINISHED:
        try:
            result = kind.result(trial)
        except NstjaxError as error:
            _log.warning("%s cannot be scored: %s", trial.name, error)
            status = "diverged" if isinstance(error, DivergenceError) else "failed"
            result = Result(trial.name, None, status, message=str(error))
    curve = [(row["step"], row["loss"]) for row in read_metrics(folder / trial.name)]
    # A diverged trial's last loss could be taken for a good one.
    last = dict(zip(("step", "loss"), curve[-1], strict=True)) if curve and result.record else {}
    return dataclasses.replace(result, about=_settings(trial) | last, curve=curve)


def over_seeds(trials: Sequence[Trial], results: Sequence[Result]) -> list[Result]:
    """A result for each setting, or none if seeds do not vary. One bad seed leaves it unranked."""
    settings = collections.defaultdict(list)
    for trial, result in zip(trials, results, strict=True):
        others = {key: value for key, value in trial.varied.items() if key != "seed"}
        settings[name_of(others) if others else "all"].append((trial, result))
    if len(settings) == len(trials):
        return []
    return [_pooled(name, *zip(*members, strict=True)) for name, members in settings.items()]


def _pooled(name: str, trials: Sequence[Trial], results: Sequence[Result]) -> Result:
    about = {key: value for key, value in _settings(trials[0]).items() if key != "seed"}
    about["seeds"] = len(trials)
    if bad := [result for result in results if not result.record]:
        cause = f"{len(bad)} of its {len(results)} seeds did not finish"
        return Result(name, None, bad[0].status, about, cause)
    pictures = [
        picture.model_copy(update={"seed": trial.varied["seed"]})
        for trial, result in zip(trials, results, strict=True)
        for picture in (result.record.pictures if result.record else ())
    ]
    first = results[0].record
    assert first
    return Result(name, first.model_copy(update={"pictures": pictures, "totals": {}}), about=about)


def _settings(trial: Trial) -> dict[str, object]:
    return {
        key: " ".join(map(str, value)) if isinstance(value, list) else value
        for key, value in trial.varied.items()
    }
