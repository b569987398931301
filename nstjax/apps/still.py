"""The painter of an application that makes its picture in one go."""

import abc
import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from nstjax.errors import InputError
from nstjax.methods import controls
from nstjax.methods.base import Draft, Filming, Inputs, Moment, Painter
from nstjax.picture import Size


class StillPainter(Painter):
    """`styles` say what each STYLE argument is. The strength fades from the content to `render`."""

    styles: ClassVar[tuple[str, ...]] = ()
    bytes_per_pixel: ClassVar[int] = 100

    def __init__(self, options: Any) -> None:
        self.options = options

    @abc.abstractmethod
    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        """Float32 RGB of that size. Masks, alpha and `keep_colors` are applied afterwards."""

    def check(self, inputs: Inputs, size: Size) -> None:
        if len(inputs.styles) != len(self.styles):
            wanted = ", then ".join(self.styles) or "none"
            raise InputError(f"STYLE: {len(inputs.styles)} given; this method takes {wanted}")
        needed = math.prod(size) * self.bytes_per_pixel
        controls.check_memory(needed, size, self.options, on_host=True)

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        painted = self._picture(inputs, size)
        yield Draft(1, 1.0, lambda: painted)

    def film(
        self, moments: Iterator[Moment], inputs: Inputs, filming: Filming
    ) -> Iterator[tuple[Moment, np.ndarray]]:
        from nstjax.video.smoothing import Smoother  # Pictures need not wait for OpenCV.

        smoother = Smoother()
        for moment in moments:
            painted = self._picture(inputs._replace(content=moment.content), filming.size)
            yield moment, smoother.blend(painted, moment.change)

    def _picture(self, inputs: Inputs, size: Size) -> np.ndarray:
        painted = self.render(inputs, size).clip(0, 1)
        return controls.at_strength(painted, inputs.content, self.options.strength)
