"""Makes the pictures of docs/gatys.md, in about fifteen minutes on two cores.

    python -m experiments.gatys_pictures SHOWCASE WORK

SHOWCASE has the folders content/ and styles/, with the files that docs/pictures/README.md credits.
Single results are kept in WORK, and not made again.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import nstjax
from experiments.gallery import save

PAIRS = {
    "golden_gate": "van-gogh_starry-night",
    "portrait": "kandinsky_composition-vii",
    "eiffel_tower": "hokusai_great-wave",
    "landscape": "munch_the-scream",
    "raccoon": "signac_la-calanque",
    "city": "picabia_edtaonisl",
    "night": "turner_shipwreck-of-the-minotaur",
    "bakery": "klimt_the-kiss",
}


def fitted(path: Path, size: tuple[int, int]) -> Image.Image:
    return ImageOps.fit(Image.open(path), size, Image.Resampling.LANCZOS)


def painted(path: Path, *inputs: object, **options: object) -> Image.Image:
    if not path.exists():
        start = {} if "preset" in options else {"start": "recolored", "coarsest": 128}
        nstjax.stylize(*inputs, method="gatys", output=path, **start, **options)
    return Image.open(path)


def save_grid(tiles: Sequence[Image.Image], columns: int, name: str) -> None:
    width, height = (side + 6 for side in tiles[0].size)
    sheet = Image.new("RGB", (columns * width - 6, len(tiles) // columns * height - 6), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % columns * width, index // columns * height))
    save(name, [sheet], 1)


def gallery(showcase: Path, work: Path) -> None:
    tiles = []
    for content, style in PAIRS.items():
        paths = showcase / "content" / f"{content}.jpg", showcase / "styles" / f"{style}.jpg"
        tile = Image.new("RGB", (512, 384 + 96), "white")
        tile.paste(painted(work / f"{content}.png", fitted(paths[0], (512, 384)), paths[1]))
        for index, path in enumerate(paths):
            tile.paste(fitted(path, (120, 90)), (index * 126, 390))
        tiles.append(tile)
    save_grid(tiles, 2, "gallery")


def controls(showcase: Path, work: Path) -> None:
    content = fitted(showcase / "content" / "golden_gate.jpg", (256, 192))
    night, wave = (
        fitted(showcase / "styles" / f"{name}.jpg", (640, 480))
        for name in ("van-gogh_starry-night", "hokusai_great-wave")
    )
    top = np.tile(np.clip((104 - np.arange(192.0)) / 16, 0, 1)[:, None], (1, 256))
    variants = {
        "default": {},
        "strength 0.5": {"strength": 0.5},
        "style scale 2": {"style_scale": 2},
        "keep colors": {"keep_colors": True},
        "blend": {"style": [night, wave]},
        "masks": {"style": [night, wave], "masks": [top, 1 - top]},
        "texture": {"preset": "texture"},
        "adam": {"optimizer": "adam", "steps": 60},
        "gram": {"style_loss": "gram"},
        "mean-variance": {"style_loss": "mean-variance"},
        "patch": {"style_loss": "patch"},
        "paper": {"preset": "paper", "steps": 250},
    }
    tiles = []
    for label, options in variants.items():
        tile = Image.new("RGB", (256, 192 + 20), "white")
        tile.paste(painted(work / f"{label}.png", content, **{"style": night} | options))
        ImageDraw.Draw(tile).text((2, 194), label, "black", font_size=14)
        tiles.append(tile)
    save_grid(tiles, 4, "controls")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("showcase", type=Path)
    parser.add_argument("work", type=Path)
    folders = vars(parser.parse_args())
    folders["work"].mkdir(exist_ok=True)
    controls(**folders)
    gallery(**folders)
