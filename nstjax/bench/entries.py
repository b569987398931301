"""What can be compared: a method or a model with its options, or a folder of results."""

import collections
import functools
import os
import unicodedata
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.bench.pairs import Pair, Subject, fitted, readable
from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL, Style, read_header
from nstjax.files.reading import is_path, load_picture, pictures_in
from nstjax.files.recipe import Fingerprint
from nstjax.jobs.stylize import drafts_of, finished
from nstjax.methods import DEFAULT_PRESET, METHODS, find_method, plugins
from nstjax.methods.base import Controls, Inputs, Method, Painter
from nstjax.options import flag
from nstjax.picture import Picture

Given = str | Path | Mapping[str, Any]

_PATTERN = "{content}--{style}"
_SET_BY_THE_COMPARISON = {"size": "--size", "seed": "--seeds", "style_weights": "one style"}


class MethodEntry:
    def __init__(self, name: str, method: Method, options: dict[str, Any]) -> None:
        if taken := [key for key in options if key in _SET_BY_THE_COMPARISON]:
            raise InputError(
                f"{name}: takes no {flag(taken[0])}; all share {_SET_BY_THE_COMPARISON[taken[0]]}"
            )
        if method.job:
            raise InputError(f"{name}: makes no picture, so cannot be compared")
        self.name, self._method = name, method
        self._options = method.configure(options.pop("preset", DEFAULT_PRESET), options)
        self._trained: Sequence[Style] = ()
        self._takes_any = method.family == "any style" or not method.trainable
        if weights := getattr(self._options, "weights", None):
            header = read_header(weights)
            design: Any = method.training().design().changed(header.config, method.name)
            if not (design.needs_content and design.needs_style) and not self._takes_any:
                raise InputError(f"{name}: paints no photo in a style, so cannot be compared")
            self._takes_any |= bool(design.network(len(header.styles)).reads_styles)
            self._trained = header.styles
        self._trained_name = functools.cache(functools.partial(trained_name, self._trained))

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        files = {k: Fingerprint.of(x).sha256 for k, x in self._options if isinstance(x, Path)}
        options = self._options.model_dump(mode="json", exclude=set(_SET_BY_THE_COMPARISON))
        return {
            "method": self._method.name,
            **plugins.identity(self._method.name),
            **options,
            **files,
        }

    def among(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those that it can paint."""
        own = [pair for pair in pairs if self._takes_any or self._trained_name(pair.style)]
        if not own:
            names = ", ".join(style.name for style in self._trained)
            raise InputError(f"{self.name}: paints only {names}, and --style has no such file")
        return own

    def brush(self, seed: int) -> "Brush":
        assert self._method.painter
        options = self._options.changed({"seed": seed})
        return Brush(self._method.painter(options), options, self._trained_name)


def trained_name(trained: Sequence[Style], style: Subject) -> str | None:
    """By the file's checksum, or else by its name."""
    checksum = (
        Fingerprint.of(Path(style.source)).sha256 if trained and is_path(style.source) else ""
    )
    same = [one.name for one in trained if one.sha256 == checksum]
    named = [one.name for one in trained if one.name == style.name]
    return next(iter(same + named), None)


class Brush:
    """Paints as `nstjax.stylize` does. `losses` are the last picture's, by step, if it has any."""

    def __init__(
        self, painter: Painter, options: Controls, trained: Callable[[Subject], str | None]
    ) -> None:
        self._painter, self._options = painter, options
        self.losses: dict[int, float] = {}
        self.read = functools.lru_cache(64)(
            lambda x: painter.read_style(trained(x) or (x.rgb if x.square else x.source))
        )

    def __call__(self, rgb: np.ndarray, style: Subject) -> np.ndarray:
        inputs = Inputs(Picture(rgb, "photo"), (self.read(style),), (1.0,), ())
        inputs = self._painter.prepare(inputs)
        self.losses = {}
        for draft in drafts_of(self._painter, self._options, inputs, inputs.content.size):
            self.losses |= {} if draft.loss is None else {draft.steps: draft.loss}
        return finished(draft, inputs, self._options)


class FolderEntry:
    """Results that another tool made."""

    def __init__(self, name: str, folder: Path, options: dict[str, Any]) -> None:
        self.name, self.folder, self._pattern = name, folder, str(options.pop("pattern", _PATTERN))
        if options:
            raise InputError(f"{name}: a folder takes name and pattern, not {next(iter(options))}")
        if not all(field in self._pattern for field in ("{content}", "{style}")):
            raise InputError(f"{name}: its pattern needs both {{content}} and {{style}}")
        self._files = collections.defaultdict(list)
        for path in pictures_in(folder):
            self._files[_plain(readable(path.stem))].append(path)
        self.identity: dict[str, Any] = {}

    def among(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those that it has. Every file is read, so that a bad one is refused before any work."""
        if not (own := [pair for pair in pairs if self._files[self._stem(pair)]]):
            raise InputError(
                f"{self.folder}: holds no model, and no picture named like {self._stem(pairs[0])}; "
                "other names need FOLDER:pattern={content}_{style}"
            )
        sides = {max(self._read(pair).size) for pair in own}
        if other := sides - {own[0].photo.size}:
            warnings.warn(
                f"{self.folder}: has results of {max(other)} px, whose strokes change as they are "
                f"resized to --size {own[0].photo.size}",
                stacklevel=2,
            )
        files = (self._files[self._stem(pair)][0] for pair in own)
        self.identity = {"results": {readable(x.name): Fingerprint.of(x).sha256 for x in files}}
        return own

    def result(self, pair: Pair) -> np.ndarray:
        picture, photo = self._read(pair), pair.photo
        if photo.square:
            return fitted(picture, photo.size, square=True)
        return picture.canvas((photo.rgb.shape[0], photo.rgb.shape[1])).rgb

    def _read(self, pair: Pair) -> Picture:
        first, *more = self._files[self._stem(pair)]
        if more:
            raise InputError(f"{first}: {more[0].name} is a result of the same pair; remove one")
        picture, whole = load_picture(first), _aspect(pair.photo)
        # Networks round a side to their stride, which changes the shape a little.
        shapes = np.array([whole, 1][: 1 + pair.photo.square])
        if abs(np.log(picture.size[1] / picture.size[0] / shapes)).min() > 0.07:
            raise InputError(f"{first}: has another shape than the photo {pair.photo.name}")
        return picture

    def _stem(self, pair: Pair) -> str:
        parts = self._pattern.split("{content}")
        return _plain(pair.photo.name.join(x.replace("{style}", pair.style.name) for x in parts))


Entry = MethodEntry | FolderEntry


def read_entry(given: Given) -> Entry:
    """SOURCE or SOURCE:key=value,key=value; or a mapping, with SOURCE under "source"."""
    options = dict(given) if isinstance(given, Mapping) else _parsed(os.fspath(given))
    if not is_path(source := options.pop("source", None)):
        raise InputError(f"{given}: its source should be a method, a model, a run or a folder")
    shown = (f"{key}={value}" for key, value in options.items() if key not in ("name", "pattern"))
    path, is_method = Path(source), isinstance(source, str) and source in METHODS
    label = source if is_method else path.resolve().name.removesuffix(".safetensors")
    name = readable(str(options.pop("name", None) or " ".join([label, *shown])))
    if is_method:
        return MethodEntry(name, find_method(source), options)
    if not path.exists():
        raise InputError(f"{source}: is no model, run or folder, nor one of {', '.join(METHODS)}")
    if path.is_dir() and not (path / RUN_MODEL).exists():
        return FolderEntry(name, path, options)
    return MethodEntry(name, find_method(None, path), options | {"weights": path})


def _parsed(text: str) -> dict[str, Any]:
    source, colon, settings = text.rpartition(":")
    if not colon or "=" not in settings or os.path.exists(text):
        return {"source": text}
    options: dict[str, Any] = {"source": source}
    for setting in settings.split(","):
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{text}: {setting!r} should be key=value; a list is [a b]")
        is_list = value.startswith("[") and value.endswith("]") and key != "name"
        options[key.strip().replace("-", "_")] = value[1:-1].split() if is_list else value
    return options


@functools.lru_cache(64)
def _aspect(photo: Subject) -> float:
    height, width = load_picture(photo.source).size
    return width / height


def _plain(name: str) -> str:
    """macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name)
