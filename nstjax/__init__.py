"""Neural style transfer for JAX. Each name is imported on first use, so that start-up is quick."""

import importlib
from typing import TYPE_CHECKING, Any

from nstjax.errors import DivergenceError, InputError, Interrupted, NstjaxError

if TYPE_CHECKING:
    from nstjax.files.vgg import load_vgg
    from nstjax.jobs.api import stylize
    from nstjax.jobs.replay import replay

__all__ = [
    "DivergenceError",
    "InputError",
    "Interrupted",
    "NstjaxError",
    "load_vgg",
    "replay",
    "stylize",
]

_HOMES = {"load_vgg": "files.vgg", "replay": "jobs.replay", "stylize": "jobs.api"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nstjax' has no attribute {name!r}")
    return getattr(importlib.import_module(f"nstjax.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
