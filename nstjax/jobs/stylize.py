"""Stylises pictures: checks everything first, then paints on all devices and saves."""

import dataclasses
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from nstjax.errors import DivergenceError, InputError, Interrupted, NstjaxError
from nstjax.files.reading import load_picture
from nstjax.jobs.progress import progress_bar, stop_requests
from nstjax.jobs.studio import Studio, Task, input_files
from nstjax.methods import controls
from nstjax.methods.base import Controls, Draft, Inputs, Method, Painter
from nstjax.ops import rows
from nstjax.picture import Size
from nstjax.runtime import devices

_log = logging.getLogger(__name__)


def run_tasks(
    tasks: Sequence[Task],
    method: Method,
    options: Controls,
    device_count: int | None = None,
    progress: bool = False,
    keep_going: bool = False,
) -> list[np.ndarray]:
    """The pictures; or, with `keep_going`, none kept in memory, and failures raised at the end."""
    files = input_files(tasks, options)
    for task in tasks:
        if task.output:
            task.output.check(files)
    studio = Studio(tasks, method, options, device_count)
    # Only when asked: a picture of the usual size is sooner done on one device.
    sharing = studio.devices if device_count and len(tasks) == 1 else studio.devices[:1]
    failures: list[NstjaxError] = []

    with (
        devices.single_threaded_lapack(),
        rows.split_over(sharing),
        stop_requests() as stop,
        progress_bar(len(tasks), progress) as advance,
    ):
        job = _Job(studio, stop, advance)

        def work(task: Task, turn: AbstractContextManager) -> np.ndarray | None:
            try:
                picture = None if stop.is_set() else job.run(task, turn)
            except NstjaxError as error:
                if not keep_going:
                    raise
                _log.error("%s", error)
                failures.append(error)
            return None if keep_going else picture

        pictures = [p for p in devices.spread(work, tasks, studio.devices) if p is not None]
    if stop.is_set():
        raise Interrupted(pictures)
    if failures:
        raise InputError(f"{len(failures)} of {len(tasks)} pictures failed, as listed above")
    return pictures


def drafts_of(
    painter: Painter, options: Controls, inputs: Inputs, size: Size, limit: int | None = None
) -> Iterator[Draft]:
    painter.check(inputs, size)
    if options.strength == 0:
        return iter([Draft(0, 1.0, lambda: inputs.content.canvas(size).pixels)])
    return painter.paint(inputs, size, limit)


def finished(draft: Draft, inputs: Inputs, options: Controls) -> np.ndarray:
    image = draft.image()
    return controls.finish(image, inputs, options.keep_colors) if options.strength else image


class _Outcome(NamedTuple):
    picture: np.ndarray | None
    stopped_after: int | None = None
    error: DivergenceError | None = None


@dataclasses.dataclass(frozen=True)
class _Job:
    studio: Studio
    stop: threading.Event
    advance: Callable[[float], None]

    def run(self, task: Task, turn: AbstractContextManager) -> np.ndarray | None:
        """Files are read and written outside the `turn` on the device, while it paints another."""
        content = load_picture(task.content, "content")
        inputs, size = self.studio.inputs(task, content), self.studio.size_for(content.size)
        if task.output:
            task.output.check_size(size)
        # Made first, so that it describes the files as they were read.
        recipe = self.studio.recipe(task, size, task.output.bit_depth) if task.output else None
        with turn:
            if self.stop.is_set():
                return None
            picture, steps, error = self._paint(inputs, size, task.limit)
        if task.output and recipe and picture is not None:
            text = recipe.model_copy(update={"stopped_after": steps}).text()
            _log.info("Saved %s", task.output.write(picture, text))
        if error:
            raise DivergenceError(f"{content.name}: {error}")
        assert picture is not None
        return picture

    def _paint(self, inputs: Inputs, size: Size, limit: int | None) -> _Outcome:
        painter, options, content = self.studio.painter, self.studio.options, inputs.content
        device = devices.current_device().device_kind
        device = device if rows.parts() == 1 else f"{rows.parts()} x {device}, by rows"
        drafts = drafts_of(painter, options, inputs, size, limit)
        draft, error = next(drafts), None
        self.studio.announce(content.name, content.size, size, device)
        self.advance(draft.progress)
        try:
            while not self.stop.is_set() and (newer := next(drafts, None)):
                self.advance(newer.progress - draft.progress)
                draft = newer
        except DivergenceError as caught:
            if not draft.steps:
                return _Outcome(None, error=caught)
            error = caught
        picture = finished(draft, inputs, options)
        return _Outcome(picture, draft.steps if draft.progress < 1 else None, error)
