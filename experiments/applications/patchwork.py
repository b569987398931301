"""Quilting, image analogies, text effects and deep image analogy."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from experiments.applications import glyphs
from experiments.applications.case import Case, shared_picture

CELL, COLUMNS = (360, 270), 3
USUAL = (1024, 768)
SKY, SEA, ROCKS, TREES = (200, 230, 255), (20, 60, 200), (220, 110, 30), (20, 130, 40)


def label_map(
    *regions: tuple[tuple[int, int, int], list[int]], size: tuple[int, int]
) -> np.ndarray:
    """Polygons over the sky. Their corners are x, y, x, y ... in hundredths of the sides."""
    image = Image.new("RGB", size, SKY)
    for color, corners in regions:
        points = np.reshape(corners, (-1, 2)) * size / 100
        ImageDraw.Draw(image).polygon(points.ravel().tolist(), color)
    return np.asarray(image)


def by_numbers(signac: np.ndarray) -> Case:
    known = label_map(
        (SEA, [0, 55, 100, 55, 100, 100, 0, 100]),
        (TREES, [47, 52, 51, 31, 60, 21, 67, 20, 70, 7, 82, 0, 100, 0, 100, 52]),
        (ROCKS, [42, 57, 56, 48, 68, 38, 80, 32, 100, 26, 100, 100, 62, 100, 68, 76, 52, 66]),
        ((0, 0, 0), [0, 10, 8, 10, 16, 50, 16, 74, 0, 74]),
        size=signac.shape[1::-1],
    )
    wanted = label_map(
        (SEA, [0, 52, 100, 52, 100, 100, 0, 100]),
        (TREES, [0, 8, 12, 5, 24, 14, 33, 30, 36, 52, 0, 52]),
        (ROCKS, [0, 36, 18, 38, 36, 48, 46, 60, 30, 70, 14, 86, 0, 90]),
        (TREES, [66, 56, 68, 36, 76, 26, 86, 30, 91, 56]),
        (ROCKS, [57, 64, 66, 52, 78, 47, 91, 52, 97, 65, 78, 71]),
        size=USUAL,
    )
    options = {"preset": "texture-by-numbers", "source": known}
    return Case(
        "analogies", wanted, [signac], options, "texture-by-numbers", [known, signac, wanted]
    )


def cases(data: Path, work: Path) -> list[Case]:
    def photo(name: str, size: tuple[int, int] = USUAL) -> np.ndarray:
        return shared_picture(data, f"content/{name}", size)

    def pair(
        method: str, content: np.ndarray, style: np.ndarray, label: str = "", **options: object
    ) -> Case:
        return Case(method, content, [style], options, label, [content, style])

    def lettering(text: np.ndarray, effect: np.ndarray) -> Case:
        return Case("text-effects", text, [effect], {"source": glyph}, shown=[effect])

    def painting(name: str) -> np.ndarray:
        return np.asarray(Image.open(next((data / "paintings").glob(f"{name}*"))))

    gogh, klimt, signac, piranesi = (
        shared_picture(data, f"styles/{name}")
        for name in (
            "van-gogh_starry-night",
            "klimt_the-kiss",
            "signac_la-calanque",
            "piranesi_carceri",
        )
    )
    flowers = klimt[800:1000, 150:417]
    glyph = glyphs.plain("S&", glyphs.SANS, (640, 480), 330, 0.06)
    flames, meadow = glyphs.flames(glyph), glyphs.meadow(glyph, flowers)
    face = shared_picture(data, "content/portrait")[40:564]
    manet = painting("edouard-manet_portrait-of-a-woman-with")[38:215, 32:288]
    return [
        pair("quilting", photo("raccoon"), gogh),
        pair("quilting", face, piranesi),
        Case("quilting", flowers, [], {"size": 600}, "quilting, no style", [flowers]),
        pair("analogies", photo("raccoon"), gogh),
        pair("analogies", photo("eiffel_tower"), gogh, style_scale=1.3),
        by_numbers(signac),
        lettering(glyphs.plain("Fire", glyphs.SERIF, USUAL, 370, 0.04), flames),
        lettering(255 - glyphs.plain("火焰", glyphs.CHINESE, USUAL, 440, 0.04), flames),
        lettering(255 - glyphs.plain("春", glyphs.CHINESE, USUAL, 640), meadow),
        pair(
            "deep-analogy",
            photo("landscape", (448, 336)),
            painting("claude-monet_rocks-at-port"),
        ),
        pair("deep-analogy", face, manet),
        pair(
            "deep-analogy",
            photo("eiffel_tower"),
            photo("city"),
            "deep-analogy, photo",
            preset="photo",
        ),
    ]
