"""`nstjax.train_model`: joins a method's plan, the data and the trainer."""

import contextlib
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL
from nstjax.files.reading import Source
from nstjax.files.vgg import load_vgg
from nstjax.jobs.studio import environment
from nstjax.jobs.train_request import Request, read_request
from nstjax.methods.anystyle.options import AnyStyleDesign
from nstjax.methods.feedforward import review
from nstjax.methods.feedforward.lesson import Lesson, variables_of
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.start import restyled
from nstjax.methods.feedforward.storage import load_model, new_model, save_model
from nstjax.runtime import cache, devices
from nstjax.runtime.cluster import join_cluster
from nstjax.train import run_folder
from nstjax.train.data import Sampler
from nstjax.train.layout import Layout
from nstjax.train.loop import Trainer
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Groups, Plan, Tree
from nstjax.train.stopping import Stopper

_log = logging.getLogger(__name__)


def train_model(
    method: str,
    *,
    run: str | Path,
    content: str | Path | None = None,
    style: Source | Sequence[Source] = (),
    preset: str = "compact",
    devices: int | None = None,
    coordinator: str | None = None,
    processes: int | None = None,
    rank: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Model:
    """Train in the folder `run`, or continue there. `options` are those of `nstjax train`."""
    run = Path(run)
    request = read_request(method, preset, options, content, style, run)
    if request.options.needs_content and not request.source:
        raise InputError("--content: name a folder of photos, or tfds:NAME")
    run_folder.check_config(run, request.config(), request.options)
    sampler = request.sampler()
    sampler.check()
    photos = request.review_photos(sampler)
    layout = _layout(request, devices, coordinator, processes, rank)
    trainer = Trainer(
        run, request.options, layout, sampler, Stopper(request.options.minutes), progress
    )
    return _Job(request, trainer, photos).run()


def make_plan(
    method: str,
    style: Source | Sequence[Source] = (),
    preset: str = "compact",
    content: str | Path | None = None,
    **options: Any,
) -> tuple[Plan, TrainOptions]:
    """A method's plan and its options, for `nstjax.train.step` in a loop of your own."""

    def refuse(name: str, *_: object) -> Groups:
        raise InputError(f"--{name}: takes a run of its own first; use train_model")

    request = read_request(method, preset, options, content, style, None)
    lesson = _lesson(request, _starting_model(request), request.sampler(), refuse)
    return request.trainable.plan(lesson), request.options


def _layout(request: Request, count: int | None, *cluster: Any) -> Layout:
    devices.simulate_cpu_devices(count)
    join_cluster(*cluster)
    local = devices.find_devices(count)
    if jax.process_count() > 1 and len(local) != jax.local_device_count():
        raise InputError("--devices: several processes use all of theirs; hide others from them")
    used = jax.devices() if jax.process_count() > 1 else local
    layout = Layout(used, request.options)
    if jax.process_index() == 0:
        _log.info("Training %s on %s", request.method, devices.describe(used))
    return layout


class _Job:
    def __init__(self, request: Request, trainer: Trainer, photos: np.ndarray) -> None:
        cache.keep_compiled_programs()
        self._request, self._trainer, self._photos = request, trainer, photos
        self._config = request.config()
        self._start = _starting_model(request)
        self._lesson = _lesson(request, self._start, trainer.sampler, self._train_first)
        self._unnamed = request.review_styles(trainer.sampler)

    def run(self) -> Model:
        writes = jax.process_index() == 0
        trainer, options = self._trainer, self._request.options
        claim = run_folder.claim(trainer.folder, self._config, options)
        with claim if writes else contextlib.nullcontext(), devices.single_threaded_lapack():
            plan = self._request.trainable.plan(self._lesson)
            model = self._model(*trainer.run(plan, self._publish))
            if options.held_out:
                model = self._scored(model)
                if writes:
                    save_model(model, trainer.folder / RUN_MODEL)
        if skipped := trainer.sampler.skipped:
            _log.warning("skipped %d damaged pictures, named above", skipped)
        if writes:
            _log.info("Saved %s at step %d", trainer.folder / RUN_MODEL, model.card["steps"])
        return model

    def _train_first(self, name: str, plan: Plan, steps: int) -> Groups:
        trainer = self._trainer
        options = trainer.options.changed({"steps": steps})
        _log.info("Making the %s first", name)
        earlier = dataclasses.replace(trainer, folder=trainer.folder / name, options=options)
        step, params, _ = earlier.run(plan, lambda *_: None)
        if step < steps:
            raise InputError(
                f"--minutes: ran out while making the {name}; the same command continues"
            )
        return params

    def _publish(self, step: int, params: Groups, buffers: Tree) -> np.ndarray:
        model = self._model(step, params, buffers)
        sheet = review.contact_sheet(model, self._photos, self._codes(model))
        save_model(model, self._trainer.folder / RUN_MODEL)
        return sheet

    def _model(self, step: int, params: Groups, buffers: Tree) -> Model:
        start, options = self._start, self._request.options
        card = {
            "steps": step,
            "examples": step * options.batch,
            "data": self._config["content"],
            "terms": options.terms,
            "made_with": environment(),
        }
        if options.weights:
            card["started_from"] = start.card
        variables = jax.device_put(variables_of(params, buffers))
        header = start.header.model_copy(update={"recipe": self._config, "card": card})
        model = type(start)(header, start.design, variables.pop("params"), variables)
        return model.with_codes_of(self._request.canvases)

    def _codes(self, model: Model) -> dict[str, Any]:
        """Of the styles that samples and scores show."""
        if self._unnamed:
            return {name: model.encode_style(style.rgb) for name, style in self._unnamed.items()}
        names = model.styles[self._lesson.known :]
        return {name: model.encode_style(name) for name in names} or {"upscaling": None}

    def _scored(self, model: Model) -> Model:
        lesson, photos = self._lesson, self._photos
        if self._unnamed:
            lesson = dataclasses.replace(lesson, styles=list(self._unnamed.values()))
        losses = review.held_out_losses(model, photos, lesson.perceptual, self._codes(model))
        held_out = {"photos": len(photos), "side": photos.shape[1], "losses": losses}
        header = model.header.model_copy(update={"card": model.card | {"held_out": held_out}})
        return dataclasses.replace(model, header=header)


def _starting_model(request: Request) -> Model:
    options, trainable = request.options, request.trainable
    if not options.weights:
        return new_model(request.method, trainable.design_of(options), request.styles, options.seed)
    trained = load_model(options.weights, trainable.design)
    if isinstance(options, AnyStyleDesign):
        return trained
    return restyled(trained, request.styles, keep=getattr(options, "add_styles", False))


def _lesson(request: Request, start: Model, sampler: Sampler, train_first: Any) -> Lesson:
    options = request.options
    encoder = load_vgg(options.encoder)
    options.check_layers(encoder.network.depth)
    encoder = encoder.configured(pooling=options.encoder_pooling, padding=options.encoder_padding)
    known = len(start.styles) - len(request.styles)
    return Lesson(
        options,
        start.network,
        start.variables,
        request.canvases,
        known,
        encoder,
        sampler,
        train_first,
        request.painting_names,
    )
