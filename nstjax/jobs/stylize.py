"""Stylises pictures: checks everything first, then paints on all devices and saves."""

import dataclasses
import functools
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nstjax.errors import DivergenceError, InputError, Interrupted, NstjaxError
from nstjax.files.reading import Source, Works, is_path, load_picture
from nstjax.files.recipe import Fingerprint, Recipe, StyleFiles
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

    @property
    def sources(self) -> Iterator[Source]:
        yield from (self.content, *self.masks)
        for style in self.styles:
            yield from (*style.pictures, *style.masks) if isinstance(style, Works) else (style,)


def run_tasks(
    tasks: Sequence[Task],
    method: Method,
    options: Controls,
    device_count: int | None = None,
    progress: bool = False,
    keep_going: bool = False,
) -> list[np.ndarray]:
    """The pictures; or, with `keep_going`, none kept in memory, and failures raised at the end."""
    sources = (source for task in tasks for source in task.sources)
    named = (value for _, value in options if isinstance(value, Path))
    files = {file_id(Path(source)) for source in (*sources, *named) if is_path(source)}
    for task in tasks:
        shares_of(task, options)
        if task.output:
            task.output.check(files)
    masks = _once_each(tasks, "masks", lambda source: load_picture(source, "mask"))
    found = devices.find_devices(device_count)
    cache.keep_compiled_programs()
    painter = method.painter(options)
    styles = _once_each(tasks, "styles", painter.read_style)
    failures: list[NstjaxError] = []

    with (
        devices.single_threaded_lapack(),
        stop_requests() as stop,
        progress_bar(len(tasks), progress) as advance,
    ):
        job = _Job(method, options, painter, styles, masks, stop, advance)

        def work(task: Task, turn: AbstractContextManager) -> np.ndarray | None:
            try:
                picture = None if stop.is_set() else job.run(task, turn)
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
    picture: np.ndarray | None
    stopped_after: int | None = None
    error: DivergenceError | None = None


@dataclasses.dataclass(frozen=True)
class _Job:
    """What the tasks of one call share."""

    method: Method
    options: Controls
    painter: Painter
    styles: dict[int, Any]
    masks: dict[int, Picture]
    stop: threading.Event
    advance: Callable[[float], None]
    remember: Callable[[Path], Fingerprint] = dataclasses.field(
        default_factory=lambda: functools.cache(input_index.remember)
    )

    def run(self, task: Task, turn: AbstractContextManager) -> np.ndarray | None:
        """Files are read and written outside the `turn` on the device, while it paints another."""
        styles = tuple(self.styles[id(source)] for source in task.styles)
        masks = tuple(self.masks[id(source)] for source in task.masks)
        content = load_picture(task.content, "content")
        inputs = Inputs(content, styles, shares_of(task, self.options), masks)
        size = self._size(content)
        if task.output:
            task.output.check_size(size)
        # Made first, so that it describes the files as they were read.
        recipe = self._recipe(task, size, task.output) if task.output else None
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
        self.advance(draft.progress)
        try:
            while not self.stop.is_set() and (newer := next(drafts, None)):
                self.advance(newer.progress - draft.progress)
                draft = newer
        except DivergenceError as caught:
            if not draft.steps:
                return _Outcome(None, error=caught)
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
            content=self._fingerprint(task.content),
            styles=[self._style(style) for style in task.styles],
            masks=[self._fingerprint(mask) for mask in task.masks],
            files={name: self.remember(path) for name, path in files.items()},
            stopped_after=None,
            bit_depth=output.bit_depth,
            made_with=environment(),
        )

    def _style(self, style: Source) -> Any:
        if not isinstance(style, Works):
            return style if _is_name(style) else self._fingerprint(style)
        pictures, masks = ([*map(self._fingerprint, x)] for x in (style.pictures, style.masks))
        return StyleFiles(pictures=pictures, masks=masks)

    def _fingerprint(self, source: Source) -> Fingerprint | None:
        return self.remember(Path(source)) if is_path(source) else None


def _is_name(style: Source) -> bool:
    """Of a trained style: the painter has accepted it, and it is no file."""
    return isinstance(style, int) or (isinstance(style, str) and not Path(style).is_file())


def environment() -> dict[str, str]:
    """What must be the same for a recipe to give the very same pixels."""
    packages = {name: version(name) for name in ("nstjax", "jax")}
    return packages | {"device": devices.current_device().device_kind}


def _once_each(tasks: Sequence[Task], role: str, read: Callable[[Source], Any]) -> dict[int, Any]:
    """Every style or mask, by the identity of its source."""
    sources = {id(source): source for task in tasks for source in getattr(task, role)}
    return {key: read(source) for key, source in sources.items()}


def shares_of(task: Task, options: Controls) -> tuple[float, ...]:
    count = len(task.styles) or min(len(task.masks), 1)  # A model's only style may go unnamed.
    weights = (1.0,) * count if options.style_weights is None else options.style_weights
    if len(weights) != count:
        raise InputError(f"--style-weights: {len(weights)} given for {count} styles")
    if count and not sum(weights):
        raise InputError("--style-weights: at least one must be above 0")
    if len(task.masks) not in (0, count):
        raise InputError(f"--masks: {len(task.masks)} given for {count} styles; give one for each")
    return tuple(weight / sum(weights) for weight in weights)
