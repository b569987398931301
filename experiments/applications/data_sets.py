"""Lays four public sets out as folders for `nstjax train`, each with a held-out part.

    python -m experiments.applications.data_sets clip|camvid|webcams|yosemite SOURCE SETS

clip: the folder png/ of Debian's openclipart-png (CC0). camvid: the CamVid/ of the SegNet
tutorial, with 11 classes. webcams: day_night_images/, which Udacity drew from AMOS.
yosemite: summer/ and winter/ of CycleGAN's. SETS/days gets the days of both camvid and webcams.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

SIDE, CLIP_ART_SIDE = 256, 192


def saved(image: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=88)


def reduced(path: Path, method: Image.Resampling = Image.Resampling.LANCZOS) -> Image.Image:
    return ImageOps.cover(Image.open(path), (SIDE, SIDE), method)


def on_white(path: Path, side: int) -> Image.Image:
    image = ImageOps.pad(Image.open(path).convert("RGBA"), (side * 7 // 8,) * 2)
    square = Image.new("RGB", (side, side), "white")
    square.paste(image, (side // 16,) * 2, image)
    return square


def clip_art(source: Path, out: Path) -> None:
    """Those in colour, without the many flags, cards and icons."""
    Image.MAX_IMAGE_PIXELS = None
    paths = [path for path in sorted(source.rglob("*.png")) if not path.is_symlink()]
    for number, path in enumerate(paths):
        if {"flags", "cards", "icons", "shapes"} & set(path.parts):
            continue
        if not 100 <= max(Image.open(path).size) <= 2000:
            continue
        image = on_white(path, CLIP_ART_SIDE)
        if (np.ptp(np.asarray(image), axis=2) > 30).mean() > 0.08:
            saved(image, out / ("train" if number % 20 else "test") / f"{number}-{path.stem}.jpg")


def camvid(source: Path, out: Path) -> None:
    """One of its drives is at dusk."""
    for part in ("train", "test"):
        for path in (source / part).iterdir():
            time = "dusk" if path.name.startswith("0001TP") else "day"
            saved(reduced(path), out / part / time / f"{path.stem}.jpg")
            classes = reduced(source / f"{part}annot" / path.name, Image.Resampling.NEAREST)
            saved(classes, out / part / "labels" / path.name)


def webcams(source: Path, out: Path) -> None:
    for path in source.glob("*/*/*.jpg"):
        part = path.parts[-3].removesuffix("ing")
        saved(reduced(path), out / part / path.parent.name / path.name)


def yosemite(source: Path, out: Path) -> None:
    for path in source.glob("*/*.jpg"):
        folder = out / ("test" if path.stem.endswith("0") else "train") / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / path.name)


if __name__ == "__main__":
    sets = {"clip": clip_art, "camvid": camvid, "webcams": webcams, "yosemite": yosemite}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=sets)
    parser.add_argument("source", type=Path)
    parser.add_argument("sets", type=Path)
    arguments = parser.parse_args()
    sets[arguments.name](arguments.source, out := arguments.sets / arguments.name)
    if (out / "train/day").exists():
        shutil.copytree(out / "train/day", arguments.sets / "days" / out.name, dirs_exist_ok=True)
