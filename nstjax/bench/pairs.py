"""The photos and styles of a comparison, as every entry is given them."""

import collections
import dataclasses
import functools
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image, ImageOps

from nstjax.bench.options import CompareOptions
from nstjax.errors import InputError
from nstjax.files.reading import (
    Source,
    as_list,
    even_sample,
    expanded,
    is_path,
    load_picture,
    load_style,
)
from nstjax.picture import Picture, scaled, to_bytes, to_float

_MOST_PICTURES = 1_000_000
_SMALLEST_SIDE = 32

Two = TypeVar("Two", bound=tuple)


@dataclasses.dataclass(frozen=True)
class Subject:
    """A photo or a style. Those with equal pixels have equal digests, wherever they came from."""

    name: str
    digest: str
    source: Source = dataclasses.field(compare=False)
    size: int
    square: bool

    @property
    def rgb(self) -> np.ndarray:
        return _read(self)


class Pair(NamedTuple):
    photo: Subject
    style: Subject

    @property
    def name(self) -> str:
        return f"{self.photo.name}--{self.style.name}"

    @property
    def key(self) -> tuple[str, str]:
        return self.photo.digest, self.style.digest


def read_pairs(content: Source, style: Source, options: CompareOptions) -> list[Pair]:
    """Every photo with every style. Each is a picture, a folder or a list of those."""
    sources = listed(content, "--content", options.photos), listed(style, "--style", options.styles)
    if (count := len(sources[0]) * len(sources[1]) * len(options.seed_list)) > _MOST_PICTURES:
        raise InputError(
            f"--content, --style and --seeds make {count:,} pictures; at most {_MOST_PICTURES:,}"
        )
    photos, styles = (
        _subjects(sources[0], "photo", options),
        _subjects(sources[1], "style", options),
    )
    pairs = [Pair(photo, style) for photo in photos for style in styles]
    if twice := _repeated([pair.name for pair in pairs]):
        raise InputError(f"--content and --style: two pairs are named {twice}; rename a file")
    return pairs


def listed(given: Source, flag: str, most: int | None) -> list[Source]:
    sources = [one for source in as_list(given) for one in expanded(source)]
    if not sources:
        raise InputError(f"{flag}: name pictures, or a folder of them")
    return even_sample(sources, most or len(sources))


def fitted(picture: Picture, size: int, square: bool) -> np.ndarray:
    if not square:
        return picture.canvas(scaled(picture.size, size / max(picture.size))).rgb
    pixels = picture.light_canvas().rgb
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else to_bytes(to_float(pixels)))
    return to_float(np.asarray(ImageOps.fit(image, (size, size), Image.Resampling.LANCZOS)))


def diagonal(pairs: Sequence[Two]) -> list[Two]:
    """A few of the pairs, among which every photo and every style appears, about equally often."""
    uses: collections.Counter[tuple[int, object]] = collections.Counter()
    chosen = []
    for role in (0, 1):
        partners = collections.defaultdict(list)
        for pair in pairs:
            partners[pair[role]].append(pair)
        for subject, own in partners.items():
            if not uses[role, subject]:
                chosen.append(min(own, key=lambda pair: sum(uses[x] for x in enumerate(pair))))
                uses.update(enumerate(chosen[-1]))
    return chosen


def readable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return os.fsencode(name).decode(errors="replace")


def _subjects(sources: Sequence[Source], role: str, options: CompareOptions) -> list[Subject]:
    subjects: dict[str, Subject] = {}
    for number, source in enumerate(sources, 1):
        picture = load_style(source) if role == "style" else load_picture(source, role)
        rgb = fitted(picture, options.size, options.square)
        if min(rgb.shape[:2]) < _SMALLEST_SIDE:
            raise InputError(f"{picture.name}: is under {_SMALLEST_SIDE} px a side at this --size")
        name = readable(Path(source).stem) if is_path(source) else f"{role}{number}"
        digest = hashlib.sha256(to_bytes(rgb).tobytes()).hexdigest()[:16]
        if digest in subjects:
            raise InputError(f"{picture.name}: is the same {role} as {subjects[digest].name}")
        subjects[digest] = Subject(name, digest, source, options.size, options.square)
    return list(subjects.values())


def _repeated(names: Sequence[str]) -> str | None:
    uses = collections.Counter(name.casefold() for name in names)
    return next((name for name in names if uses[name.casefold()] > 1), None)


@functools.lru_cache(maxsize=64)
def _read(subject: Subject) -> np.ndarray:
    return fitted(load_picture(subject.source), subject.size, subject.square)
