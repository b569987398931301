"""Stylises a video as a stream: one thread decodes and tracks, this one paints, a third encodes."""

import contextlib
import itertools
import logging
import math
import operator
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import DivergenceError, InputError
from nstjax.files.reading import is_path, load_picture
from nstjax.files.video.reading import open_clip
from nstjax.files.video.writing import video_output
from nstjax.files.writing import file_id
from nstjax.jobs.progress import progress_bar
from nstjax.jobs.studio import Studio, Task, input_files
from nstjax.methods import controls
from nstjax.methods.base import Controls, Filming, Method, Moment, VideoOptions
from nstjax.picture import Picture, Size, check_same_size
from nstjax.runtime import devices
from nstjax.runtime.overlap import ahead, behind
from nstjax.video.tracking import Tracker

_log = logging.getLogger(__name__)

_WAITING_PER_DEVICE = 2
_UNKNOWN_LENGTH = 1000


def paint_video(
    task: Task,
    method: Method,
    options: Controls,
    video: VideoOptions,
    device_count: int | None = None,
    progress: bool = False,
) -> None:
    if task.output is None:
        raise InputError(f"{task.content}: a video needs an output")
    output = video_output(task.output, video.crf)
    clip = open_clip(Path(task.content), video.fps)
    output.check(input_files([task], options) | set(map(file_id, clip.files)))
    studio = Studio([task], method, options, device_count)
    size = studio.size_for(clip.size)
    one_file = task._replace(content=task.content if Path(task.content).is_file() else None)
    recipe = studio.recipe(one_file, size, task.output.bit_depth)
    text = recipe.model_copy(update={"video": video.model_dump(mode="json")}).text()
    filming = Filming(size, video.smoothing, studio.devices, clip.count)

    with (
        output.writing(clip, size, text) as write,
        behind(write, _WAITING_PER_DEVICE * len(studio.devices)) as later,
        progress_bar(clip.count, progress) as advance,
        contextlib.closing(_painted(studio, task, clip.frames(size), filming)) as results,
    ):
        name = f"{clip.count} frames of {clip.name}"
        studio.announce(name, clip.size, size, devices.describe(studio.devices))
        for timing, picture in results:
            later(picture, timing)
            advance(1)
    _log.info("Saved %s", output.path)


def paint_frames(
    task: Task, method: Method, options: Controls, video: VideoOptions, device_count: int | None
) -> Iterator[np.ndarray]:
    """The task's content is an iterable of pictures."""
    if is_path(task.content):
        raise InputError(f"{task.content}: frames should be pictures; nstjax.stylize takes a video")
    count = operator.length_hint(task.content, _UNKNOWN_LENGTH)
    # Copies: a camera may fill one buffer again while earlier frames wait.
    pictures = (Picture(load_picture(x, "frames").pixels.copy(), "frames") for x in task.content)
    studio = Studio([task], method, options, device_count)
    if (first := next(pictures, None)) is None:
        return iter(())
    filming = Filming(studio.size_for(first.size), video.smoothing, studio.devices, count)
    frames = ((None, picture) for picture in itertools.chain([first], pictures))
    return (picture for _, picture in _painted(studio, task, frames, filming))


def _painted(
    studio: Studio, task: Task, frames: Iterable[tuple[Any, Picture]], filming: Filming
) -> Generator[tuple[Any, np.ndarray], None, None]:
    size, depth = filming.size, _WAITING_PER_DEVICE * len(filming.devices)
    with (
        devices.single_threaded_lapack(),
        contextlib.closing(ahead(_tracked(frames, filming), depth)) as rest,
    ):
        first = next(rest)
        inputs, moments = studio.inputs(task, first.content), itertools.chain([first], rest)
        inputs = inputs._replace(masks=tuple(_fitted_mask(mask, size) for mask in inputs.masks))
        studio.painter.check(inputs, size)
        if studio.options.strength == 0:
            yield from ((moment.timing, moment.content.canvas(size).pixels) for moment in moments)
            return
        done = 0
        try:
            for moment, painted in studio.painter.film(moments, inputs, filming):
                own = inputs._replace(content=moment.content)
                yield moment.timing, controls.finish(painted, own, studio.options.keep_colors)
                done += 1
        except DivergenceError as error:
            raise DivergenceError(f"{first.content.name}, after {done} frames: {error}") from error


def _tracked(
    frames: Iterable[tuple[Any, Picture]], filming: Filming
) -> Generator[Moment, None, None]:
    tracker, own = Tracker(filming.smoothing), None
    for timing, picture in frames:
        check_same_size(picture, own := own or picture.size)
        if math.prod(picture.size) > math.prod(filming.size):
            picture = Picture(picture.canvas(filming.size).pixels, picture.name)
        yield Moment(picture, tracker.follow(picture.light_canvas().rgb), timing)


def _fitted_mask(mask: Picture, size: Size) -> Picture:
    """Resized once, and not for every frame."""
    return Picture(np.dstack([mask.mask(size)] * 3), mask.name)
