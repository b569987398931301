"""A classifier of attributes, trained on real pictures, and what it says of generated ones."""

import functools
import math
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from nstjax.errors import InputError
from nstjax.files.labels import Labels
from nstjax.losses.lpips import SMALLEST_SIDE
from nstjax.methods.stylegan.lesson import as_trained
from nstjax.methods.stylegan.model import GanModel, Painting
from nstjax.methods.stylegan.sampling import LARGEST_VIEW, sample, viewed
from nstjax.metrics.separability import confident_half
from nstjax.modules import untuned
from nstjax.modules.stylegan import Critic
from nstjax.train.data import Sampler
from nstjax.train.layout import Layout
from nstjax.train.loop import Trainer
from nstjax.train.optimizers import make_optimizer
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Batch, Groups, Phase, Plan, Stage, Terms, Tree
from nstjax.train.sources import PictureSource, open_pictures
from nstjax.train.spread import Spread
from nstjax.train.step import Examples
from nstjax.train.stopping import Stopper

_GROUP = "classifier"
_BATCH, _MOST_HELD_OUT, _FEWEST_PICTURES = 32, 2000, 10


class Classifier(NamedTuple):
    """`accuracy` is each attribute's on held-out pictures, with both answers counting equally."""

    network: Critic
    params: Tree
    accuracy: dict[str, float | None]
    data: str


class Verdicts(NamedTuple):
    z: np.ndarray
    w: np.ndarray
    logits: np.ndarray


def train_classifier(
    labels: Labels, model: GanModel, spread: Spread, steps: int, seed: int, progress: bool
) -> Classifier:
    """The critic's design, with an output for each attribute."""
    if len(labels.files) < _FEWEST_PICTURES:
        raise InputError(f"{labels.name}: needs at least {_FEWEST_PICTURES} labelled pictures")
    side = min(max(model.size, SMALLEST_SIDE), LARGEST_VIEW)
    network = Critic(model.design.shape._replace(size=side), len(labels.attributes), False)
    order = np.random.default_rng(seed).permutation(len(labels.files))
    held_out, taught = np.split(order, [min(len(order) // 10, _MOST_HELD_OUT)])

    def source(rows: np.ndarray) -> PictureSource:
        return open_pictures([labels.files[row] for row in rows], labels.name)

    devices = spread.layout.devices
    batch = math.ceil(_BATCH / len(devices)) * len(devices)
    options = TrainOptions(
        steps=steps,
        batch=batch,
        size=side,
        seed=seed,
        learning_rate=0.01,
        decay="root",
        decay_steps=200,
        average=0.1,
        save_every=steps,
    )
    lessons = source(taught)
    sampler, plan = Sampler(lessons, options), _plan(network, labels.values[taught], options)
    sampler.check()
    with tempfile.TemporaryDirectory() as folder:
        layout = Layout(devices, options)
        trainer = Trainer(Path(folder), options, layout, sampler, Stopper(None), progress)
        params = trainer.run(plan, lambda *_: None)[1][_GROUP]

    def answer(params: Tree, examples: Examples) -> tuple[Array, Array]:
        return _logits(network, params, examples.images / 255.0) > 0, examples.indices

    with spread.pictures(source(held_out), len(held_out), side) as batches:
        answers, rows = spread.collect(answer, params, len(held_out), batches)
    columns = zip(labels.attributes, answers.T, labels.values[held_out][rows].T, strict=True)
    accuracy = {name: _balanced_accuracy(said, truth) for name, said, truth in columns}
    return Classifier(network, params, accuracy, lessons.digest)


def classify(
    classifier: Classifier, model: GanModel, spread: Spread, count: int, seed: int
) -> Verdicts:
    judge = functools.partial(_judged, model.painting, classifier.network)
    constants = model.frozen, classifier.params, np.uint32(seed)
    return Verdicts(*spread.collect(judge, constants, count))


def directions(verdicts: Verdicts) -> dict[int, np.ndarray]:
    """By column: from the mean w without the attribute to that with it, where there are both.

    The normal of a separating plane leans towards where W hardly varies, and changes far less.
    """
    found = {}
    for index, logits in enumerate(verdicts.logits.T):
        kept = confident_half(logits, of_each_side=True)
        if (labels := logits[kept] > 0).any() and not labels.all():
            way = verdicts.w[kept[labels]].mean(0) - verdicts.w[kept[~labels]].mean(0)
            unit = way / np.linalg.norm(way)
            found[index] = unit * (verdicts.w @ unit).std()
    return found


def _plan(network: Critic, answers: np.ndarray, options: TrainOptions) -> Plan:
    def init(key: Array, answers: Array) -> tuple[Groups, Tree]:
        blank = jnp.zeros((1, options.size, options.size, network.shape.colors))
        with untuned():
            return {_GROUP: network.init(key, blank)["params"]}, {}

    def loss(params: Groups, buffers: Tree, answers: Array, batch: Batch) -> tuple[Terms, Tree]:
        logits, truth = _logits(network, params[_GROUP], batch.images), answers[batch.indices]
        return {"entropy": optax.sigmoid_binary_cross_entropy(logits, truth).mean()}, buffers

    stages = [Stage(0, options.size, [Phase((_GROUP,), loss)])]
    optimizers = {_GROUP: make_optimizer(options)}
    return Plan(init, optimizers, stages, np.float32(answers), (_GROUP,), options.average)


def _logits(network: Critic, params: Tree, images: Array) -> Any:
    return network.apply({"params": params}, as_trained(images, network.shape.colors == 1))


def _judged(painting: Painting, network: Critic, constants: Tree, numbers: Array) -> tuple:
    variables, params, seed = constants
    z, w, images = sample(painting, variables, seed, numbers)
    return z, w, _logits(network, params, viewed(images))


def _balanced_accuracy(said: np.ndarray, truth: np.ndarray) -> float | None:
    if truth.all() or not truth.any():
        return None
    return round(float(said[truth].mean() + (~said[~truth]).mean()) / 2, 4)
