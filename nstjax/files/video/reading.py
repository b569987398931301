"""Opens any moving picture. Animations and numbered frames are read as still pictures are."""

import itertools
import re
import warnings
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from PIL import Image, ImageSequence

from nstjax.errors import InputError
from nstjax.files.reading import from_pillow, load_picture, open_image, pictures_in
from nstjax.files.video import containers
from nstjax.files.video.clip import Clip, Frames, Timing
from nstjax.files.video.names import Numbered
from nstjax.picture import Size

_FPS = Fraction(30)
_MILLISECOND = Fraction(1, 1000)


def open_clip(path: Path, fps: Fraction | None = None) -> Clip:
    """Of a video, an animation, a folder of numbered frames or a pattern of them."""
    if path.is_dir():
        return _numbered(path, pictures_in(path), fps or _FPS)
    if not path.exists() and (numbered := Numbered.of(path)):
        return _numbered(path, numbered.existing(), fps or _FPS)
    if fps:
        raise InputError(f"--fps: is for numbered frames; {path} keeps its own timing")
    try:
        with open_image(path):
            pass
    except InputError:
        return containers.open_video(path)
    return _animation(path)


def _animation(path: Path) -> Clip:
    def frames(size: Size) -> Frames:
        start = Fraction(0)
        with open_image(path) as image:
            for frame in ImageSequence.Iterator(image):
                picture = from_pillow(frame, str(path))
                duration = _delay(frame)  # WebP knows it only once the frame is decoded.
                yield Timing(start, duration), picture
                start += duration

    # One pass finds damage before any painting does.
    timings = [timing for timing, _ in frames((0, 0))]
    with open_image(path) as image:
        repeats = image.info.get("loop")
        # A GIF counts the repeats after its first run, and has none unless it says so.
        plays = 1 if repeats is None else repeats + (image.format == "GIF" and repeats > 0)
    size, rate = load_picture(path).size, len(timings) / timings[-1].end
    return Clip(str(path), (path,), size, len(timings), rate, _MILLISECOND, frames, plays)


def _delay(frame: Image.Image) -> Fraction:
    """Browsers show a frame of 10 ms or less for 100."""
    milliseconds = round(frame.info.get("duration", 0))
    return _MILLISECOND * (milliseconds if milliseconds > 10 else 100)


def _numbered(source: Path, paths: Sequence[Path], fps: Fraction) -> Clip:
    paths = _in_order(source, paths)
    sizes = []
    for path in paths:
        with open_image(path) as image:
            sizes.append(image.size)
        if sizes[-1] != sizes[0]:
            raise InputError(f"{path}: has another size than {paths[0].name}")

    def frames(size: Size) -> Frames:
        for index, path in enumerate(paths):
            yield Timing(index / fps, 1 / fps), load_picture(path, at_least=min(size))

    size = load_picture(paths[0]).size
    return Clip(str(source), tuple(paths), size, len(paths), fps, 1 / fps, frames)


def _in_order(source: Path, paths: Sequence[Path]) -> list[Path]:
    """By the numbers in their names, which must be all that they differ in."""
    if not paths:
        raise InputError(f"{source}: holds no pictures")
    shapes = [re.sub("[0-9]+", "0", path.name).lower() for path in paths]
    for path, shape in zip(paths, shapes, strict=True):
        if shape != shapes[0]:
            raise InputError(
                f"{source}: {paths[0].name} and {path.name} are not frames of one sequence; "
                "choose one by a pattern, such as frame%04d.png"
            )
    frames = sorted((tuple(map(int, re.findall("[0-9]+", path.stem))), path) for path in paths)
    gaps = []
    for (before, first), (after, second) in itertools.pairwise(frames):
        if before == after:
            raise InputError(f"{source}: {first.name} and {second.name} have the same number")
        gaps += [first] if after[-1] > before[-1] + 1 else []
    if gaps:
        warnings.warn(f"{source}: numbers are skipped after {gaps[0].name}", stacklevel=2)
    return [path for _, path in frames]
