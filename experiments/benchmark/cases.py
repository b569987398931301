"""An input for every method, made from the two example pictures. Only its time is of interest."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy.io import wavfile

import nstjax
from experiments.benchmark.rows import PAINTING, PHOTO, fitted
from nstjax.methods import METHODS

USUAL, SMALL = (640, 427), (224, 150)
_RATE = 22_050
# These optimise for minutes, and all their steps are alike.
_FEW_STEPS = dict.fromkeys(("gatys", "semantic", "doodle", "portrait"), {"steps": 2, "coarsest": 0})  # noqa: RUF024
_FEW_STEPS |= {"attribute": {"steps": 2}, "deep-analogy": {}, "audio": {"steps": 10}}


class Case(NamedTuple):
    method: str
    content: Path
    styles: list[Any]
    options: dict[str, Any]


def usual_size(method: str) -> tuple[int, int]:
    return SMALL if method in _FEW_STEPS else USUAL


def case_of(method: str, size: tuple[int, int], folder: Path) -> Case:
    """Its files are written into the folder."""

    def saved(name: str, image: Image.Image) -> Path:
        image.save(path := folder / f"{name}-{image.width}.png", compress_level=1)
        return path

    row, options = METHODS[method], dict(_FEW_STEPS.get(method, {}))
    content = Image.fromarray(fitted(PHOTO, size))
    styles: list[Any] = row.styles[:1] if row.styles else [PAINTING]
    if method == "audio":
        count = round(5 * _RATE * np.prod(size) / np.prod(SMALL))
        paths = [folder / f"{name}-{size[0]}.wav" for name in ("content", "style")]
        for seed, (path, length) in enumerate(zip(paths, (count, 5 * _RATE), strict=True)):
            wavfile.write(path, _RATE, np.random.default_rng(seed).random(length, np.float32) - 0.5)
        return Case(method, paths[0], paths[1:], options)
    if method in _FEW_STEPS:
        options["size"] = max(size)
    if method == "auggan" or (row.family == "without networks" and _draws(method)):
        styles = []
    if row.trainable and not row.bundled:  # Untrained weights take as long as any.
        options["weights"] = folder / "model.safetensors"
        if not options["weights"].exists():
            nstjax.save(nstjax.init(method), options["weights"])
    if method in ("object", "garment"):
        options["masks"] = [saved("mask", _disc(size))]
    if method in ("semantic", "doodle"):
        options["style_labels"] = saved("style-labels", _disc(Image.open(PAINTING).size))
    if method == "semantic":
        options["labels"] = saved("labels", _disc(size))
    if method == "doodle":
        content = _disc(size)
    if method == "attribute":
        styles = [PHOTO, PAINTING]
    if method == "text-effects":
        content, glyph = _lettering("Fire", size), _lettering("S&", (400, 300))
        painting = Image.fromarray(fitted(PAINTING, glyph.size))
        effect = Image.composite(ImageOps.invert(painting), painting, glyph)
        styles, options["source"] = [saved("effect", effect)], saved("glyph", glyph)
    return Case(method, saved("content", content), styles, options)


def _draws(method: str) -> bool:
    return method in {row.name for row in nstjax.apps.drawing.METHODS}


def _disc(size: tuple[int, int]) -> Image.Image:
    image = Image.new("L", size)
    ImageDraw.Draw(image).ellipse([side * n / 5 for n in (1, 4) for side in size], 255)
    return image


def _lettering(text: str, size: tuple[int, int]) -> Image.Image:
    image, font = Image.new("L", size), ImageFont.load_default(size[1] // 2)
    middle = [side / 2 for side in size]
    ImageDraw.Draw(image).text(middle, text, 255, font, "mm", stroke_width=size[1] // 50)
    return image
