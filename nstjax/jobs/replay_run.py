"""Trains a model again from what it records, and says whether the weights are the same."""

import contextlib
import logging
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL, model_file, read_header, read_model
from nstjax.files.reading import expanded
from nstjax.files.recipe import Fingerprint
from nstjax.jobs import input_index
from nstjax.jobs.provenance import machine
from nstjax.jobs.train import train_model
from nstjax.methods import find_method, plugins
from nstjax.runtime.devices import find_devices
from nstjax.train.run_folder import SETUPS
from nstjax.train.sources import is_data_set, open_pictures, open_source

_log = logging.getLogger(__name__)


def replay_run(
    run: Path, output: str | Path | None, inputs: Sequence[str | Path], progress: bool
) -> Any:
    header = read_header(path := model_file(run))
    method, recipe, steps = find_method(None, path), header.recipe, header.card.get("steps")
    if not (recipe and steps):
        raise InputError(f"{run}: was not trained by nstjax, so has no recipe")
    if not output or (Path(output) / RUN_MODEL).resolve() == path.resolve():
        raise InputError(f"-o: name a new folder for the replay of {run}")
    if recipe.get("plugin") != plugins.identity(method.name).get("plugin"):
        warnings.warn(f"{run} was trained by another version of {method.name}", stacklevel=3)
    setups = [one for one in header.card.get(SETUPS, ()) if one["after_step"] < steps]
    setups = setups or [{"after_step": 0}]
    device = find_devices(max(one.get("devices", 0) for one in setups) or None)[0]
    here = machine(device) | {"processes": 1}
    if other := {f"{k} {x[k]}" for x in setups for k in here if x.get(k, here[k]) != here[k]}:
        warnings.warn(
            f"{run} was made with {', '.join(sorted(other))}: it may differ", stacklevel=3
        )

    # An option that is newer than the model had its default there.
    defaults = type(method.training().preset("compact"))().model_dump(mode="json")
    options = {name: recipe.get(name, default) for name, default in defaults.items()}
    options |= _Finder(run, inputs, options["exclude"]).inputs(recipe) | {"minutes": None}
    reached = (
        Path(output, RUN_MODEL).exists() and read_header(Path(output, RUN_MODEL)).card["steps"]
    )
    for setup, end in zip(setups, [*(x["after_step"] for x in setups[1:]), steps], strict=True):
        if end == steps or end > reached:
            chosen = {name: setup[name] for name in ("devices", "shard", "remat") if name in setup}
            settings = options | chosen | {"steps": end}
            model = train_model(method.name, run=output, progress=progress, **settings)
    _compare(path, model_file(output))
    return model


class _Finder:
    """Finds each input by its checksum: where it was, among those given, or nearby."""

    def __init__(self, run: Path, given: Sequence[str | Path], exclude: Sequence[str]) -> None:
        self._run, self._given, self._exclude = run, given, exclude
        self._places = [*map(Path, given), run.parent, Path()]

    def inputs(self, recipe: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {
            name: self._file(name, value)
            for name, value in recipe.items()
            if name not in ("plugin", "terms") and re.fullmatch("[0-9a-f]{64}", str(value))
        }
        for name, wanted in recipe.items():
            if name != "style" and isinstance(wanted, dict):
                found[name] = self._folder(name, wanted, self._exclude if name == "content" else ())
        if isinstance(styles := recipe["style"], dict):
            return found | {"style": self._paintings(styles)}
        return found | {"style": [self._file("style", x["sha256"], x["name"]) for x in styles]}

    def _file(self, role: str, checksum: str | None, stem: str | None = None) -> Path:
        if checksum is None:
            raise InputError(f"{self._run}: its {role} was not a file, so it cannot be replayed")
        for path in input_index.candidates(checksum, self._places):
            # A style's name is its file's.
            is_named = stem in (None, path.stem)
            if is_named and path.is_file() and Fingerprint.of(path).sha256 == checksum:
                return path
        raise self._missing(" ".join(filter(None, (role, stem))), f"SHA-256 {checksum[:8]}")

    def _folder(self, role: str, wanted: dict[str, Any], exclude: Sequence[str]) -> str | Path:
        for place in (*input_index.noted(wanted["listing"]), *self._given):
            with contextlib.suppress(InputError):
                # The run's own samples may lie among the photos.
                source = open_source(place, exclude, self._run)
                if wanted.items() <= source.fingerprint.items():
                    return place if is_data_set(place) else Path(place)
        raise self._missing(role, f"{wanted['pictures']} pictures")

    def _paintings(self, wanted: dict[str, Any]) -> Sequence[str | Path]:
        files = [place for place in self._given if Path(place).is_file()]
        groups: list[Any] = [input_index.noted(wanted["listing"]), *zip(self._given), files]
        for group in groups:
            with contextlib.suppress(InputError):
                sources = [path for place in group for path in expanded(place, nested=True)]
                if wanted.items() <= open_pictures(sources, "style").fingerprint.items():
                    return list(group)
        raise self._missing("style", f"{wanted['pictures']} pictures")

    def _missing(self, role: str, mark: str) -> InputError:
        return InputError(
            f"{self._run}: its {role} ({mark}) has moved or changed; name it with --inputs"
        )


def _compare(first: Path, again: Path) -> None:
    """At the first one's precision. Codes are derived, or were added later."""
    stored, made = read_model(first)[1], read_model(again)[1]
    pairs = [(x, made[name].astype(x.dtype)) for name, x in stored.items() if name != "codes"]
    if all(np.array_equal(*pair) for pair in pairs):
        _log.info("The weights are the same as those of %s, bit for bit", first)
    else:
        apart = max(np.abs(np.subtract(*pair, dtype=float)).max() for pair in pairs)
        warnings.warn(
            f"the weights differ from those of {first} by up to {apart:.1e}", stacklevel=4
        )
