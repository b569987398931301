"""The row of an application in the table of methods. Its file is imported on first use."""

from collections.abc import Mapping
from typing import Any

from nstjax.methods.base import Controls, Method, Painter
from nstjax.methods.feedforward.options import NetworkControls
from nstjax.methods.networks import module_of, network_method


def application(
    package: str,
    name: str,
    family: str,
    summary: str,
    presets: Mapping[str, Controls],
    **more: Any,
) -> Method:
    """Its module defines PAINTER, which takes the options. `more` are fields of `Method`."""

    def painter(options: Controls) -> Painter:
        return module_of(name, package).PAINTER(options)

    return Method(name, family, summary, presets, painter, **more)


def trained_application(
    package: str,
    module: str,
    name: str,
    family: str,
    summary: str,
    controls: type[NetworkControls],
    **more: Any,
) -> Method:
    """Its module defines TRAINABLE, and its controls make its painter."""
    return network_method(
        name, family, summary, controls, lambda: module_of(module, package).TRAINABLE, **more
    )
