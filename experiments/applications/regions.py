from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from skimage.data import astronaut, coffee

from experiments.applications.case import Case, shared_picture
from experiments.applications.maps import drawn

CELL, COLUMNS = (400, 300), 4


def cases(data: Path, work: Path) -> list[Case]:
    raccoon = shared_picture(data, "content/raccoon", (1024, 768))
    suit, cup = (
        np.asarray(ImageOps.fit(Image.fromarray(x), (1024, 768)))
        for x in (astronaut()[64:448], coffee())
    )
    animal = drawn([("white", "0 0 75 0 92 14 88 40 72 62 74 76 52 84 36 60 16 50 0 36")], "black")
    cloth = drawn(
        [("white", "2 100 6 48 22 26 30 40 48 46 60 30 70 44 70 72 56 92 54 100")], "black"
    )

    def case(method: str, content: np.ndarray, style: str, **options: object) -> Case:
        picture = shared_picture(data, f"styles/{style}")
        masks = [options["masks"]] if "masks" in options else []
        label = method + " --box" * (not masks)
        return Case(method, content, [picture], options, label, [content, *masks, picture])

    return [
        case("object", raccoon, "kandinsky_composition-vii", masks=animal, style_scale=3),
        case("object", cup, "van-gogh_starry-night", box=(0.07, 0.03, 0.85, 0.99), style_scale=2),
        case("garment", suit, "van-gogh_starry-night", masks=cloth),
        case("garment", suit, "hokusai_great-wave", masks=cloth),
    ]
