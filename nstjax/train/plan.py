"""What a method gives the trainer."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import optax
from jax import Array

Tree = Any
Terms = dict[str, Array]
Dials = Mapping[str, Any]
"""Numbers that a compiled step takes as arguments, so that other values need no other program."""
Groups = dict[str, Tree]
"""Parameters by the name of their group. Each trained group has its own optimiser."""


class Paintings(NamedTuple):
    """A style for each example, and which picture of its source it was cut from."""

    images: Any
    indices: Any


class Batch(NamedTuple):
    """Images from 0 to 1, and for each its own random key and its number in the whole run.

    `indices` say which picture of the source each was cut from. `dials` are the plan's.
    """

    images: Array
    keys: Array
    numbers: Array
    step: Array
    paintings: Paintings | None = None
    indices: Array | None = None
    dials: Dials = {}  # noqa: RUF012


@dataclasses.dataclass(frozen=True, eq=False)
class Phase:
    """One update of some groups, down the gradient of the sum of some terms.

    `loss(params, buffers, constants, batch)` gives the terms, each a mean over the batch, and the
    new buffers. `adjust(gradients, buffers)` may change both before the update. A lazy phase runs
    only in the steps that `when` accepts.
    """

    groups: tuple[str, ...]
    loss: Callable[[Groups, Tree, Tree, Batch], tuple[Terms, Tree]]
    when: Callable[[int], bool] = lambda step: True
    adjust: Callable[[Groups, Tree], tuple[Groups, Tree]] = lambda *same: same


class Stage(NamedTuple):
    """From step `start` on, images have this side and go through these phases in turn.

    A step takes as many examples as `batches` batches hold.
    """

    start: int
    size: int
    phases: Sequence[Phase]
    batches: int = 1


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """`init(key, constants)` gives the parameters and the buffers: state that no optimiser trains.

    `constants` are never saved. The `averaged` groups are kept averaged over the last
    `average` share of the run as well; as a function of the step, it gives how much of the average
    is kept. `watch(buffers)` gives values to log beside the losses. The losses and the optimisers
    are given the `dials`.
    """

    init: Callable[[Array, Tree], tuple[Groups, Tree]]
    optimizers: Mapping[str, optax.GradientTransformation]
    stages: Sequence[Stage]
    constants: Tree = None
    averaged: tuple[str, ...] = ()
    average: float | Callable[[Array], Array] = 0.0
    watch: Callable[[Tree], Terms] = lambda buffers: {}
    dials: Dials = dataclasses.field(default_factory=dict)

    def stage_at(self, step: int) -> Stage:
        return next(stage for stage in reversed(self.stages) if stage.start <= step)

    def batches_before(self, step: int) -> int:
        starts = [min(stage.start, step) for stage in self.stages]
        spans = zip(self.stages, starts, [*starts[1:], step], strict=True)
        return sum(stage.batches * (end - start) for stage, start, end in spans)

    def kept_at(self, step: Array) -> Array:
        if callable(self.average):
            return self.average(step)
        # A power of the step, not a fixed decay: the window grows with the run.
        return (step / (step + 1)) ** (1 / max(self.average, 1e-9))

    def place_of(self, step: int) -> tuple:
        """The same for all steps that one program can take."""
        stage = self.stage_at(step)
        return self.stages.index(stage), *(phase.when(step) for phase in stage.phases)

    def phases_at(self, step: int) -> tuple[Phase, ...]:
        return tuple(phase for phase in self.stage_at(step).phases if phase.when(step))
