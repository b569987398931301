"""What pictures and videos both need before any painting: checks, the painter, styles, recipes."""

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from nstjax.errors import InputError
from nstjax.files.reading import Source, Works, is_path, load_picture
from nstjax.files.recipe import Fingerprint, Recipe, StyleFiles
from nstjax.files.writing import FileId, Output, file_id
from nstjax.jobs import input_index
from nstjax.methods.base import Controls, Inputs, Method
from nstjax.options import Options
from nstjax.picture import Picture, Size, scaled
from nstjax.runtime import cache, devices

_log = logging.getLogger(__name__)


class Task(NamedTuple):
    """One picture or video. `limit` ends a picture after that many steps, as Ctrl-C did."""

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


class Studio:
    """What the tasks of one call share. Each style is read, and encoded, once."""

    def __init__(
        self, tasks: Sequence[Task], method: Method, options: Controls, device_count: int | None
    ) -> None:
        for task in tasks:
            shares_of(task, options)
        self.method, self.options = method, options
        self._masks = _once_each(tasks, "masks", lambda source: load_picture(source, "mask"))
        self.devices = devices.find_devices(device_count)
        cache.keep_compiled_programs()
        assert method.painter
        self.painter = method.painter(options)
        self._styles = _once_each(tasks, "styles", self.painter.read_style)
        self._remember = functools.cache(input_index.remember)

    def inputs(self, task: Task, content: Picture) -> Inputs:
        styles = tuple(self._styles[id(source)] for source in task.styles)
        masks = tuple(self._masks[id(source)] for source in task.masks)
        return self.painter.prepare(Inputs(content, styles, shares_of(task, self.options), masks))

    def size_for(self, content: Size) -> Size:
        if self.options.size:
            return scaled(content, self.options.size / max(content))
        return self.painter.size_for(content)

    def announce(self, name: str, content: Size, size: Size, device: str) -> None:
        shrunk = not self.options.size and size < content
        note = f" (reduced to suit it; --size {max(content)} is full size)" if shrunk else ""
        _log.info("Painting %s at %dx%d on %s%s", name, *size[::-1], device, note)

    def recipe(self, task: Task, size: Size, bit_depth: int) -> Recipe:
        files = self.options.inputs
        options = self.options.model_dump(exclude=set(files)) | {"size": max(size)}
        return Recipe(
            method=self.method.name,
            options=options,
            content=self._fingerprint(task.content),
            styles=[self._style(style) for style in task.styles],
            masks=[self._fingerprint(mask) for mask in task.masks],
            files={name: self._fingerprint(source) for name, source in files.items()},
            stopped_after=None,
            bit_depth=bit_depth,
            made_with=environment(),
        )

    def _style(self, style: Source) -> Any:
        if not isinstance(style, Works):
            return style if _is_name(style) else self._fingerprint(style)
        pictures, masks = ([*map(self._fingerprint, x)] for x in (style.pictures, style.masks))
        return StyleFiles(pictures=pictures, masks=masks)

    def _fingerprint(self, source: Source) -> Fingerprint | None:
        return self._remember(Path(source)) if is_path(source) else None


def input_files(tasks: Sequence[Task], options: Options) -> set[FileId | None]:
    sources = (source for task in tasks for source in task.sources)
    named = options.inputs.values()
    return {file_id(Path(source)) for source in (*sources, *named) if is_path(source)}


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
