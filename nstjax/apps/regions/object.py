"""One object only (after Castillo and others, 2017). Any other method does the painting."""

from collections.abc import Iterator
from typing import Any

from nstjax.apps.regions.cutout import with_clean_masks
from nstjax.apps.regions.options import ObjectOptions
from nstjax.errors import InputError
from nstjax.methods import DEFAULT_PRESET, find_method
from nstjax.methods.base import Controls, Draft, Inputs, Painter
from nstjax.picture import Size


class ObjectPainter(Painter):
    def __init__(self, options: ObjectOptions) -> None:
        method = find_method(options.by, options.model)
        if not method.painter or method.name == "object":
            raise InputError(f"--by: {method.name} cannot paint an object")
        shared = options.model_dump(include=set(Controls.model_fields))
        shared |= {"weights": options.model} if options.model else {}
        self._inner = method.painter(method.configure(DEFAULT_PRESET, shared))
        self._options = options

    def read_style(self, source: Any) -> Any:
        return self._inner.read_style(source)

    def prepare(self, inputs: Inputs) -> Inputs:
        return self._inner.prepare(with_clean_masks(inputs, self._options))

    def size_for(self, content: Size) -> Size:
        return self._inner.size_for(content)

    def check(self, inputs: Inputs, size: Size) -> None:
        self._inner.check(inputs, size)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        return self._inner.paint(inputs, size, limit)


PAINTER = ObjectPainter
