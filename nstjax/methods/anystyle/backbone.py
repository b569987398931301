"""Where a network's own encoder, and its decoder's first weights, come from."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax import Array

from nstjax.errors import InputError
from nstjax.files.model import bundled_model, model_file, read_model
from nstjax.methods.anystyle import distil
from nstjax.methods.anystyle.options import BackboneDesign
from nstjax.methods.feedforward.lesson import Lesson
from nstjax.modules import Encoder
from nstjax.train.plan import Tree
from nstjax.vgg_layout import VGG_DEPTHS, Backbone

_CALIBRATION = 8, 8, 128  # Batches, their photos, and the side of those.


class Parts(NamedTuple):
    """The variables of a VGG, and a decoder's parameters for some of its levels."""

    shape: Backbone
    variables: Tree
    decoders: dict[int, Tree]

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.variables).configured(**self.shape._asdict(), padding="reflect")


def with_backbone(lesson: Lesson) -> tuple[Lesson, bool]:
    """The lesson with the backbone in its start and, if asked, as its judge.

    The flag says whether every decoder has trained weights.
    """
    options, start = lesson.options, lesson.start
    trained, parts = bool(options.weights), None
    if "encoder" in start["params"] and not options.weights:
        parts = _parts(lesson, options.shape)
        start, trained = _started(start, parts, lesson)
    if options.judge == "encoder":
        return dataclasses.replace(lesson, start=start), trained
    if parts is None and "encoder" in start["params"]:
        # A trained model holds only as much of its backbone as it paints with.
        own = own_parts(start, options.shape)
        parts = None if _missing_layers(own, options) else own
    parts = parts or _parts(lesson, None)
    options.check_layers(parts.shape.depth)
    if missing := _missing_layers(parts, options):
        raise InputError(f"--judge: the backbone ends before {missing[0]}; choose 'encoder'")
    return dataclasses.replace(lesson, start=start, encoder=parts.encoder), trained


def is_encoder(path: tuple[str, ...]) -> bool:
    return path[0] == "encoder"


def own_parts(variables: Tree, shape: Backbone) -> Parts:
    own = {name: variables[name]["encoder"] for name in ("params", "input")}
    decoders = {n: variables["params"].get(f"decoder_{n}") for n in range(1, 6)}
    return Parts(shape, own, {level: tree for level, tree in decoders.items() if tree})


def _missing_layers(parts: Parts, options: Any) -> list[str]:
    layers = *options.style_layers, *options.content_layers
    return [x for x in layers if x.replace("relu", "conv") not in parts.variables["params"]]


def _parts(lesson: Lesson, shape: Backbone | None) -> Parts:
    source = lesson.options.backbone
    if source == "bundled" or isinstance(source, Path):
        return _from_model(bundled_model("wct") if source == "bundled" else model_file(source))
    if source == "vgg":
        depth = shape.depth if shape else lesson.encoder.network.depth
        return _normalised(Parts(Backbone(depth), _deepened(lesson.encoder, depth), {}), lesson)
    if shape is None:
        raise InputError(f"--backbone {source}: this network has no encoder; give --judge encoder")
    if source == "random":
        return own_parts(lesson.start, shape)._replace(decoders={})
    plan = distil.plan(lesson, shape)
    params = lesson.train_first("backbone", plan, lesson.options.distil_steps)[distil.STUDENT]
    variables = {"params": params, "input": lesson.encoder.variables["input"]}
    return _normalised(Parts(shape, variables, {}), lesson)


def _from_model(path: Path) -> Parts:
    header, tensors = read_model(path)
    if header.method != "wct":
        raise InputError(f"--backbone {path}: is a model of {header.method}, not of wct")
    design = BackboneDesign(**{name: header.config[name] for name in BackboneDesign.model_fields})
    arrays = {name: x.astype(np.float32) for name, x in tensors.items()}
    return own_parts(traverse_util.unflatten_dict(arrays, sep="/"), design.shape)


def _deepened(encoder: Encoder, depth: int) -> Tree:
    """VGG-16 in VGG-19's layout, if that is asked for: its further layers change nothing."""
    if encoder.network.depth > depth:
        raise InputError(f"--encoder: VGG-{encoder.network.depth} needs --layout vgg19")
    params = dict(encoder.variables["params"])
    for layer in Backbone(depth).up_to("relu5_3"):
        if layer.conv not in params:
            kernel = jnp.zeros((3, 3, layer.width, layer.width)).at[1, 1].set(jnp.eye(layer.width))
            params[layer.conv] = {"kernel": kernel, "bias": jnp.zeros(layer.width)}
    return {**encoder.variables, "params": params}


def _normalised(parts: Parts, lesson: Lesson) -> Parts:
    """The same function, with each filter scaled to a mean activation of 1 on the photos."""
    if lesson.sampler.is_empty:
        raise InputError("--content: the backbone is scaled on photos; name a folder of them")
    params = dict(parts.variables["params"])
    layers = [layer for layer in parts.shape.up_to("relu5_3") if layer.conv in params]
    names = [layer.relu for layer in layers]

    @jax.jit
    def means_of(encoder: Encoder, photos: Array) -> dict[str, Array]:
        return {name: x.mean((0, 1, 2)) for name, x in encoder(photos / 255, names).items()}

    batches, count, side = _CALIBRATION
    photos = np.stack([lesson.sampler.example(number, side) for number in range(batches * count)])
    quick = parts.encoder.configured(tuned=False)
    found = jax.device_get([means_of(quick, some) for some in np.split(photos, batches)])
    below: Any = np.ones(3, np.float32)
    for layer in layers:
        means = np.mean([one[layer.relu] for one in found], 0)
        means = np.maximum(means, 0.1 * means.mean() + 1e-6)  # Nearly dead filters stay small.
        kernel, bias = jax.device_get((params[layer.conv]["kernel"], params[layer.conv]["bias"]))
        params[layer.conv] = {"kernel": kernel * below[:, None] / means, "bias": bias / means}
        below = means
    return parts._replace(variables={**parts.variables, "params": params})


def _started(start: Tree, parts: Parts, lesson: Lesson) -> tuple[Tree, bool]:
    params, given = dict(start["params"]), parts.variables["params"]
    if parts.shape != lesson.options.shape:
        layout = {depth: name for name, depth in VGG_DEPTHS.items()}[parts.shape.depth]
        raise InputError(
            f"--backbone: it needs --layout {layout} --encoder-width {parts.shape.width} "
            f"--widest {parts.shape.widest}"
        )
    if missing := [name for name in params["encoder"] if name not in given]:
        raise InputError(f"--backbone: it ends before {missing[0]}")
    params["encoder"] = {name: given[name] for name in params["encoder"]}

    whole = True
    for name in [name for name in params if name.startswith("decoder")]:
        level = int(name.partition("_")[2] or lesson.network.level)
        known = parts.decoders.get(level, {})
        fitting = {key: tree for key, tree in params[name].items() if _alike(tree, known.get(key))}
        whole &= len(fitting) == len(params[name])
        params[name] = params[name] | {key: known[key] for key in fitting}
    return {**start, "params": params, "input": {"encoder": parts.variables["input"]}}, whole


def _alike(first: Tree, second: Tree) -> bool:
    return jax.tree.map(jnp.shape, first) == jax.tree.map(jnp.shape, second)
