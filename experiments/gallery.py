"""What the scripts that make the networks' pictures share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from experiments.sides import ROOT

INSET = (90, 90)


def cell(
    painted: np.ndarray, size: tuple[int, int], styles: Sequence[Path], label: str = ""
) -> Image.Image:
    """A result, with up to two of its styles in the corners."""
    image = Image.fromarray(np.uint8(np.rint(painted * 255))).resize(size, Image.Resampling.LANCZOS)
    for index, style in enumerate(styles):
        inset = ImageOps.expand(ImageOps.contain(Image.open(style), INSET), 1, "white")
        image.paste(inset, (index * (size[0] - inset.width), size[1] - inset.height))
    ImageDraw.Draw(image).text((6, 4), label, font_size=16, stroke_width=2, stroke_fill="black")
    return image


def save(name: str, cells: list[Image.Image], columns: int) -> None:
    rows = [np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)]
    Image.fromarray(np.vstack(rows)).save(ROOT / f"docs/pictures/{name}.jpg", quality=85)
