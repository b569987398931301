"""Tells moving pictures from still ones, and finds numbered frames."""

import dataclasses
import re
from pathlib import Path
from typing import Self

from nstjax.errors import InputError
from nstjax.files.reading import Source, is_path, open_image

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm")
ANIMATION_SUFFIXES = (".gif", ".webp")
SOUND_FORMATS = {
    ".wav": ("wav", "pcm_s16le"),
    ".flac": ("flac", "flac"),
    ".mp3": ("mp3", "libmp3lame"),
    ".m4a": ("ipod", "aac"),
    ".ogg": ("ogg", "libopus"),
    ".opus": ("ogg", "libopus"),
}
"""The container and the codec that each suffix gets."""
_READ_SUFFIXES = (*VIDEO_SUFFIXES, ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".wmv", ".flv", ".3gp")
_ANIMATED, _GIFS = ("GIF", "WEBP", "PNG", "AVIF"), ("GIF", ".gif")


@dataclasses.dataclass(frozen=True)
class Numbered:
    """The files of a pattern such as frames/%04d.png."""

    folder: Path
    prefix: str
    digits: int
    suffix: str

    @classmethod
    def of(cls, path: Path) -> Self | None:
        found = re.fullmatch(r"([^%]*)%(0\d)?d([^%]*\.\w+)", path.name)
        return cls(path.parent, found[1], int(found[2] or 0), found[3]) if found else None

    def name(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.digits}}{self.suffix}"

    def existing(self) -> list[Path]:
        pattern = re.compile(f"{re.escape(self.prefix)}([0-9]+){re.escape(self.suffix)}")
        return [
            path
            for path in self.folder.glob("*")
            if (found := pattern.fullmatch(path.name)) and path.name == self.name(int(found[1]))
        ]


def is_video_job(content: Source, output: Path | None) -> bool:
    """An animation gives its first frame, and a folder its pictures, unless the output moves."""
    if not is_path(content):
        return False
    path, suffix = Path(content), output.suffix.lower() if output else None
    moves = suffix in (*VIDEO_SUFFIXES, *ANIMATION_SUFFIXES) or bool(output and Numbered.of(output))
    if path.is_dir():
        return moves
    try:
        with open_image(path) as image:
            # JPEG, TIFF and HEIF files hold previews and pages, which are no frames.
            has_frames = image.format in _ANIMATED and image.is_animated  # type: ignore[attr-defined]
            return (moves or suffix == "") and (has_frames or (image.format, suffix) == _GIFS)
    except InputError:
        is_named_so = path.suffix.lower() in _READ_SUFFIXES or bool(Numbered.of(path))
        return is_named_so or suffix in (*VIDEO_SUFFIXES, ".gif")


def frames_of(output: Path) -> Numbered | None:
    """Where an output's frames go, if it is a pattern or a folder."""
    return Numbered(output, "", 6, ".png") if not output.suffix else Numbered.of(output)
