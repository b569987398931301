"""What the scripts that make the pictures share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from experiments import ROOT

INSET = (90, 90)
QUALITY = 66


def cell(
    painted: np.ndarray, size: tuple[int, int], styles: Sequence[Path | np.ndarray], label: str = ""
) -> Image.Image:
    """A result, with up to three of its inputs along the lower edge."""
    image = Image.fromarray(np.uint8(np.rint(painted * 255))).resize(size, Image.Resampling.LANCZOS)
    for index, style in enumerate(styles):
        shown = Image.open(style) if isinstance(style, Path) else Image.fromarray(style)
        inset = ImageOps.expand(ImageOps.contain(shown, INSET), 1, "white")
        left = index * (size[0] - inset.width) // max(len(styles) - 1, 1)
        image.paste(inset, (left, size[1] - inset.height))
    ImageDraw.Draw(image).text((6, 4), label, font_size=16, stroke_width=2, stroke_fill="black")
    return image


def save(name: str, cells: list[Image.Image], columns: int) -> None:
    rows = [np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)]
    Image.fromarray(np.vstack(rows)).save(
        ROOT / f"docs/pictures/{name}.webp", quality=QUALITY, method=6
    )
