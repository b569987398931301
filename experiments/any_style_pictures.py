"""Makes the README's picture and those of docs/any-style.md, from the bundled models.

    python -m experiments.any_style_pictures SHOWCASE

SHOWCASE holds content/ and styles/. It takes about two minutes on two cores.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import nstjax
from experiments import gallery
from nstjax.methods import METHODS

SHOWCASE = Path(sys.argv[1])
PAINTED, SHOWN = (640, 480), (400, 300)
PAIRS = {
    "golden_gate": "van-gogh",
    "city": "kandinsky",
    "landscape": "munch",
    "eiffel_tower": "hokusai",
    "portrait": "monet",
    "bakery": "piranesi",
    "raccoon": "klimt",
    "night": "picabia",
}


def painting(artist: str) -> Path:
    return next(SHOWCASE.glob(f"styles/{artist}*"))


def cell(
    photo: str, *artists: str, label: str = "", size: tuple[int, int] = SHOWN, **options: object
) -> Image.Image:
    content = ImageOps.fit(Image.open(SHOWCASE / f"content/{photo}.jpg"), PAINTED)
    files = [painting(artist) for artist in artists]
    painted = nstjax.stylize(content, options.pop("style", files), **options)
    return gallery.cell(painted, size, files, label)


def main() -> None:
    pairs = list(PAIRS.items())
    gallery.save("headline", [cell(*pair, size=(560, 420)) for pair in pairs[:3]], 3)
    gallery.save("fast", [cell(*pair, size=(480, 360)) for pair in pairs], 4)

    methods = [
        name
        for name, m in METHODS.items()
        if m.family == "any style" and name not in ("fast", "photo")
    ]
    rows = [(pair, methods[start : start + 4]) for start in (0, 4) for pair in pairs[:2]]
    gallery.save("any_style", [cell(*p, method=m, label=m) for p, row in rows for m in row], 4)

    left = np.tile(np.linspace(8, -8, PAINTED[0]).clip(-0.5, 0.5) + 0.5, (PAINTED[1], 1))
    invented = nstjax.encode(SHOWCASE / "styles", invent=1)
    photo, both = "golden_gate", ("van-gogh", "munch")
    controls = [
        cell(photo, both[0], strength=0.5, label="--strength 0.5"),
        cell(photo, both[0], strength=1.4, label="--strength 1.4"),
        cell(photo, both[0], style_scale=2, label="--style-scale 2"),
        cell(photo, both[0], keep_colors=True, label="--keep-colors"),
        cell(photo, *both, label="a blend"),
        cell(photo, *both, masks=[left, 1 - left], label="--masks"),
        cell(photo, style=SHOWCASE / "styles", label="a folder of ten works"),
        cell(photo, style=invented, label="invented from them"),
    ]
    gallery.save("any_style_controls", controls, 4)


main()
