"""The measures of a video's steadiness, for files and for frames in memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nstjax.files.reading import is_path, load_picture
from nstjax.files.video.reading import open_clip
from nstjax.picture import Picture
from nstjax.video import metrics


def frame_difference(frames: Any) -> metrics.Score:
    """The mean absolute change between neighbours. `frames` is a clip's path, or pictures."""
    return metrics.frame_difference(_pictures(frames))


def warping_error(
    frames: Any, originals: Any = None, *, flows: Iterable | None = None
) -> metrics.Score:
    """The mean squared change between neighbours, once the motion of the `originals` is undone.

    Known `flows` may take their place: for each frame but the first, [height, width, 2], how far
    across and down each pixel lay in the frame before, or NaN where it was hidden.
    """
    pictures = None if originals is None else _pictures(originals)
    return metrics.warping_error(_pictures(frames), pictures, flows)


def _pictures(source: Any) -> Iterator[Picture]:
    if not is_path(source):
        return (load_picture(frame, "frames") for frame in source)
    clip = open_clip(Path(source))
    return (picture for _, picture in clip.frames(clip.size))
