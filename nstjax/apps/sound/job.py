"""Stylises a sound: checks, reads, optimises its spectrogram as a picture, and saves."""

import logging
from pathlib import Path

import numpy as np

from nstjax.apps.sound.grains import mosaic
from nstjax.apps.sound.objective import build_objective
from nstjax.apps.sound.options import AudioOptions
from nstjax.apps.sound.spectrogram import WINDOW, picture_of, sound_of
from nstjax.errors import InputError, Interrupted
from nstjax.files import sound
from nstjax.files.reading import Source, Works, is_path
from nstjax.files.recipe import Recipe
from nstjax.files.writing import check_free
from nstjax.jobs import input_index
from nstjax.jobs.progress import progress_bar, stop_requests
from nstjax.jobs.studio import Task, environment, input_files
from nstjax.optimize.descent import descend
from nstjax.runtime import cache

_log = logging.getLogger(__name__)

_LEVEL, _PEAK = 0.1, 0.98  # Both sounds are compared at this root mean square.


def stylize_sound(task: Task, options: AudioOptions, progress: bool) -> np.ndarray:
    """The samples, at the options' rate and as loud as the content, unless they would clip."""
    if task.masks or len(task.styles) > 1 or not (task.styles or options.content_weight == 0):
        raise InputError("STYLE: audio takes one sound (or --preset texture), and no --masks")
    if task.output:
        sound.check_format(task.output)
        check_free(task.output.path, task.output.overwrite, input_files([task], options))
    content = _samples(task.content, "content", options.rate)
    style = _samples(task.styles[0], "style", options.rate) if task.styles else content
    recipe = _recipe(task, options)
    if options.seconds:
        content = np.resize(content, round(options.seconds * options.rate))
    result, done = (
        (content, None)
        if options.strength == 0
        else _optimised(content, style, options, task.limit or options.steps, progress)
    )
    if task.output:
        text = recipe.model_copy(update={"stopped_after": done}).text()
        _log.info("Saved %s", sound.write_sound(task.output, result, options.rate, text))
    if done and done != task.limit:
        raise Interrupted([result])
    return result


def _optimised(
    content: np.ndarray, style: np.ndarray, options: AudioOptions, steps: int, progress: bool
) -> tuple[np.ndarray, int | None]:
    """The samples, and the steps if they were cut short."""
    cache.keep_compiled_programs()
    own, theirs = (
        np.pad(x * (_LEVEL / _loudness(x)), (0, max(0, WINDOW - len(x)))) for x in (content, style)
    )
    noise = np.random.default_rng(options.seed).standard_normal(len(own), np.float32)
    guess = _LEVEL / 1000 * noise
    if options.start == "mosaic":
        share = options.strength**2 / (options.strength**2 + options.content_weight)
        grains = mosaic(own, theirs, options.content_weight > 0, options.seed)
        guess += share * grains + (1 - share) * own
    objective = build_objective(picture_of(own), picture_of(theirs), options)
    with stop_requests() as stop, progress_bar(options.steps, progress) as advance:
        done = 0
        for step, best in descend(objective, picture_of(guess), steps, in_pixels=True):
            advance(step - done)
            done, picture = step, best.image
            if stop.is_set():
                break
    result = np.asarray(sound_of(picture, guess, options.rounds))[: len(content)]
    gain = min(_loudness(content) / _loudness(result), _PEAK / (np.abs(result).max() + 1e-12))
    return result * np.float32(gain), done if done < options.steps else None


def _samples(source: Source, role: str, rate: int) -> np.ndarray:
    if isinstance(source, Works):
        raise InputError("STYLE: audio takes a sound file, and no folder or --style-masks")
    samples = sound.read_sound(Path(source), rate) if is_path(source) else np.asarray(source)
    name = source if is_path(source) else role
    if samples.ndim != 1 or samples.dtype.kind != "f" or not np.isfinite(samples).all():
        raise InputError(f"{name}: expected a path, or one row of finite floats at {rate} a second")
    if len(samples) > sound.MOST_SECONDS * rate:
        raise InputError(f"{name}: is longer than {sound.MOST_SECONDS // 60} minutes")
    if not samples.any():
        raise InputError(f"{name}: is silent, or its channels cancel")
    return samples.astype(np.float32)


def _loudness(samples: np.ndarray) -> float:
    return float(np.sqrt(np.square(samples, dtype=float).mean())) + 1e-12


def _recipe(task: Task, options: AudioOptions) -> Recipe:
    content, *styles = (
        input_index.remember(Path(x)) if is_path(x) else None for x in (task.content, *task.styles)
    )
    return Recipe(
        method="audio",
        options=options.model_dump(),
        content=content,
        styles=[*styles],
        masks=[],
        files={},
        stopped_after=None,
        bit_depth=8,
        made_with=environment(),
    )
