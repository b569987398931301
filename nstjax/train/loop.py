"""The training loop."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from nstjax.errors import DivergenceError, InputError, Stopped
from nstjax.train.checkpoints import Checkpoints
from nstjax.train.data import Sampler
from nstjax.train.journal import Journal
from nstjax.train.layout import Layout
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Groups, Plan, Terms, Tree
from nstjax.train.programs import Programs, compile_step
from nstjax.train.run_folder import CHECKPOINTS
from nstjax.train.step import Report, State, init_state
from nstjax.train.stopping import Stop, Stopper

_log = logging.getLogger(__name__)

_STEPS_AHEAD = 2

Publish = Callable[[int, Groups, Tree], np.ndarray | None]
"""Stores the model of a step, from its parameters and buffers, and gives its sample picture."""
Score = Callable[[int, Groups, Tree], tuple[str, float]]
"""Names and gives a measure of the same, where lower is better. Every process takes part."""


@dataclasses.dataclass(frozen=True)
class Trainer:
    """Every process runs the same trainer. The first alone writes logs, samples and models."""

    folder: Path
    options: TrainOptions
    layout: Layout
    sampler: Sampler
    stopper: Stopper
    progress: bool = False
    programs: Programs = dataclasses.field(default_factory=Programs)

    def run(
        self, plan: Plan, publish: Publish, score: Score | None = None
    ) -> tuple[int, Groups, Tree]:
        """Start or continue. Gives the last step, and its best parameters and its buffers."""
        precision = "float32" if self.options.precision == "float32" else None
        with contextlib.ExitStack() as stack:
            stack.enter_context(jax.default_matmul_precision(precision))
            checkpoints = Checkpoints(self.folder / CHECKPOINTS)
            stack.callback(checkpoints.close)
            first = checkpoints.latest or 0
            if first > self.options.steps:
                raise InputError(f"--steps {self.options.steps}: {self.folder} is at step {first}")
            journal = None
            if jax.process_index() == 0:
                if first:
                    _log.info("Continuing from step %d", first)
                journal = Journal(self.folder, first, self.options.steps, self.progress)
                stack.callback(journal.close)
            records = _Records(self.layout, checkpoints, journal, publish, first, plan.watch, score)
            stack.enter_context(self.stopper.signals.listening())
            steps = stack.enter_context(contextlib.closing(self._steps(plan, checkpoints)))
            state, stop = self._follow(steps, records)
            result = records.save(state)
        if stop > Stop.TIME:
            raise Stopped(f"{stop.name}: saved step {result[0]}; the same command continues", stop)
        return result

    def _follow(self, steps: Iterator, records: "_Records") -> tuple[State, Stop]:
        options, stop = self.options, Stop.NO
        state, _ = next(steps)
        for state, report in steps:
            step = records.add(report)
            stop = self.stopper.after(step)
            if stop or step == options.steps:
                records.log(state, scored=True)
                break
            saves = step % options.save_every == 0
            if step % options.log_every == 0 or (saves and records.is_scored):
                records.log(state, scored=saves)
            if saves:
                records.save(state)
        return state, stop

    def _steps(
        self, plan: Plan, checkpoints: Checkpoints
    ) -> Generator[tuple[State, Any], None, None]:
        """The first state, then each next one. None is valid once the next is asked for."""
        options, layout = self.options, self.layout
        constants, dials = layout.put_copies((plan.constants, dict(plan.dials)))
        init = jax.jit(lambda constants, seed: init_state(plan, constants, jax.random.key(seed)))
        seed = np.uint32(options.seed)
        shapes = init.eval_shape(constants, seed)
        shardings = layout.of_state(shapes)
        if checkpoints.latest is None:
            state = jax.jit(init, out_shardings=shardings)(constants, seed)
        else:
            state = checkpoints.restore(shapes, shardings)
        yield state, None

        compiled: dict[tuple, Callable] = {}
        steps = range(checkpoints.latest or 0, options.steps)
        if not steps:
            return

        def numbers_at(step: int) -> np.ndarray:
            rows = layout.own_rows(plan.stage_at(step).batches)
            return plan.batches_before(step) * options.batch + rows

        with self.sampler.batches(steps, lambda n: plan.stage_at(n).size, numbers_at) as data:
            for step, local in zip(steps, data, strict=True):
                examples = layout.put_examples(local)
                arguments = state, constants, examples, dials
                if (key := plan.place_of(step)) not in compiled:
                    phases, place = plan.phases_at(step), (key, *layout.devices, options.shard)
                    jitted = compile_step(plan, phases, layout, shardings, options.accumulate)
                    compiled[key] = self.programs.step(jitted, place, arguments)
                state, report = compiled[key](*arguments)
                yield state, report


class _Records:
    """Keeps the steps' reports on the devices until they are logged, and saves states."""

    def __init__(
        self,
        layout: Layout,
        checkpoints: Checkpoints,
        journal: Journal | None,
        publish: Publish,
        step: int,
        watch: Callable[[Tree], Terms],
        score: Score | None,
    ) -> None:
        self._watch, self._score, self.is_scored = watch, score, score is not None
        self._scores: dict[int, float] = {}
        self._layout, self._checkpoints, self._journal = layout, checkpoints, journal
        self._publish, self._step, self._began = publish, step, time.monotonic()
        self._reports: list[Report] = []

    def add(self, report: Report) -> int:
        self._reports.append(report)
        self._step += 1
        if len(self._reports) > _STEPS_AHEAD:
            # The devices stay busy, but a stop never has a long queue to wait for.
            jax.block_until_ready(self._reports[-1 - _STEPS_AHEAD])
        self._checkpoints.check()
        if self._journal:
            self._journal.advance()
        return self._step

    def log(self, state: State, scored: bool) -> None:
        """Each term's mean over the steps that had it, and the mean of the steps' sums."""
        reports: list[Any] = self._checked(state)
        self._reports = []
        rows = [{"loss": sum(report.terms.values()), **report.terms} for report in reports]
        names = dict.fromkeys(name for row in rows for name in row)
        means = {
            n: float(np.mean([row[n] for row in rows if n in row], dtype=float)) for n in names
        }
        means |= {name: float(value) for name, value in self._watch(state.buffers).items()}
        if scored and self._score:
            name, value = self._score(
                self._step, *self._layout.to_host((state.best, state.buffers))
            )
            self._scores, means[name] = {self._step: value}, value
        if self._journal:
            self._journal.log(self._step, time.monotonic() - self._began, means)

    def save(self, state: State) -> tuple[int, Groups, Tree]:
        self._checked(state)
        return self._store(self._step, state)

    def _store(self, step: int, state: State) -> tuple[int, Groups, Tree]:
        params, buffers = self._layout.to_host((state.best, state.buffers))
        self._checkpoints.save(step, state, self._scores.get(step))
        if self._journal and (picture := self._publish(step, params, buffers)) is not None:
            self._journal.show(step, picture)
        return step, params, buffers

    def _checked(self, state: State) -> list[Report]:
        """The reports since the last row, on the host. Raises if one is not finite."""
        reports = jax.device_get(self._reports)
        for good, (terms, norms) in enumerate(reports, self._step - len(reports)):
            values = terms | {f"the gradient of {group}": norm for group, norm in norms.items()}
            if bad := [name for name, value in values.items() if not np.isfinite(value)]:
                if good:
                    healthy = self._layout.put_copies(np.True_)
                    with contextlib.suppress(DivergenceError):  # Then the model before it stays.
                        self._store(good, state._replace(healthy=healthy))
                raise DivergenceError(
                    f"step {good + 1}: {bad[0]} is not finite"
                    + (f"; the state after step {good} is kept" if good else "")
                )
        return reports
