"""The row of an application in the table of methods. Its file is imported on first use."""

from collections.abc import Mapping
from typing import Any

from nstjax.methods.base import Controls, Method, Painter
from nstjax.methods.networks import module_of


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
