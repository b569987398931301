"""How a result was made. It is stored in the result, and names no file or folder."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import pydantic
from PIL import ExifTags

from nstjax.files.reading import open_image
from nstjax.files.versioned import Format
from nstjax.files.video.names import SOUND_FORMATS, VIDEO_SUFFIXES

FORMAT_VERSION = 1
_FORMAT = Format(
    "nstjax_recipe", FORMAT_VERSION, "recipe", "holds no nstjax recipe (editors often remove it)"
)


class Fingerprint(pydantic.BaseModel, frozen=True):
    sha256: Annotated[str, pydantic.Field(pattern="^[0-9a-f]{64}$")]
    bytes: int

    @classmethod
    def of(cls, path: Path) -> "Fingerprint":
        with path.open("rb") as file:
            return cls(sha256=hashlib.file_digest(file, "sha256").hexdigest(), bytes=file.tell())

    def find(self, candidates: Iterable[Path]) -> Path | None:
        sized = (
            path for path in candidates if path.is_file() and path.stat().st_size == self.bytes
        )
        return next((path for path in sized if self.of(path) == self), None)


class StyleFiles(pydantic.BaseModel, frozen=True):
    """A style of several pictures, or with a mask. What was not a file is None."""

    pictures: list[Fingerprint | None]
    masks: list[Fingerprint | None]


class Recipe(pydantic.BaseModel, frozen=True):
    """An input that was not a file has no fingerprint, but a trained style has its name.

    `files` holds options that name files, and `video` those of a moving result.
    """

    nstjax_recipe: int = FORMAT_VERSION
    method: str
    options: dict[str, Any]
    content: Fingerprint | None
    styles: list[Fingerprint | StyleFiles | str | int | None]
    masks: list[Fingerprint | None]
    files: Mapping[str, Fingerprint | None]
    stopped_after: pydantic.NonNegativeInt | None
    bit_depth: int
    made_with: dict[str, str]
    video: dict[str, Any] | None = None

    def text(self) -> str:
        return json.dumps(self.model_dump(mode="json"))


def _description(path: Path) -> str:
    if path.suffix.lower() in (*VIDEO_SUFFIXES, *SOUND_FORMATS):
        from nstjax.files.video.containers import opened

        with opened(path) as file:
            # Ogg keeps its tags with the track.
            groups = file.metadata, *(track.metadata for track in file.streams.audio)
            tags = (tag for group in groups for tag in group.items())
            return next((text for name, text in tags if name.lower() == "comment"), "")
    with open_image(path) as image:
        return image.getexif().get(ExifTags.Base.ImageDescription, "")


def read_recipe(path: Path) -> Recipe:
    text = _description(path)
    return _FORMAT.record(Recipe, path, lambda: text)
