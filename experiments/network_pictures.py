"""Makes the pictures of docs/networks.md, from the bundled models.

    python -m experiments.network_pictures SHOWCASE

SHOWCASE holds content/ and styles/. It takes under a minute on two cores.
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
PHOTOS = ("golden_gate", "portrait", "eiffel_tower", "raccoon", "landscape", "bakery", "city")


def cell(photo: str, method: str, *styles: str, label: str = "", **options: object) -> Image.Image:
    content = ImageOps.fit(Image.open(SHOWCASE / f"content/{photo}.jpg"), PAINTED)
    painted = nstjax.stylize(content, list(styles), method=method, **options)
    return gallery.cell(painted, SHOWN, [SHOWCASE / f"styles/{s}.jpg" for s in styles], label)


def main() -> None:
    styles = METHODS["cin"].styles
    gallery.save("cin", [cell(PHOTOS[n % 7], "cin", style) for n, style in enumerate(styles)], 5)

    others = [m for m in METHODS.values() if m.styles and m.name != "cin"]
    pairs = [(method.name, style) for method in others for style in method.styles][:12]
    gallery.save("networks", [cell(PHOTOS[n % 7], *p, label=p[0]) for n, p in enumerate(pairs)], 4)

    left = np.tile(np.linspace(8, -8, PAINTED[0]).clip(-0.5, 0.5) + 0.5, (PAINTED[1], 1))
    controls = [
        cell("golden_gate", "cin", styles[0], styles[4], label="cin, blended"),
        cell(
            "portrait",
            "stylebank",
            *METHODS["stylebank"].styles[1:],
            masks=[left, 1 - left],
            label="stylebank, regions",
        ),
        *(
            cell("raccoon", "texture-net-v2", seed=n, label=f"texture-net-v2, seed {n}")
            for n in (0, 1)
        ),
    ]
    gallery.save("network_controls", controls, 4)


main()
