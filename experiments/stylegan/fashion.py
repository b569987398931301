"""Fashion-MNIST (Zalando SE, MIT licence) as a folder of pictures for each class."""

import gzip
from pathlib import Path

import numpy as np
from PIL import Image

DEBIAN = Path("/usr/share/datasets/fashion-mnist")
CLASSES = (
    *("t-shirt", "trouser", "pullover", "dress", "coat"),
    *("sandal", "shirt", "sneaker", "bag", "ankle-boot"),
)


def unpack(source: Path, folder: Path) -> Path:
    """The 60,000 training pictures, with a black margin that makes them 32 px."""

    def read(name: str, header: int) -> np.ndarray:
        data = gzip.decompress((source / f"train-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    if not folder.exists():
        partial = folder.with_suffix(".partial")
        for name in CLASSES:
            (partial / name).mkdir(parents=True, exist_ok=True)
        images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
        for index, (image, label) in enumerate(zip(images, labels, strict=True)):
            Image.fromarray(np.pad(image, 2)).save(partial / CLASSES[label] / f"{index:05}.png")
        partial.rename(folder)
    return folder
