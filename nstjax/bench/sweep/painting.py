"""A trial of a method with no network to train, such as Gatys's: it paints the pairs."""

import collections
import functools
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from nstjax.bench import gallery
from nstjax.bench.entries import MethodEntry
from nstjax.bench.options import CompareOptions
from nstjax.bench.pairs import Pair, read_pairs
from nstjax.bench.records import RECORD, read_record
from nstjax.bench.standings import Result
from nstjax.bench.sweep.trials import Trial
from nstjax.bench.yardstick import Painted, Yardstick
from nstjax.errors import InputError
from nstjax.files.atomic import write_atomically
from nstjax.methods import find_method
from nstjax.train.run_folder import CONFIG, METRICS
from nstjax.train.stopping import Signals


class Painting:
    def __init__(self, trials: Sequence[Trial], folder: Path) -> None:
        self._folder, self._read_pairs = folder, functools.cache(read_pairs)
        self._ruler = functools.lru_cache(64)(lambda options, device: Yardstick(options))

    def check(self, trial: Trial) -> Any:
        """Gives all that decides its result."""
        if trial.devices != 1:
            raise InputError(f"devices: a trial of {trial.method} uses one")
        config, path = self._config(trial), self._folder / trial.name / CONFIG
        if self.is_there(trial) and path.exists() and path.read_text() != _as_text(config):
            raise InputError(
                f"{path.parent}: was painted with other options or pictures; choose another --out"
            )
        return config

    def is_there(self, trial: Trial) -> bool:
        return (self._folder / trial.name / RECORD).exists()

    def run(self, trial: Trial, devices: Sequence[jax.Device], signals: Signals) -> None:
        folder, options = self._folder / trial.name, _scoring(trial)
        folder.mkdir(exist_ok=True)
        write_atomically(folder / CONFIG, _as_text(self._config(trial)).encode())
        seen: list[Painted] = []

        def note(painted: Painted) -> None:
            signals.check()
            seen.append(painted._replace(rgb=painted.rgb[:0].copy()))
            write_atomically(folder / METRICS, _metrics(seen))

        ruler = self._ruler(options.changed({"seeds": 0}), devices[0])
        gallery.judged(folder, _entry(trial), self.pairs(trial), options.seed_list, ruler, note)

    def pairs(self, trial: Trial) -> list[Pair]:
        options = _scoring(trial).changed({"seeds": 0})
        return self._read_pairs(trial.content, tuple(trial.style), options)

    def result(self, trial: Trial) -> Result:
        folder = self._folder / trial.name
        return Result(trial.name, read_record(folder), folder=folder)

    def _config(self, trial: Trial) -> dict[str, Any]:
        scoring = _scoring(trial).model_dump(mode="json", include={"size", "square", "metrics"})
        pairs = {pair.name: pair.key for pair in self.pairs(trial)}
        return _entry(trial).identity | {"seed": trial.options().seed, **scoring, "pairs": pairs}


def _scoring(trial: Trial) -> CompareOptions:
    return CompareOptions().changed(trial.compare)


def _entry(trial: Trial) -> MethodEntry:
    options = {key: x for key, x in trial.changes.items() if key not in ("size", "seed")}
    return MethodEntry(trial.name, find_method(trial.method), options | {"preset": trial.preset})


def _as_text(config: dict[str, Any]) -> str:
    return json.dumps(config, indent=2) + "\n"


def _metrics(pictures: Sequence[Painted]) -> bytes:
    """The mean loss at each step that every picture reported."""
    losses = collections.defaultdict(list)
    for painted in pictures:
        for step, loss in painted.losses.items():
            losses[step].append(loss)
    rows = (
        json.dumps({"step": step, "loss": statistics.fmean(values)}) + "\n"
        for step, values in losses.items()
        if len(values) == len(pictures)
    )
    return "".join(rows).encode()
