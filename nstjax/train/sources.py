"""Where training pictures come from: a folder, or a TensorFlow Datasets data set."""

import contextlib
import fnmatch
import hashlib
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nstjax.errors import InputError
from nstjax.files.reading import Source, decode_picture, is_path, load_picture, pictures_in
from nstjax.picture import Picture

_TFDS = "tfds:"
_SAMPLED = 64


class PictureSource(NamedTuple):
    """`read(index, side)` may give a picture reduced down to that shorter side.

    `digest` is of all names and sizes, and `sample` of the bytes of some pictures. Files have
    `names`.
    """

    name: str
    length: int
    digest: str
    sample: str
    read: Callable[[int, int], Picture]
    names: Sequence[str] = ()

    @property
    def fingerprint(self) -> dict[str, Any]:
        return {"pictures": self.length, "listing": self.digest, "sample": self.sample}


def is_data_set(content: str | Path) -> bool:
    return str(content).startswith(_TFDS)


def open_source(
    content: str | Path, exclude: Sequence[str] = (), outside: Path | None = None
) -> PictureSource:
    """`content` is a folder, whose pictures in `outside` are left out, or tfds:NAME[@SPLIT]."""
    if is_data_set(content):
        if exclude:
            raise InputError(f"--exclude: {content} has no file names; choose a split with @SPLIT")
        return _open_tfds(str(content))
    folder = Path(content)
    if not folder.is_dir():
        raise InputError(f"{folder}: is neither a folder nor {_TFDS}NAME")
    root = folder.resolve()
    outside = outside.resolve() if outside and root in outside.resolve().parents else None
    names = [
        name
        for name in (path.relative_to(folder) for path in pictures_in(folder, nested=True))
        if not any(fnmatch.fnmatchcase(text, p) for p in exclude for text in (name.name, str(name)))
        and not (outside and (root / name).is_relative_to(outside))
    ]
    if not names:
        raise InputError(f"{folder}: holds no pictures")
    listing = [(name.as_posix(), (folder / name).stat().st_size) for name in names]
    return PictureSource(
        str(folder),
        len(names),
        _digest(listing),
        _sample(names, lambda name: (folder / name).read_bytes()),
        lambda index, side: load_picture(folder / names[index], at_least=side),
        [name.name for name in names],
    )


def open_pictures(sources: Sequence[Source], name: str) -> PictureSource:
    """Files, images and arrays, named one by one."""

    def describe(source: Source) -> object:
        if is_path(source) and Path(source).is_file():
            return Path(source).name, Path(source).stat().st_size
        return hashlib.sha256(load_picture(source, name).pixels.tobytes()).hexdigest()

    return PictureSource(
        name,
        len(sources),
        _digest([describe(source) for source in sources]),
        _sample(sources, lambda source: Path(source).read_bytes() if is_path(source) else b""),
        lambda index, side: load_picture(sources[index], name, at_least=side),
        [Path(source).name if is_path(source) else "" for source in sources],
    )


def _open_tfds(content: str) -> PictureSource:
    try:
        import tensorflow_datasets as tfds
    except ImportError as error:
        raise InputError(f"{content}: install nstjax with its extra 'tfds' to read this") from error
    name, _, split = content.removeprefix(_TFDS).partition("@")
    try:
        # Unlike tfds.builder, this reads local files alone, and asks no cloud bucket.
        builder = tfds.core.read_only_builder.builder_from_files(name)
        features = dict(builder.info.features.items())
        images = [key for key, kind in features.items() if isinstance(kind, tfds.features.Image)]
        if not images:
            raise ValueError(f"none of its features is an image: {', '.join(features)}")
        key = "image" if "image" in images else images[0]
        records = builder.as_data_source(
            split or "train", decoders={k: tfds.decode.SkipDecoding() for k in images}
        )
    except tfds.core.DatasetNotFoundError as error:
        raise InputError(
            f"{content}: not found in TFDS_DATA_DIR; prepare it with "
            f"'tfds build {name} --file_format array_record'"
        ) from error
    except (ValueError, KeyError, AssertionError, NotImplementedError, AttributeError) as error:
        raise InputError(f"{content}: {error}") from error
    return PictureSource(
        content,
        len(records),
        _digest([builder.info.full_name, split or "train", len(records)]),
        _sample(records, lambda record: record[key]),
        lambda index, side: decode_picture(records[index][key], f"{content}[{index}]", side),
    )


def _sample(items: Sequence[Any], read: Callable[[Any], bytes]) -> str:
    digest = hashlib.sha256()
    for index in range(0, len(items), math.ceil(len(items) / _SAMPLED) or 1):
        with contextlib.suppress(OSError):  # It is named, and skipped, when it is drawn.
            digest.update(read(items[index]))
    return digest.hexdigest()


def _digest(description: object) -> str:
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()
