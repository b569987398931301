"""Runs `gatys` on a picture, from coarse to fine, or on a video."""

import collections
import functools
import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import bundled_model
from nstjax.files.vgg import load_vgg
from nstjax.methods import controls
from nstjax.methods.base import Draft, Filming, Inputs, Moment, Painter
from nstjax.methods.gatys.objective import GatysObjective, Goal, build_objective, encode_one
from nstjax.methods.gatys.options import GatysOptions
from nstjax.modules import Encoder
from nstjax.ops import rows
from nstjax.optimize.descent import descend
from nstjax.picture import Canvas, Picture, Size, scaled
from nstjax.runtime.devices import current_device

_CPU_SIDE, _ACCELERATOR_SIDE = 512, 1024
_SMALLEST_SIDE = 48  # One patch in the deepest block.
_BYTES_PER_PIXEL = 2200
_STALLED_STEPS = 25


class Stage(NamedTuple):
    size: Size
    steps: int

    def cost(self, steps: int) -> int:
        """The time of its first steps, in pixels, with allowances for compiling and kernels."""
        return 2_000_000 + steps * (math.prod(self.size) + 15_000)


def plan_stages(size: Size, options: GatysOptions) -> list[Stage]:
    """Each halving has a quarter of the pixels, and gets half as many steps again."""
    stages = [Stage(size, options.steps)]
    while 0 < options.coarsest <= max(stages[0].size) / 2:
        halvings = len(stages)
        stages.insert(0, Stage(scaled(size, 0.5**halvings), round(options.steps * 1.5**halvings)))
    return stages


class GatysPainter(Painter):
    def __init__(self, options: GatysOptions) -> None:
        self._options = options
        self._encoders: dict[jax.Device, Encoder] = {}

    def size_for(self, content: Size) -> Size:
        side = _CPU_SIDE if jax.default_backend() == "cpu" else _ACCELERATOR_SIDE
        return scaled(content, min(1, side / max(content)))

    def check(self, inputs: Inputs, size: Size) -> None:
        options = self._options
        if not inputs.styles and options.content_weight > 0:
            raise InputError("STYLE: gatys needs a style picture (or --preset texture)")
        styles = [controls.style_size(s, size, options.style_scale) for s in inputs.styles]
        pixels = max(math.prod(max(n, _SMALLEST_SIDE) for n in s) for s in (size, *styles))
        controls.check_memory(pixels * rows.share_of(_BYTES_PER_PIXEL), size, options)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        options = self._options
        inputs = _with_style(inputs)
        self.encoder()  # Missing weights are refused before the first draft.
        stages = plan_stages(size, options)
        done, spent, total = 0, 0, sum(stage.cost(stage.steps) for stage in stages)
        image = self.start(inputs, stages[0].size)
        yield Draft(0, 0.0, functools.partial(_resized, image, size))
        for stage in stages:
            steps = stage.steps if limit is None else min(stage.steps, limit - done)
            if steps <= 0:
                return
            objective = self.objective(inputs, stage.size)
            start = _padded(_resized(image, stage.size))
            descent = descend(objective, start, steps, options.optimizer, options.learning_rate)
            for step, best in descent:
                image = np.asarray(best.image)[: stage.size[0], : stage.size[1]]
                progress = (spent + stage.cost(step)) / total
                resized = functools.partial(_resized, image, size)
                yield Draft(done + step, progress, resized, float(best.loss))
            done, spent = done + steps, spent + stage.cost(steps)
        if steps - best.step >= max(_STALLED_STEPS, steps // 2):
            message = (
                f"the loss stopped falling at step {best.step} of {steps}; keeping that picture"
            )
            warnings.warn(message, stacklevel=2)

    def film(
        self, moments: Iterator[Moment], inputs: Inputs, filming: Filming
    ) -> Iterator[tuple[Moment, np.ndarray]]:
        from nstjax.methods.gatys.film import filmed  # Pictures need not wait for OpenCV.

        return filmed(self, self._options, moments, _with_style(inputs), filming)

    def follow(
        self,
        objective: GatysObjective,
        frame: np.ndarray,
        start: np.ndarray,
        target: np.ndarray,
        pull: np.ndarray,
    ) -> np.ndarray:
        """The picture for a later frame, each of whose pixels is pulled towards the target."""
        options = self._options
        objective = objective.for_frame(_padded(frame), Goal(_padded(target), _padded(pull)))
        descent = descend(
            objective, _padded(start), options.steps, options.optimizer, options.learning_rate
        )
        _, best = collections.deque(descent, 1)[0]
        return np.asarray(best.image)[: frame.shape[0], : frame.shape[1]]

    def start(self, inputs: Inputs, size: Size) -> np.ndarray:
        options = self._options
        content = inputs.content.canvas(size)
        if options.start == "content":
            return content.rgb
        image = content.rgb
        for style, share, region in controls.brushes(inputs, size, options, options.style_trim):
            paint = self._by_fast if options.start == "fast" else controls.recolored
            change = paint(Canvas(content.rgb, region), style) - content.rgb
            reach = share if region is None else share * region[..., None]
            image = image + reach * change
        if options.start == "noise":
            noise = np.random.default_rng(options.seed).normal(0, 0.1, image.shape)
            image = image.mean((0, 1)) + noise
        return image.clip(0, 1).astype(np.float32)

    def _by_fast(self, content: Canvas, style: Canvas) -> np.ndarray:
        model, options = _fast_model(), self._options
        code = model.encode_style(style.pixels, strength=min(options.strength, 1))
        return model.paint(*content, code, options.seed)

    def objective(self, inputs: Inputs, size: Size) -> GatysObjective:
        brushes = controls.brushes(inputs, size, self._options, self._options.style_trim)
        padded = jax.tree.map(lambda leaf: _padded(leaf) if np.ndim(leaf) else leaf, brushes)
        content = _padded(inputs.content.canvas(size).rgb)
        return build_objective(self.encoder(), content, padded, self._options)

    def features(self, rgb: np.ndarray, layers: tuple[str, ...]) -> dict[str, jax.Array]:
        return encode_one(self.encoder(), _padded(rgb), layers)

    def encoder(self) -> Encoder:
        """One copy for each device that asks."""
        options, device = self._options, current_device()
        if device not in self._encoders:
            encoder = load_vgg(options.encoder)
            options.check_layers(encoder.network.depth)
            encoder = encoder.configured(pooling=options.pooling, padding=options.padding)
            self._encoders[device] = encoder.frozen(options.layers)
        return self._encoders[device]


def _with_style(inputs: Inputs) -> Inputs:
    """A texture with no style is made from the content."""
    return inputs if inputs.styles else inputs._replace(styles=(inputs.content,), shares=(1.0,))


def _fast_model() -> Any:
    from nstjax.methods.fast import FastDesign
    from nstjax.methods.storage import load_bundled

    return load_bundled(bundled_model("fast"), FastDesign)


def _padded(array: np.ndarray) -> jax.Array:
    """Mirror a tiny image until it reaches VGG's deepest layer."""
    pads = [(0, max(0, _SMALLEST_SIDE - side)) for side in array.shape[:2]]
    return jax.device_put(np.pad(array, pads + [(0, 0)] * (array.ndim - 2), "symmetric"))


def _resized(image: np.ndarray, size: Size) -> np.ndarray:
    return Picture(image, "draft").canvas(size).rgb
