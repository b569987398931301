"""The training of a generator: its samples and FID at each checkpoint, and its best model."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np
from flax import traverse_util

from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL, read_header, write_tensors
from nstjax.files.tensors import check_tensors, read_tensors
from nstjax.jobs.course import Course
from nstjax.jobs.train_request import Request
from nstjax.methods.storage import load_model, new_model, save_model
from nstjax.methods.stylegan import schedule
from nstjax.methods.stylegan.figures import grid
from nstjax.methods.stylegan.judge import Judge
from nstjax.methods.stylegan.lesson import CRITIC, GENERATOR, GanLesson
from nstjax.methods.stylegan.model import GanModel
from nstjax.metrics.distances import Features, frechet_distance
from nstjax.train.loop import Trainer
from nstjax.train.plan import Groups, Plan, Tree
from nstjax.train.run_folder import BEST_MODEL, CRITIC_FILE
from nstjax.train.spread import Spread

_SHEET_SIDE, _MOST_ACROSS = 2048, 8


class GanCourse(Course):
    def __init__(self, request: Request, trainer: Trainer) -> None:
        super().__init__(request, trainer)
        options = request.options
        self._start = _starting_model(request)
        self._lesson = gan_lesson(request, self._start)
        self._judge = Judge(options, Spread(trainer.layout.devices, options.size))
        assert request.source
        self._reals = request.judged or request.source
        if self._reals.length < 2:
            raise InputError(f"{self._reals.name}: a generator needs at least two pictures")
        self._scores: dict[int, Any] = {}
        latest = trainer.folder / RUN_MODEL
        if latest.exists():  # A finished run may be asked for again.
            card = read_header(latest).card
            self._scores[card["steps"]] = card["fid"]

    @classmethod
    def plan_of(cls, request: Request) -> Plan:
        return gan_lesson(request).plan()

    def train(self) -> GanModel:
        return self._model(*self.trainer.run(self._lesson.plan(), self.publish, self._score))

    def publish(self, step: int, params: Groups, buffers: Tree) -> np.ndarray:
        model, folder = self._model(step, params, buffers), self.trainer.folder
        save_model(model, folder / RUN_MODEL)
        critic = traverse_util.flatten_dict(params[CRITIC], sep="/")
        write_tensors(folder / CRITIC_FILE, critic, {"nstjax_critic": "1"})
        best = (folder / BEST_MODEL).exists() and read_header(folder / BEST_MODEL).card["fid"]
        if (fid := model.card["fid"]) and (not best or fid["value"] < best["value"]):
            save_model(model, folder / BEST_MODEL)
        across = min(_SHEET_SIDE // model.size, _MOST_ACROSS)
        images = model.paint(model.styles_of(range(across**2), 1.0), tuned=False)
        return grid(images.reshape(across, across, *images.shape[1:]))

    @functools.cached_property
    def _real(self) -> Features:
        return self._judge.real(self._reals, self.request.options.score_samples, self._start)

    def _score(self, step: int, params: Groups, buffers: Tree) -> tuple[str, float]:
        model = self._model(step, params, buffers)
        fake = self._judge.generated(model, self.request.options.score_samples)
        protocol = self._judge.protocol(self._reals, self._real, fake, model.size)
        self._scores = {step: {"value": frechet_distance(self._real, fake), "protocol": protocol}}
        return "fid", self._scores[step]["value"]

    def _model(self, step: int, params: Groups, buffers: Tree) -> GanModel:
        options, start = self.request.options, self._start
        weights = jax.device_put(params[GENERATOR])
        state = {
            "mean_w": _mean_w(start.painting.network, weights),
            "level": np.float32(schedule.level_after(options, step)),
        }
        seen = schedule.pictures_after(options, step)
        header = self.header(start, step, seen, fid=self._scores.get(step))
        return GanModel(header, start.design, weights, start.buffers | {"state": state})


def gan_lesson(request: Request, start: GanModel | None = None) -> GanLesson:
    """Fine-tuning a run's latest model goes on with that run's critic too."""
    if not (weights := request.options.weights):
        return GanLesson(request.options)
    groups = {GENERATOR: (start or _starting_model(request)).params}
    if weights.name == RUN_MODEL and (path := weights.with_name(CRITIC_FILE)).exists():
        tensors = read_tensors(path)[0]
        fresh = jax.eval_shape(GanLesson(request.options).plan().init, jax.random.key(0), {})[0]
        shapes = {k: x.shape for k, x in traverse_util.flatten_dict(fresh[CRITIC], sep="/").items()}
        check_tensors(tensors, shapes, f"{path}: is not the critic of {weights.name}")
        groups[CRITIC] = traverse_util.unflatten_dict(tensors, sep="/")
    return GanLesson(request.options, groups)


def _starting_model(request: Request) -> GanModel:
    options, trainable = request.options, request.trainable
    if not options.weights:
        return new_model(request.method, trainable.design_of(options), (), options.seed)
    model = load_model(options.weights, trainable.design)
    # Training moves W, so the directions that were found in it no longer hold.
    header = model.header.model_copy(update={"styles": ()})
    return dataclasses.replace(model, header=header, codes=None)


@functools.partial(jax.jit, static_argnums=0)
def _mean_w(network: Any, params: Tree) -> jax.Array:
    return network.mean_w(params)
