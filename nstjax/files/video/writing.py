"""Checks where a moving result will go, and writes it so that it appears whole or not at all."""

import contextlib
import dataclasses
import itertools
import math
import tempfile
import warnings
from collections.abc import Callable, Container, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from nstjax.errors import InputError
from nstjax.files.atomic import complete, partial_beside
from nstjax.files.video import containers, encoders
from nstjax.files.video.clip import Clip, Timing
from nstjax.files.video.names import ANIMATION_SUFFIXES, VIDEO_SUFFIXES, Numbered, frames_of
from nstjax.files.video.tracks import Tracks, sound_and_subtitles
from nstjax.files.video.webp import WebP
from nstjax.files.writing import FileId, Output, check_free, free_name
from nstjax.picture import Size

_MUXERS = {".m4v": "mp4", ".mkv": "matroska"}
_INDEX_FIRST = {"movflags": "faststart"}
_LONGEST_SIDE = 16_382

Write = Callable[[np.ndarray, Timing], None]
"""Takes RGB or RGBA floats."""


@dataclasses.dataclass
class VideoFile:
    """`path` changes if another file has taken it by the end."""

    path: Path
    overwrite: bool
    crf: int

    def check(self, inputs: Container[FileId | None]) -> None:
        check_free(self.path, self.overwrite, inputs)

    @contextlib.contextmanager
    def writing(self, clip: Clip, size: Size, recipe: str) -> Iterator[Write]:
        if max(size) > _LONGEST_SIDE:
            raise InputError(f"{self.path}: holds at most {_LONGEST_SIDE} pixels a side")
        with partial_beside(self.path) as temporary, _refusing(self.path):
            with contextlib.ExitStack() as stack:
                encoder, tracks = self._begin(stack, temporary, clip, size, recipe)

                def write(pixels: np.ndarray, timing: Timing) -> None:
                    encoder.write(cv2.convertScaleAbs(pixels, alpha=255), timing)
                    if tracks:
                        tracks.write_until(float(timing.start))

                yield write
                encoder.close()
                if tracks:
                    tracks.write_until(math.inf)
            self.path = free_name(self.path, self.overwrite)
            complete(temporary, self.path)

    def _begin(
        self, stack: contextlib.ExitStack, file: Path, clip: Clip, size: Size, recipe: str
    ) -> tuple[encoders.Encoder | WebP, Tracks | None]:
        suffix, tracks = self.path.suffix.lower(), None
        if suffix in ANIMATION_SUFFIXES:
            _warn_of_silence(clip, self.path)
        if suffix == ".webp":
            return WebP(stack.enter_context(file.open("wb")), size, clip.plays), None
        muxer = _MUXERS.get(suffix, suffix[1:])
        # A GIF counts its repeats, with 0 for no end and -1 for none.
        repeats = {0: 0, 1: -1}.get(clip.plays, clip.plays - 1)
        options = {"gif": {"loop": repeats}, "mp4": _INDEX_FIRST, "mov": _INDEX_FIRST}.get(muxer)
        target = stack.enter_context(av.open(f"file:{file}", "w", muxer, container_options=options))  # type: ignore[call-overload]
        if muxer == "gif":
            return encoders.Gif(target, clip, size), None
        encoder = encoders.Video(target, clip, size, self.crf)
        target.metadata["comment"] = recipe
        if clip.container:
            source = stack.enter_context(containers.opened(clip.container))
            tracks = Tracks(source, target, clip.name)
        target.start_encoding()  # So that an encoder refuses before any frame is painted.
        return encoder, tracks


@dataclasses.dataclass
class FrameFiles:
    """Frames count from 1. They wait in a hidden folder until the last one is made."""

    path: Path
    overwrite: bool
    bit_depth: int
    numbered: Numbered

    def check(self, inputs: Container[FileId | None]) -> None:
        folder = self.numbered.folder
        Output(folder / self.numbered.name(1), bit_depth=self.bit_depth).check_format()
        for path in self.numbered.existing():
            check_free(path, self.overwrite, inputs)
        if not folder.is_dir():
            check_free(folder, False, inputs)

    @contextlib.contextmanager
    def writing(self, clip: Clip, size: Size, recipe: str) -> Iterator[Write]:
        _warn_of_silence(clip, self.path)
        folder, numbers, durations = self.numbered.folder, itertools.count(1), set()
        beside = folder if folder.is_dir() else folder.parent
        with _refusing(self.path), tempfile.TemporaryDirectory(".partial", ".", beside) as hidden:

            def write(pixels: np.ndarray, timing: Timing) -> None:
                name = self.numbered.name(next(numbers))
                output = Output(Path(hidden, name), bit_depth=self.bit_depth)
                output.check_size(size)
                output.write(pixels, "")
                durations.add(timing.duration)

            yield write
            self._move_in(Path(hidden), next(numbers) - 1)
        if max(durations) > 1.2 * min(durations):
            warnings.warn(f"{self.path}: frames do not keep the uneven timing", stacklevel=2)

    def _move_in(self, hidden: Path, count: int) -> None:
        folder, name = self.numbered.folder, self.numbered.name
        folder.mkdir(exist_ok=True)
        # A longer, earlier result would otherwise end this one.
        earlier = (folder / name(number) for number in itertools.count(1))
        for path in itertools.takewhile(Path.exists, earlier) if self.overwrite else ():
            path.unlink()
        # Last first: tools look for the first frame, so half a move does not pass for a clip.
        for number in range(count, 0, -1):
            (hidden / name(number)).replace(free_name(folder / name(number), self.overwrite))


def video_output(output: Output, crf: int) -> VideoFile | FrameFiles:
    path = output.path
    if numbered := frames_of(path):
        return FrameFiles(path, output.overwrite, output.bit_depth, numbered)
    if path.suffix.lower() not in (suffixes := (*VIDEO_SUFFIXES, *ANIMATION_SUFFIXES)):
        raise InputError(
            f"{path}: a video's output must end in one of {', '.join(suffixes)}, "
            "or be a folder or a pattern such as frames/%04d.png"
        )
    if output.bit_depth != 8:
        raise InputError(f"{path}: --bit-depth must be 8, or 16 for frames in PNG and TIFF")
    return VideoFile(path, output.overwrite, crf)


def _warn_of_silence(clip: Clip, path: Path) -> None:
    if clip.container:
        with containers.opened(clip.container) as source:
            if sound_and_subtitles(source):
                warnings.warn(f"{path}: this format has no sound or subtitles", stacklevel=2)


@contextlib.contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError, av.codec.codec.UnknownCodecError) as error:
        reason = getattr(error, "strerror", None) or f"FFmpeg has no encoder {error}"
        raise InputError(f"{path}: cannot be written: {reason}") from error
