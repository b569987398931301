"""What a run notes beside its config, so that it can be replayed."""

import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import psutil

from nstjax.files.reading import is_path
from nstjax.jobs import input_index
from nstjax.jobs.train_request import Request
from nstjax.train.loop import Trainer
from nstjax.train.sources import is_data_set

_PACKAGES = "nstjax", "jax", "jaxlib", "flax", "optax", "grain", "numpy", "pillow"


def machine(device: jax.Device) -> dict[str, Any]:
    """What decides the rounding, and cannot be chosen."""
    found = {name: version(name) for name in _PACKAGES} | {"device": device.device_kind}
    if device.platform != "cpu":
        return found
    affinity = getattr(psutil.Process(), "cpu_affinity", None)
    cores = len(affinity()) if affinity else os.cpu_count()
    return found | {"architecture": platform.machine(), "cores": cores}


def setup_of(trainer: Trainer) -> dict[str, Any]:
    """The same, with what may change when a run is continued."""
    devices = trainer.layout.devices
    chosen = trainer.options.model_dump(include={"shard", "remat"})
    return machine(devices[0]) | {
        "devices": len(devices),
        "processes": jax.process_count(),
        **chosen,
    }


def remember_inputs(request: Request, config: Mapping[str, Any]) -> None:
    for source in filter(None, (request.source, request.judged)):
        name = source.name
        input_index.note(source.digest, [name if is_data_set(name) else Path(name)])
    paths = [Path(style) for style in request.given_styles if is_path(style)]
    if request.paintings:
        input_index.note(request.paintings.digest, paths)
    else:
        for path in paths:
            input_index.remember(path)
    for name, value in request.options:
        if isinstance(value, Path) and name != "held_out":
            stored = config[name]
            input_index.note(stored["listing"] if isinstance(stored, dict) else stored, [value])
