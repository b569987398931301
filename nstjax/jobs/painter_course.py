"""The training of a network that paints: its lesson, its contact sheets and its held-out losses."""

import dataclasses
import logging
from typing import Any

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL
from nstjax.jobs.course import Course
from nstjax.jobs.train_request import Request
from nstjax.methods.anystyle.options import AnyStyleDesign
from nstjax.methods.feedforward import review
from nstjax.methods.feedforward.lesson import Lesson, variables_of
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.start import restyled
from nstjax.methods.storage import load_model, new_model, save_model
from nstjax.train.data import Sampler
from nstjax.train.loop import Trainer
from nstjax.train.plan import Groups, Plan, Tree
from nstjax.train.programs import Programs

_log = logging.getLogger(__name__)


class PainterCourse(Course):
    def __init__(self, request: Request, trainer: Trainer) -> None:
        super().__init__(request, trainer)
        self._photos = request.review_photos(trainer.sampler)
        self._start = _starting_model(request)
        self._lesson = painter_lesson(request, trainer.sampler, self._train_first, self._start)
        self._unnamed = request.review_styles(trainer.sampler)

    @classmethod
    def plan_of(cls, request: Request) -> Plan:
        def refuse(name: str, *_: object) -> Groups:
            raise InputError(f"--{name}: takes a run of its own first; use train_model")

        return request.trainable.plan(painter_lesson(request, request.sampler(), refuse))

    def train(self) -> Model:
        plan = self.request.trainable.plan(self._lesson)
        model = self._model(*self.trainer.run(plan, self.publish))
        if self.request.options.held_out:
            model = self._scored(model)
            if self.writes:
                save_model(model, self.trainer.folder / RUN_MODEL)
        return model

    def _train_first(self, name: str, plan: Plan, steps: int) -> Groups:
        trainer = self.trainer
        options = trainer.options.changed({"steps": steps})
        _log.info("Making the %s first", name)
        own = {"folder": trainer.folder / name, "options": options, "programs": Programs()}
        earlier = dataclasses.replace(trainer, **own)  # type: ignore[arg-type]
        step, params, _ = earlier.run(plan, lambda *_: None)
        if step < steps:
            raise InputError(
                f"--minutes: ran out while making the {name}; the same command continues"
            )
        return params

    def publish(self, step: int, params: Groups, buffers: Tree) -> np.ndarray:
        model = self._model(step, params, buffers)
        sheet = review.contact_sheet(model, self._photos, self._codes(model))
        save_model(model, self.trainer.folder / RUN_MODEL)
        return sheet

    def _model(self, step: int, params: Groups, buffers: Tree) -> Model:
        start = self._start
        header = self.header(start, step, step * self.request.options.batch)
        variables = jax.device_put(variables_of(params, buffers))
        model = type(start)(header, start.design, variables.pop("params"), variables)
        return model.with_codes_of(self.request.canvases)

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


def painter_lesson(
    request: Request, sampler: Sampler, train_first: Any, start: Model | None = None
) -> Lesson:
    options, start = request.options, start or _starting_model(request)
    encoder = request.load_vgg(options.encoder)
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
