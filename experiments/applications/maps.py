"""Rough label maps of the gallery's pictures, cropped to 4:3. Corners are x, y in hundredths."""

import numpy as np
from PIL import Image, ImageDraw

SKY, LAND, WATER, TREES, LIGHT = "#8ec8f0", "#b07840", "#2850a0", "#206030", "#f8e040"
_SIZE = 512, 384

SHAPES = {
    "landscape": [
        (LAND, "0 38 20 32 42 35 62 20 88 0 100 0 100 100 70 72 38 54 22 62 0 56"),
        (WATER, "0 56 22 62 38 54 70 72 100 100 0 100"),
        (LAND, "28 73 45 71 46 78 32 78"),
        (LAND, "50 69 62 66 71 71 60 77"),
        (LAND, "44 85 54 78 60 88 52 94"),
    ],
    "city": [(LAND, "0 31 100 32 100 100 0 100")],
    "signac": [
        (WATER, "0 56 100 56 100 100 0 100"),
        (LAND, "30 64 52 46 75 32 100 22 100 72 60 76"),
        (TREES, "46 46 58 10 78 0 100 0 100 22 75 32"),
    ],
    "starry": [
        (LAND, "0 78 55 72 80 60 100 50 100 100 0 100"),
        (TREES, "13 100 15 45 19 8 23 45 30 64 42 100"),
        (LIGHT, "82 12 86 4 96 4 99 14 96 27 86 27"),
        (LIGHT, "29 54 32 47 38 47 41 54 38 61 32 61"),
    ],
    "night doodle": [
        (LAND, "0 55 14 48 30 62 52 74 75 70 100 76 100 100 0 100"),
        (TREES, "66 100 72 55 77 14 82 50 90 100"),
        (TREES, "52 100 58 48 66 100"),
        (LIGHT, "10 20 14 10 24 10 28 20 24 31 14 31"),
        (LIGHT, "48 22 50 17 55 17 57 22 55 28 50 28"),
    ],
    "coast doodle": [
        (WATER, "0 58 100 58 100 100 0 100"),
        (LAND, "0 42 22 40 42 52 54 68 30 74 0 86"),
        (TREES, "0 8 12 4 26 14 36 30 38 48 22 40 0 42"),
        (LAND, "68 64 76 54 88 52 96 64"),
        (TREES, "76 54 78 38 86 34 90 44 88 52"),
    ],
}


def label_map(name: str, same: dict[str, str] | None = None) -> np.ndarray:
    """`same` gives some labels the colours of others."""
    return drawn([((same or {}).get(color, color), shape) for color, shape in SHAPES[name]], SKY)


def drawn(shapes: list[tuple[str, str]], ground: str) -> np.ndarray:
    image = Image.new("RGB", _SIZE, ground)
    for color, corners in shapes:
        points = np.array(corners.split(), float).reshape(-1, 2) * _SIZE / 100
        ImageDraw.Draw(image).polygon(points.ravel().tolist(), color)
    return np.asarray(image)
