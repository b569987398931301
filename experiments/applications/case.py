"""One use of an application: a row of its group's picture, and of the table of times."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps


class Case(NamedTuple):
    """Pictures are uint8 arrays. The first case of each method is timed.

    The content is at the method's usual size. `shown` are the inputs to inset in the result.
    """

    method: str
    content: np.ndarray
    styles: Sequence[Any] = ()
    options: Mapping[str, Any] = {}
    label: str = ""
    shown: Sequence[np.ndarray] = ()


def shared_picture(data: Path, name: str, size: tuple[int, int] | None = None) -> np.ndarray:
    """Of the showcase, such as "content/city", cropped to that width and height."""
    image = Image.open(data / "showcase" / f"{name}.jpg")
    return np.asarray(ImageOps.fit(image, size, Image.Resampling.LANCZOS) if size else image)
