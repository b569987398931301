"""Stylises pictures: checks everything first, then paints on all devices and saves."""

import dataclasses
import logging
import os
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nstjax.errors import DivergenceError, InputError, Interrupted, NstjaxError
from nstjax.files.reading import Source, load_picture
from nstjax.files.recipe import Fingerprint, Recipe
from nstjax.files.writing import Output, file_id
from nstjax.jobs import input_index
from nstjax.jobs.progress import progress_bar, stop_requests
from nstjax.methods import controls
from nstjax.methods.base import Controls, Inputs, Method, Painter
from nstjax.picture import Picture, Size, scaled
from nstjax.runtime import cache, devices

_log = logging.getLogger(__name__)


class Task(NamedTuple):
    """One picture to make. `limit` ends it after that many steps, as an interruption did."""

    content: Source
    styles: Sequence[Source]
    masks: Sequence[Source] = ()
    output: Output | None = None
    limit: int | None = None


def run_tasks(
    tasks: Sequence[Task],
    method: Method,
    options: Controls,
    device_count: int | None = None,
    progress: bool = False,
    keep_going: bool = False,
) -> list[np.ndarray]:
    """The pictures; or, with `keep_going`, none kept in memory, and failures raised at the end."""
    sources = (source for task in tasks for source in (task.content, *task.styles, *task.masks))
    files = {file_id(Path(source)) for source in sources if _is_path(source)}
    for task in tasks:
        _shares(task, options)
        if task.output:
            task.output.check(files)
    guides = _load_guides(tasks)
    found = devices.find_devices(device_count)
    cache.keep_compiled_programs()
    failures: list[NstjaxError] = []

    with (
        devices.single_threaded_lapack(),
        stop_requests() as stop,
        progress_bar(len(tasks), progress) as advance,
    ):
        job = _Job(method, options, method.painter(options), guides, stop, advance)

        def work(task: Task) -> np.ndarray | None:
            try:
                picture = None if stop.is_set() else job.run(task)
            except NstjaxError as error:
                if not keep_going:
                    raise
                _log.error("%s", error)
                failures.append(error)
            return None if keep_going else picture

        pictures = [p for p in devices.spread(work, tasks, found) if p is not None]
    if stop.is_set():
        raise Interrupted(pictures)
    if failures:
        raise InputError(f"{len(failures)} of {len(tasks)} pictures failed, as listed above")
    return pictures


class _Outcome(NamedTuple):
    picture: np.ndarray
    stopped_after: int | None = None
    error: DivergenceError | None = None


@dataclasses.dataclass(frozen=True)
class _Job:
    """What the tasks of one call share."""

    method: Method
    options: Controls
    painter: Painter
    guides: dict[int, Picture]
    stop: threading.Event
    advance: Callable[[float], None]

    def run(self, task: Task) -> np.ndarray:
        styles, masks = (tuple(self.guides[id(s)] for s in g) for g in (task.styles, task.masks))
        content = load_picture(task.content, "content")
        inputs = Inputs(content, styles, _shares(task, self.options), masks)
        size = self._size(content)
        if task.output:
            task.output.check_size(size)
        # Made first, so that it describes the files as they were read.
        recipe = self._recipe(task, size, task.output) if task.output else None
        picture, steps, error = self._paint(inputs, size, task.limit)
        if task.output and recipe:
            text = recipe.model_copy(update={"stopped_after": steps}).text()
            _log.info("Saved %s", task.output.write(picture, text))
        if error:
            raise DivergenceError(f"{content.name}: {error}")
        return picture

    def _size(self, content: Picture) -> Size:
        if self.options.size:
            return scaled(content.size, self.options.size / max(content.size))
        return self.painter.size_for(content.size)

    def _paint(self, inputs: Inputs, size: Size, limit: int | None) -> _Outcome:
        self.painter.check(inputs, size)
        if self.options.strength == 0:
            self._announce(inputs.content, size)
            self.advance(1)
            return _Outcome(inputs.content.canvas(size).pixels)
        drafts = self.painter.paint(inputs, size, limit)
        draft, error = next(drafts), None
        self._announce(inputs.content, size)
        self.advance(0)
        try:
            while not self.stop.is_set() and (newer := next(drafts, None)):
                self.advance(newer.progress - draft.progress)
                draft = newer
        except DivergenceError as caught:
            if not draft.steps:
                raise DivergenceError(f"{inputs.content.name}: {caught}") from None
            error = caught
        picture = controls.finish(draft.image(), inputs, self.options.keep_colors)
        return _Outcome(picture, draft.steps if draft.progress < 1 else None, error)

    def _announce(self, content: Picture, size: Size) -> None:
        device = devices.current_device().device_kind
        shrunk = not self.options.size and size != content.size
        note = f" (reduced to suit it; --size {max(content.size)} is full size)" if shrunk else ""
        _log.info("Painting %s at %dx%d on %s%s", content.name, *size[::-1], device, note)

    def _recipe(self, task: Task, size: Size, output: Output) -> Recipe:
        files = {name: value for name, value in self.options if isinstance(value, Path)}
        options = self.options.model_dump(exclude=set(files)) | {"size": max(size)}
        return Recipe(
            method=self.method.name,
            options=options,
            content=_fingerprint(task.content),
            styles=[_fingerprint(style) for style in task.styles],
            masks=[_fingerprint(mask) for mask in task.masks],
            files={name: input_index.remember(path) for name, path in files.items()},
            stopped_after=None,
            bit_depth=output.bit_depth,
            made_with=environment(),
        )


def environment() -> dict[str, str]:
    """What must be the same for a recipe to give the very same pixels."""
    packages = {name: version(name) for name in ("nstjax", "jax")}
    return packages | {"device": devices.current_device().device_kind}


def _load_guides(tasks: Sequence[Task]) -> dict[int, Picture]:
    """Every style and mask, once, by the identity of its source."""
    styles = {id(source): source for task in tasks for source in task.styles}
    masks = {id(source): source for task in tasks for source in task.masks}
    guides = {key: load_picture(source, "style") for key, source in styles.items()}
    for style in guides.values():
        if style.has_alpha and not style.pixels[..., 3].any():
            raise InputError(f"{style.name}: is wholly transparent, and so has no style")
    return guides | {key: load_picture(source, "mask") for key, source in masks.items()}


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _fingerprint(source: Source) -> Fingerprint | None:
    return input_index.remember(Path(source)) if _is_path(source) else None


def _shares(task: Task, options: Controls) -> tuple[float, ...]:
    count = len(task.styles)
    weights = (1.0,) * count if options.style_weights is None else options.style_weights
    if len(weights) != count:
        raise InputError(f"--style-weights: {len(weights)} given for {count} styles")
    if count and not sum(weights):
        raise InputError("--style-weights: at least one must be above 0")
    if len(task.masks) not in (0, count):
        raise InputError(f"--masks: {len(task.masks)} given for {count} styles; give one for each")
    return tuple(weight / sum(weights) for weight in weights)
