"""The training of a network that translates: its start, and what each checkpoint shows."""

from collections.abc import Callable, Mapping

import jax
import numpy as np

from nstjax.apps.translation.data import domain_sampler
from nstjax.apps.translation.design import TranslationDesign
from nstjax.apps.translation.duel import Duel
from nstjax.files.model import RUN_MODEL
from nstjax.jobs.course import Course
from nstjax.jobs.train_request import Request
from nstjax.methods.feedforward.lesson import GENERATOR
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.review import contact_sheet
from nstjax.methods.storage import load_model, new_model, save_model
from nstjax.methods.trainable import Trainable
from nstjax.train.loop import Trainer
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Groups, Plan, Tree


class TranslationCourse(Course):
    def __init__(self, request: Request, trainer: Trainer) -> None:
        super().__init__(request, trainer)
        self._start, sampler = _starting_model(request), trainer.sampler
        self._photos = request.review_photos(sampler)[..., :3]
        side, source = self._photos.shape[1], sampler.paintings or sampler
        self._examples = [source.example(number, side)[..., :3] for number in range(4)]

    @classmethod
    def plan_of(cls, request: Request, start: Model | None = None) -> Plan:
        start = start or _starting_model(request)
        return request.trainable.plan(Duel(request.options, start.network, start.params))

    def train(self) -> Model:
        return self._model(*self.trainer.run(self.plan_of(self.request, self._start), self.publish))

    def publish(self, step: int, params: Groups, buffers: Tree) -> np.ndarray:
        model = self._model(step, params, buffers)
        styles = self._examples if model.has_codes else [None]
        codes = {str(n): model.encode_style(style) for n, style in enumerate(styles)}
        sheet = contact_sheet(model, np.asarray(self.request.options.shown(self._photos)), codes)
        save_model(model, self.trainer.folder / RUN_MODEL)
        return sheet

    def _model(self, step: int, params: Groups, buffers: Tree) -> Model:
        header = self.header(self._start, step, step * self.request.options.batch)
        return type(self._start)(header, self._start.design, jax.device_put(params[GENERATOR]), {})


def translation(
    design: type[TranslationDesign],
    presets: Mapping[str, TrainOptions],
    plan: Callable[[Duel], Plan],
) -> Trainable:
    return Trainable(design, presets, plan, TranslationCourse, domain_sampler)


def _starting_model(request: Request) -> Model:
    options, trainable = request.options, request.trainable
    if options.weights:
        return load_model(options.weights, trainable.design)
    return new_model(request.method, trainable.design_of(options), (), options.seed)
