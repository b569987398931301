"""Examples of two domains: mirrored at random and, if there are labels, with a channel of them."""

import collections
from pathlib import Path, PurePath

import numpy as np
from PIL import Image

from nstjax.apps.labels import check_same_shape
from nstjax.errors import InputError
from nstjax.files.reading import open_image, pictures_in
from nstjax.jobs.train_request import Request
from nstjax.picture import Picture
from nstjax.train.data import Sampler, reseeded, square, square_box
from nstjax.train.options import TrainOptions
from nstjax.train.sources import PictureSource

_UNLABELLED = 255


class DomainSampler(Sampler):
    """`labels` are the class maps of some of the source's pictures, by their index."""

    def __init__(
        self,
        source: PictureSource | None,
        options: TrainOptions,
        labels: dict[int, Path],
        other: Sampler | None = None,
    ) -> None:
        super().__init__(source, options, other)
        self.labels = labels

    def crop(
        self, picture: Picture, index: int, size: int, share: float, rng: np.random.Generator
    ) -> np.ndarray:
        place = share, *rng.random(2)
        pixels = square(picture, size, *place)
        if index in self.labels:
            with open_image(path := self.labels[index]) as image:
                check_same_shape(path, image.size[::-1], picture, 0.02)
                box = square_box(image.size[::-1], *place)
                classes = np.asarray(image.resize((size, size), Image.Resampling.NEAREST, box))
            pixels = np.dstack([pixels, classes])
        elif self.labels:
            pixels = np.dstack([pixels, np.full((size, size), _UNLABELLED, np.uint8)])
        return pixels[:, ::-1] if rng.random() < 0.5 else pixels


def domain_sampler(request: Request) -> Sampler:
    options, sources = request.options, (request.source, request.paintings)
    if request.paintings and not options.needs_style:
        raise InputError(f"--style: {request.method} learns from --content alone")
    folder = getattr(options, "labels", None)
    labels = _labels(folder, sources) if folder else [{}, {}]
    own = reseeded(options)
    other = DomainSampler(request.paintings, own, labels[1]) if request.paintings else None
    return DomainSampler(request.source, options, labels[0], other)


def _labels(folder: Path, sources: tuple[PictureSource | None, ...]) -> list[dict[int, Path]]:
    """A picture's map has its stem."""
    maps = {path.stem: path for path in pictures_in(folder, nested=True)}
    stems = [[PurePath(name).stem for name in one.names] if one else [] for one in sources]
    named = [stem for stem in (*stems[0], *stems[1]) if stem in maps]
    if not named:
        raise InputError(f"--labels {folder}: no file there is named as a picture is")
    for stem, uses in collections.Counter(named).items():
        if uses > 1:
            raise InputError(f"{maps[stem]}: could label any of {uses} pictures; rename them")
        with open_image(maps[stem]) as image:
            if image.mode not in ("L", "P") or image.format == "JPEG":
                raise InputError(f"{maps[stem]}: should be an 8-bit grey or indexed PNG of classes")
    return [{n: maps[stem] for n, stem in enumerate(own) if stem in maps} for own in stems]
