"""Makes the README's clip and MCCNet's pictures.

python -m experiments.video.pictures SHOWCASE
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import nstjax
from experiments import ROOT, gallery
from experiments.video import clips

SHOWCASE, SHOWN = Path(sys.argv[1]), (448, 252)
PAIRS = {"golden_gate": "van-gogh", "city": "kandinsky", "landscape": "munch", "bakery": "piranesi"}


def painting(artist: str) -> Path:
    return next(SHOWCASE.glob(f"styles/{artist}*"))


def main() -> None:
    frames, style = clips.clip(SHOWCASE, "flower")[30:], painting("kandinsky")
    results = zip(frames, nstjax.stylize_frames(frames, style), strict=True)
    first, *rest = [
        Image.fromarray(
            np.hstack([gallery.cell(x / 255, SHOWN, []), gallery.cell(y, SHOWN, [style])])
        )
        for x, y in list(results)[::4]
    ]
    path = ROOT / "docs/pictures/flower.webp"
    first.save(path, save_all=True, append_images=rest, duration=100, loop=0, quality=45)

    cells = []
    for photo, artist in PAIRS.items():
        content = ImageOps.fit(Image.open(SHOWCASE / f"content/{photo}.jpg"), (640, 480))
        painted = nstjax.stylize(content, painting(artist), method="mccnet")
        cells.append(gallery.cell(painted, (400, 300), [painting(artist)]))
    gallery.save("mccnet", cells, 4)


main()
