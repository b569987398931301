"""Makes a trial of each point of a search. Every option is checked here."""

import difflib
import json
import os
import shlex
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pydantic

from nstjax.bench.options import CompareOptions
from nstjax.bench.output import folder_name
from nstjax.bench.sweep.search import TABLES, Search, Values
from nstjax.errors import InputError
from nstjax.jobs.train_request import read_options
from nstjax.methods import DEFAULT_PRESET, find_method
from nstjax.options import Options, flag
from nstjax.train.sources import is_data_set

_PAINTED_SIDE = 512
_QUICK = {"metrics": ("vgg", "ssim"), "styles": 4}
_UNCOMPILED = {"seed", "steps", "minutes", "log_every", "save_every", "held_out", "terms"}


class Given(Options):
    """What `nstjax train` takes beside a method's options."""

    method: str = ""
    preset: str | None = None
    content: str | Path | None = None
    style: tuple[str | Path, ...] = ()
    devices: int = pydantic.Field(default=1, ge=1, le=1024)


class Trial(pydantic.BaseModel, frozen=True):
    """Plain data, for another process. `changes` are to the preset, with absolute paths.

    A method that trains makes a run, and any other paints the pairs.
    """

    name: str
    varied: Values
    method: str
    preset: str
    content: str | None
    style: list[str]
    devices: int
    changes: Values
    compare: Values

    @property
    def trains(self) -> bool:
        return find_method(self.method).trainable is not None

    def options(self) -> Any:
        if self.trains:
            return read_options(self.method, self.preset, self.changes, None)
        return find_method(self.method).configure(self.preset, self.changes)

    def program(self) -> str:
        """The same for trials that differ only in numbers, but for whether those are zero."""
        fixed = {k: x for k, x in self.options() if k not in _UNCOMPILED}
        fixed = {k: bool(x) if isinstance(x, float) else x for k, x in fixed.items()}
        return json.dumps([self.method, self.devices, len(self.style), fixed], default=str)

    def command(self, folder: Path) -> str:
        """The one that gives the same result alone."""
        if self.trains:
            words = ["train", self.method, "--run", str(folder / self.name)]
            given = {"content": self.content, "style": self.style, "devices": self.devices}
        else:
            words = ["stylize", str(self.content), *self.style, "-o", "OUT"]
            given = {"method": self.method, "size": self.options().size or _PAINTED_SIDE}
        for name, value in ({"preset": self.preset} | given | self.changes).items():
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
            elif value not in (None, []):
                words += [flag(name), *map(str, value if isinstance(value, list) else [value])]
        return shlex.join(["nstjax", *words])


def trials_of(search: Search) -> list[Trial]:
    """Points that are the same give one trial."""
    try:
        trials = [_trial(search, point) for point in search.points]
    except InputError as error:
        raise InputError(f"{search.name}: {error}") from None
    return list({trial.name: trial for trial in trials}.values())


def name_of(varied: Mapping[str, Any]) -> str:
    """Of a trial's folder. It does not depend on the other trials, so a grid may grow."""
    parts = [(flag(key)[2:], _words(value)) for key, value in varied.items()]
    shown = (f"{key}={'+'.join(map(_stem, words))}" for key, words in parts)
    exact = (f"{key}={'+'.join(words)}" for key, words in parts)
    return folder_name("_".join(shown) or "trial", "_".join(exact) or "trial")


def _trial(search: Search, point: Values) -> Trial:
    values = search.shared | point
    if "method" not in values:
        raise InputError('names no method, such as method = "johnson", above the tables')
    given = _changed(Given(), {k: values.pop(k) for k in Given.model_fields if k in values})
    method = find_method(given.method)
    preset = given.preset or ("compact" if method.trainable else DEFAULT_PRESET)
    start = method.training().preset(preset) if method.trainable else method.configure(preset, {})
    content = given.content and str(given.content)
    trial = Trial(
        name=name_of(point),
        varied=json.loads(json.dumps(point, default=str)),
        method=method.name,
        preset=preset,
        content=content if not content or is_data_set(content) else str(search.path(content)),
        style=[str(search.path(style)) for style in given.style],
        devices=given.devices,
        changes=_located(search, start, values, (*Given.model_fields, *TABLES)),
        compare={},
    )
    return trial.model_copy(update={"compare": _scoring(search, trial)})


def _scoring(search: Search, trial: Trial) -> Values:
    """The options of `compare`, with any content and style of its own."""
    options, given = trial.options(), dict(search.compare)
    if "seeds" in given and not trial.trains:
        raise InputError("[compare] seeds: is for trained models; put seed into [grid]")
    inputs = {
        name: [str(search.path(path)) for path in _words(given.pop(name))]
        for name in ("content", "style")
        if name in given
    }
    if trial.trains:
        own = _QUICK | {"photos": None if "content" in inputs else 4}
        own |= {"styles": None} if "style" in inputs else {}
    elif inputs:
        raise InputError(f"[compare] {next(iter(inputs))}: {trial.method} paints those at the top")
    else:
        own = {"metrics": _QUICK["metrics"], "square": False, "seeds": options.seed}
        given |= {"size": options.size or given.get("size", _PAINTED_SIDE)}
    encoder = _located(search, CompareOptions(), search.shared, only="encoder")
    return _located(search, CompareOptions(), own | encoder | given, ("content", "style")) | inputs


def _located(
    search: Search, start: Options, values: Values, more: tuple[str, ...] = (), only: str = ""
) -> Values:
    """The values as JSON, once they are checked, with their paths made absolute."""
    values = {key: value for key, value in values.items() if only in ("", key)}
    changed = _changed(start, values, more)
    paths = {k: str(search.path(x)) for k, x in changed if k in values and isinstance(x, Path)}
    return changed.model_dump(mode="json", include=set(values)) | paths


def _changed(start: Any, values: Values, more: tuple[str, ...] = ()) -> Any:
    fields = type(start).model_fields
    for key in values.keys() - fields.keys():
        close = difflib.get_close_matches(key, [*fields, *more], 1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join([*more, *fields])}"
        raise InputError(f"unknown key {key!r}; {hint}")

    def listed(key: str, value: Any) -> Any:
        kinds = fields[key].annotation, *typing.get_args(fields[key].annotation)
        is_list = any(typing.get_origin(kind) is tuple for kind in kinds)
        return [value] if is_list and not isinstance(value, list | tuple | None) else value

    return start.changed({key: listed(key, value) for key, value in values.items()})


def _words(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(x).lower() if isinstance(x, bool) else str(x) for x in values]


def _stem(word: str) -> str:
    try:
        float(word)
    except ValueError:
        return os.path.splitext(os.path.basename(word.rstrip("/")))[0]
    return word
