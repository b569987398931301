"""`nstjax.stylize`: turns one picture, a batch, a folder or a video into tasks."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import read_header
from nstjax.files.reading import Source, as_list, expanded, is_folder, works_of
from nstjax.files.video.names import is_video_job
from nstjax.files.writing import Output, made_folder
from nstjax.jobs.studio import Task
from nstjax.jobs.stylize import run_tasks
from nstjax.methods import DEFAULT_PRESET, find_method
from nstjax.methods.base import Controls, Method, VideoOptions
from nstjax.options import flag


def stylize(
    content: Source,
    style: Source | Sequence[Source] | None = None,
    *,
    method: str | None = None,
    preset: str = DEFAULT_PRESET,
    masks: Source | Sequence[Source] | None = None,
    style_masks: Source | Sequence[Source] | None = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    bit_depth: int = 8,
    devices: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Paint `content` in `style`, and return float32 RGB from 0 to 1, with the content's alpha.

    Pictures are paths, Pillow images or arrays of height x width x channels, as uint8, uint16 or
    floats from 0 to 1. A list of styles is a blend or, with as many `masks`, a style per region.
    A folder is one artist's style, and `style_masks` say which part of each style to use. A trained
    network's styles go by name, and `weights` implies the method. `options` are the method's, as
    `nstjax stylize --help` lists them.

    A list of contents gives a list, and an array with a leading batch axis such an array; a style
    or mask with that axis is paired with it. A folder is painted into the folder `output`, and
    gives None. The pictures are spread over the devices.

    A video, an animation or numbered frames are painted into a moving `output`, and give None.
    """
    chosen, settings, video, styles, masks = _request(
        style, method, preset, masks, style_masks, options
    )
    target = None if output is None else Output(Path(output), overwrite, bit_depth)
    is_moving = not chosen.job and is_video_job(content, target.path if target else None)
    if is_moving:
        from nstjax.jobs.video import paint_video  # Pictures need not wait for PyAV and OpenCV.

        task = Task(content, styles, masks, target)
        return paint_video(task, chosen, settings, video, devices, progress)
    if given := [name for name in VideoOptions.model_fields if name in options]:
        raise InputError(f"{flag(given[0])}: is for a moving content with a moving output")

    if chosen.job:
        return chosen.job(Task(content, styles, masks, target), settings, progress)
    if is_folder(content):
        if output is None:
            raise InputError(f"{content}: a folder needs an output folder")
        tasks = [
            Task(path, styles, masks, Output(result, overwrite, bit_depth))
            for path, result in _folder_plan(Path(content), Path(output)).items()
        ]
        run_tasks(tasks, chosen, settings, devices, progress, keep_going=True)
        return None

    many = _is_batch(content) or isinstance(content, list | tuple)
    contents = list(content) if many else [content]
    if many and (output is not None or not contents):
        raise InputError("content: a batch must not be empty, and takes no single output file")
    for source in filter(_is_batch, (*styles, *masks)):
        if len(source) != len(contents):
            raise InputError(
                f"a batch of {len(source)} styles or masks for {len(contents)} contents"
            )
    tasks = [
        Task(one, _members(styles, index), _members(masks, index), target)
        for index, one in enumerate(contents)
    ]
    pictures = run_tasks(tasks, chosen, settings, devices, progress)
    return np.stack(pictures) if _is_batch(content) else pictures if many else pictures[0]


def stylize_frames(
    frames: Iterable[Source],
    style: Source | Sequence[Source] | None = None,
    *,
    method: str | None = None,
    preset: str = DEFAULT_PRESET,
    masks: Source | Sequence[Source] | None = None,
    style_masks: Source | Sequence[Source] | None = None,
    devices: int | None = None,
    **options: Any,
) -> Iterator[np.ndarray]:
    """Paint pictures as the frames of a video, and yield each result. The options are `stylize`'s.

    Another thread draws from `frames`, a few ahead of the results.
    """
    from nstjax.jobs.video import paint_frames

    chosen, settings, video, styles, masks = _request(
        style, method, preset, masks, style_masks, options
    )
    return paint_frames(Task(frames, styles, masks), chosen, settings, video, devices)


def _request(
    style: Any, method: str | None, preset: str, masks: Any, style_masks: Any, options: dict
) -> tuple[Method, Controls, VideoOptions, list[Source], list[Source]]:
    chosen = find_method(method, options.get("weights"))
    own = {name: x for name, x in options.items() if name not in VideoOptions.model_fields}
    settings = chosen.configure(preset, own)
    video = VideoOptions().changed({name: x for name, x in options.items() if name not in own})
    weights = getattr(settings, "weights", None)
    trained = [one.name for one in read_header(weights).styles] if weights else []
    styles, masks = masked_styles(style, style_masks, trained, chosen.most_works), as_list(masks)
    for source in masks:
        if is_folder(source):
            raise InputError(f"{source}: is a folder; name the pictures in it")
    return chosen, settings, video, styles, masks


def masked_styles(
    styles: Any, masks: Any, trained: Sequence[str] = (), most_works: int | None = None
) -> list[Source]:
    """Folders, and styles that have a mask, become `Works`. A `trained` name is never a folder."""
    styles, masks = as_list(styles), as_list(masks)
    if len(masks) not in (0, len(styles)):
        raise InputError(
            f"--style-masks: {len(masks)} given for {len(styles)} styles; give one for each"
        )
    return [
        works_of(style, mask, most_works)
        if mask is not None or (is_folder(style) and style not in trained)
        else style
        for style, mask in itertools.zip_longest(styles, masks)
    ]


def _is_batch(source: Source) -> bool:
    return getattr(source, "ndim", None) == 4


def _members(sources: list[Source], index: int) -> list[Source]:
    return [source[index] if _is_batch(source) else source for source in sources]


def _folder_plan(folder: Path, output: Path) -> dict[Path, Path]:
    """a.jpg becomes a.png, or a.jpg.png where names would collide. Creates the output folder."""
    paths = expanded(folder)
    if output.exists() and output.samefile(folder):
        raise InputError(f"{output}: is also the input; choose another output folder")
    made_folder(output)
    uses = collections.Counter(name.casefold() for p in paths for name in (p.stem, p.name))
    return {p: output / f"{p.stem if uses[p.stem.casefold()] == 1 else p.name}.png" for p in paths}
