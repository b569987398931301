"""A trial that trains: its checks, its run, and its scores."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from nstjax.bench import gallery
from nstjax.bench.entries import read_entry, trained_name
from nstjax.bench.options import CompareOptions
from nstjax.bench.pairs import Pair, read_pairs
from nstjax.bench.records import Record, Scored
from nstjax.bench.standings import Result
from nstjax.bench.sweep.trials import Trial
from nstjax.bench.yardstick import Yardstick
from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL, read_header
from nstjax.files.vgg import load_vgg
from nstjax.jobs.train import checked_sampler, run_request
from nstjax.jobs.train_request import Request, read_request, review_side
from nstjax.methods.feedforward.options import Design
from nstjax.train import run_folder
from nstjax.train.data import Sampler
from nstjax.train.journal import read_metrics
from nstjax.train.layout import Layout
from nstjax.train.options import TrainOptions
from nstjax.train.programs import Programs
from nstjax.train.stopping import Signals

_SCORED = "scored"
_SMALLEST_SIDE = 32
_READ_WITH = (
    *("weights", "encoder", "extractor", "exclude", "held_out"),
    *("style_size", "style_trim", "upscale", "texture"),
)


class Training:
    """Serves all of a sweep's trials that train. What they have in common is read only once."""

    def __init__(self, trials: Sequence[Trial], folder: Path) -> None:
        self._folder, self._first = folder, trials[0]
        self._side = max(_SMALLEST_SIDE, *(review_side(x.options().size) for x in trials))
        self._requests: dict[str, Request] = {}
        self._pairs: dict[str, list[Pair]] = {}
        self._ruler, self._programs = functools.lru_cache(2)(Yardstick), Programs()
        self._load_vgg = functools.lru_cache(2)(load_vgg)

    def check(self, trial: Trial) -> Any:
        """Gives all that decides its result."""
        request, run = self._request(trial), self._folder / trial.name
        if request.options.batch % (trial.devices * request.options.accumulate):
            raise InputError(
                f"--batch {request.options.batch} must divide by the {trial.devices} devices"
            )
        weights = request.options.weights
        if weights and self._folder.resolve() in weights.resolve().parents:
            raise InputError(f"--weights {weights}: lies in the sweep's folder; copy it elsewhere")
        run_folder.check_config(run, config := request.config(), request.options)
        if pairs := self.pairs(trial):
            _check_learnt(request, pairs)
            self._ruler(self._scoring(trial))
        return config

    def is_there(self, trial: Trial) -> bool:
        return (self._folder / trial.name / RUN_MODEL).exists()

    def run(self, trial: Trial, devices: Sequence[jax.Device], signals: Signals) -> None:
        request = self._request(trial)
        layout = Layout(devices, request.options)
        run_request(
            request, self._folder / trial.name, request.sampler(), layout, signals, self._programs
        )

    def pairs(self, trial: Trial) -> list[Pair]:
        """None if the method paints no photo in a style."""
        options, styles = trial.options(), trial.compare.get("style") or trial.style
        paints = isinstance(options, Design) and options.needs_content
        if not (paints and styles and getattr(options, "upscale", 1) == 1):
            return []
        if (key := repr(styles)) not in self._pairs:
            photos = trial.compare.get("content") or self._photos(trial)
            self._pairs[key] = read_pairs(photos, styles, self._scoring(trial))
        return self._pairs[key]

    def result(self, trial: Trial) -> Result:
        run = self._folder / trial.name
        if not (pairs := self.pairs(trial)):
            sample = max((run / run_folder.SAMPLES).glob("*.jpg"), default=None)
            return Result(trial.name, self._own_score(trial), sample=sample)
        entry, options = read_entry({"source": run}), self._scoring(trial)
        own, ruler = entry.among(pairs), self._ruler(options)
        record = gallery.judged(run / _SCORED, entry, own, options.seed_list, ruler)
        return Result(trial.name, record, folder=run / _SCORED)

    def _own_score(self, trial: Trial) -> Record:
        """A generator's FID, or else the last loss, which compares only under one objective."""
        run, request = self._folder / trial.name, self._request(trial)
        if fid := read_header(run / RUN_MODEL).card.get("fid"):
            name, value, protocol = "fid", fid["value"], fid["protocol"]
        else:
            free = {*TrainOptions.model_fields, *request.trainable.design.model_fields}
            free -= {"size", "smallest_crop", "upscale", "texture"}
            protocol = {key: x for key, x in request.config().items() if key not in free}
            name, value = "last_loss", read_metrics(run)[-1]["loss"]
        return Record(protocols={name: protocol}, pictures=[Scored(scores={name: value})])

    def _scoring(self, trial: Trial) -> CompareOptions:
        given = {k: x for k, x in trial.compare.items() if k not in ("content", "style")}
        return CompareOptions(size=self._side).changed(given)

    def _photos(self, trial: Trial) -> Any:
        """The same for all trials, whatever each trained on."""
        first = self._first if self._first.content else trial
        if held_out := first.options().held_out:
            return held_out
        source, options = self._request(first).source, self._scoring(trial)
        sampler = Sampler(source, TrainOptions())
        count = min(options.photos or 1, source.length if source else 1)
        photos = (sampler.example(number, options.size) for number in range(count))
        return list({photo.tobytes(): photo for photo in photos}.values())

    def _request(self, trial: Trial) -> Request:
        options = trial.options()
        settings = [getattr(options, name, None) for name in _READ_WITH]
        key = repr([trial.method, trial.content, trial.style, settings])
        if key not in self._requests:
            given = trial.changes, trial.content, trial.style, self._folder
            self._requests[key] = request = read_request(trial.method, trial.preset, *given)
            checked_sampler(request)
        return dataclasses.replace(self._requests[key], options=options, load_vgg=self._load_vgg)


def _check_learnt(request: Request, pairs: Sequence[Pair]) -> None:
    options, styles = request.options, request.styles
    if not styles or options.weights or options.network(len(styles)).reads_styles:
        return
    if not any(trained_name(styles, style) for style in {pair.style for pair in pairs}):
        names = ", ".join(style.name for style in styles)
        raise InputError(f"[compare] style: has none of those that a trial learns ({names})")
