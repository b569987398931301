"""A run's folder belongs to one config, and to one training process at a time."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nstjax.errors import InputError
from nstjax.files.atomic import hold, write_atomically
from nstjax.files.model import RUN_MODEL
from nstjax.files.versioned import Format
from nstjax.options import flag
from nstjax.train.options import TrainOptions

FORMAT_VERSION = 1

CONFIG, METRICS = "config.json", "metrics.jsonl"
CHECKPOINTS, SAMPLES, TENSORBOARD = "checkpoints", "samples", "tensorboard"
BEST_MODEL, CRITIC_FILE = "best.safetensors", "critic.safetensors"
SETUPS = "setups"
_FORMAT = Format(
    "nstjax_run", FORMAT_VERSION, "run", "not the config of an nstjax run; choose another --run"
)
_WRITTEN = METRICS, CHECKPOINTS, SAMPLES, TENSORBOARD, RUN_MODEL, BEST_MODEL, CRITIC_FILE


def check_config(folder: Path, config: Mapping[str, Any], options: TrainOptions) -> None:
    """Refuse a folder that holds another run, or files that this one would replace.

    A run that never saved anything gives way.
    """
    path = folder / CONFIG
    if not path.exists():
        for name in _WRITTEN:
            if (folder / name).exists():
                raise InputError(f"{folder}: holds {name} but no {CONFIG}; choose another --run")
        return
    # An option that is newer than the run had its default there.
    stored = type(options)().model_dump(mode="json") | _FORMAT.fields(path)
    changed = [
        name
        for name in config
        if name not in options.RESUMABLE and not _agrees(stored.get(name), config[name])
    ]
    if changed and ((folder / RUN_MODEL).exists() or any(folder.rglob(f"{CHECKPOINTS}/*"))):
        shown = ["method"] if "method" in changed else changed
        listed = (
            f"{flag(n)} was {_short(stored.get(n))} and is {_short(config[n])}" for n in shown
        )
        raise InputError(
            f"{folder}: holds another run: {'; '.join(listed)}. Choose another --run, with "
            f"--weights {folder} to start from this one's model"
        )


@contextlib.contextmanager
def claim(
    folder: Path, config: Mapping[str, Any], options: TrainOptions, setup: dict[str, Any]
) -> Iterator[list[dict[str, Any]]]:
    """Hold the folder, and store the config in it. Gives each set-up that has trained the run."""
    with hold(folder, "another process is training this run"):
        check_config(folder, config, options)
        setups = _setups(folder, setup, options.steps)
        text = json.dumps({_FORMAT.key: FORMAT_VERSION, **config, SETUPS: setups}, indent=2)
        write_atomically(folder / CONFIG, text.encode() + b"\n")
        yield setups


def _agrees(stored: Any, given: Any) -> bool:
    """A fingerprint may have more parts than it had when the run began."""
    if isinstance(stored, dict) and isinstance(given, dict):
        return stored.items() <= given.items()
    return stored == given


def _setups(folder: Path, setup: dict[str, Any], steps: int) -> list[dict[str, Any]]:
    names = (path.name for path in folder.glob(f"{CHECKPOINTS}/*"))
    if not (step := max((int(name) for name in names if name.isdigit()), default=0)):
        return [setup | {"after_step": 0}]
    stored = json.loads((folder / CONFIG).read_bytes()).get(SETUPS, [{"after_step": 0}])
    earlier = [one for one in stored if one["after_step"] < step]
    if step >= steps or earlier[-1] == setup | {"after_step": earlier[-1]["after_step"]}:
        return earlier
    return [*earlier, setup | {"after_step": step}]


def _short(value: Any) -> str:
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {_short(part)}" for key, part in value.items()) + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(_short, value)) + "]"
    return value[:8] if isinstance(value, str) and len(value) == 64 else str(value)
