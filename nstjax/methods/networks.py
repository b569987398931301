"""The row of a trained network in the table of methods. Its file is imported on first use."""

import dataclasses
import functools
import importlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from nstjax.errors import InputError
from nstjax.files.model import bundled_model, read_header
from nstjax.methods.base import Method, Painter
from nstjax.methods.feedforward.options import NetworkControls

if TYPE_CHECKING:
    from nstjax.methods.feedforward.model import Model
    from nstjax.methods.trainable import Trainable


def network_method(
    name: str,
    family: str,
    summary: str,
    controls: type[NetworkControls] = NetworkControls,
    trainable: Callable[[], "Trainable"] | None = None,
    **more: Any,
) -> Method:
    """Without `trainable`, it is one of the core's, and has a bundled model.

    `more` are fields of `Method`.
    """
    more = more if trainable else {"bundled": bundled_model(name), **more}
    trainable = trainable or functools.partial(_trainable, name)

    def load(options: NetworkControls) -> "Model":
        from nstjax.methods.storage import load_bundled, load_model

        assert options.weights
        if (found := read_header(options.weights).method) != name:
            raise InputError(f"{options.weights}: is a model of {found}, not of {name}")
        is_bundled = options.weights == more.get("bundled")
        return (load_bundled if is_bundled else load_model)(options.weights, trainable().design)

    def painter(options: NetworkControls) -> Painter:
        return options.painter(load(options))

    presets = {"default": controls()}
    return Method(name, family, summary, presets, painter, trainable, load=load, **more)


def generative_method(name: str, summary: str, more_presets: Iterable[str]) -> Method:
    """It paints no photo, so has no presets for that."""
    method = network_method(name, "generative", summary)
    for_training = (*method.training_presets, *more_presets)
    return dataclasses.replace(method, presets={}, painter=None, training_presets=for_training)


def module_of(name: str, package: str = "nstjax.methods") -> Any:
    """The method `a-b` is defined in `a_b.py`."""
    return importlib.import_module(f"{package}.{name.replace('-', '_')}")


def _trainable(name: str) -> "Trainable":
    return module_of(name).TRAINABLE
