"""Neural style transfer for JAX. Each name is imported on first use, so that start-up is quick."""

import importlib
from typing import TYPE_CHECKING, Any

from nstjax import apps, methods
from nstjax.errors import DivergenceError, InputError, Interrupted, NstjaxError, Stopped

if TYPE_CHECKING:
    from nstjax.bench.compare import compare
    from nstjax.bench.evaluate import evaluate
    from nstjax.bench.sweep.job import sweep
    from nstjax.files.lpips import load_lpips
    from nstjax.files.vgg import load_vgg
    from nstjax.jobs.api import stylize, stylize_frames
    from nstjax.jobs.convert import import_model
    from nstjax.jobs.encode import encode
    from nstjax.jobs.evaluate import find_directions
    from nstjax.jobs.export import export
    from nstjax.jobs.generate import generate
    from nstjax.jobs.models import init, load, save
    from nstjax.jobs.project import project
    from nstjax.jobs.replay import replay
    from nstjax.jobs.steadiness import frame_difference, warping_error
    from nstjax.jobs.train import make_plan, train_model
    from nstjax.methods.plugins import add_method

# Joined here, at the top, so that the core imports no application.
methods.METHODS.update(apps.METHODS)

__all__ = [
    "DivergenceError",
    "InputError",
    "Interrupted",
    "NstjaxError",
    "Stopped",
    "add_method",
    "compare",
    "encode",
    "evaluate",
    "export",
    "find_directions",
    "frame_difference",
    "generate",
    "import_model",
    "init",
    "load",
    "load_lpips",
    "load_vgg",
    "make_plan",
    "project",
    "replay",
    "save",
    "stylize",
    "stylize_frames",
    "sweep",
    "train_model",
    "warping_error",
]

_HOMES = {
    "add_method": "methods.plugins",
    "compare": "bench.compare",
    "encode": "jobs.encode",
    "evaluate": "bench.evaluate",
    "export": "jobs.export",
    "find_directions": "jobs.evaluate",
    "frame_difference": "jobs.steadiness",
    "generate": "jobs.generate",
    "import_model": "jobs.convert",
    "init": "jobs.models",
    "load": "jobs.models",
    "load_lpips": "files.lpips",
    "load_vgg": "files.vgg",
    "make_plan": "jobs.train",
    "project": "jobs.project",
    "replay": "jobs.replay",
    "save": "jobs.models",
    "stylize": "jobs.api",
    "stylize_frames": "jobs.api",
    "sweep": "bench.sweep.job",
    "train_model": "jobs.train",
    "warping_error": "jobs.steadiness",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nstjax' has no attribute {name!r}")
    return getattr(importlib.import_module(f"nstjax.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
