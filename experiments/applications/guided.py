"""WORK/faces holds young/ and old/: 300 of UTKFace's women each, aged 20-29 and 70-89."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.data import astronaut

from experiments.applications.case import Case, shared_picture
from experiments.applications.maps import label_map

CELL, COLUMNS = (448, 336), 3
SIZE = 448, 336


def cases(data: Path, work: Path) -> list[Case]:
    lake, face = (shared_picture(data, f"content/{x}", SIZE) for x in ("landscape", "portrait"))
    starry, signac = (
        shared_picture(data, f"styles/{x}", (800, 600))
        for x in ("van-gogh_starry-night", "signac_la-calanque")
    )

    def doodle(name: str, style: np.ndarray, style_map: str) -> Case:
        own, theirs = (
            np.asarray(Image.fromarray(label_map(name)).resize(SIZE, 0)),
            label_map(style_map),
        )
        return Case("doodle", own, [style], {"style_labels": theirs}, "", [own, theirs, style])

    def portrait(face: np.ndarray, name: str) -> Case:
        painting = np.asarray(Image.open(data / "paintings" / f"{name}.jpg"))
        return Case("portrait", face, [painting], shown=[face, painting])

    maps = {"labels": label_map("landscape"), "style_labels": label_map("signac")}
    whole = Image.fromarray(shared_picture(data, "content/portrait", (1024, 768)))
    aligned = np.asarray(whole.resize((336, 336), box=(166, 72, 755, 661)))
    ages = [work / "faces" / name for name in ("young", "old")]
    return [
        Case("semantic", lake, [signac], maps, shown=[lake, maps["labels"], signac]),
        doodle("night doodle", starry, "starry"),
        doodle("coast doodle", signac, "signac"),
        portrait(face, "vincent-van-gogh_self-portrait"),
        portrait(
            np.asarray(Image.fromarray(astronaut()[:270, 50:410]).resize(SIZE)),
            "vincent-van-gogh_203",
        ),
        Case("attribute", aligned, ages, label="attribute: older", shown=[aligned]),
    ]
