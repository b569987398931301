"""Remakes a result from the recipe in it."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nstjax.errors import InputError
from nstjax.files.model import RUN_MODEL
from nstjax.files.reading import Source, Works
from nstjax.files.recipe import Fingerprint, StyleFiles, read_recipe
from nstjax.files.writing import Output, check_free, file_id
from nstjax.jobs import input_index
from nstjax.jobs.studio import Task, environment
from nstjax.jobs.stylize import run_tasks
from nstjax.methods import DEFAULT_PRESET, find_method
from nstjax.methods.base import VideoOptions


def replay(
    result: str | Path,
    *,
    output: str | Path | None = None,
    inputs: Sequence[str | Path] = (),
    overwrite: bool = False,
    progress: bool = False,
) -> Any:
    """Remake `result`. Its inputs are looked for where they were, in `inputs`, and beside it.

    A run or a model is trained again, in the new run `output`.
    """
    result = Path(result)
    if (result / RUN_MODEL).is_file() or result.suffix == ".safetensors":
        from nstjax.jobs.replay_run import replay_run

        return replay_run(result, output, inputs, progress)
    recipe = read_recipe(result)
    places = [*map(Path, inputs), result.parent, Path()]

    def locate(role: str, fingerprint: Fingerprint | None) -> Path:
        if fingerprint is None:
            raise InputError(f"{result}: its {role} was not a file, so it cannot be replayed")
        if path := input_index.locate(fingerprint, places):
            return path
        raise InputError(
            f"{result}: its {role} ({fingerprint.bytes:,} bytes, SHA-256 {fingerprint.sha256[:8]}) "
            "has moved or changed; name the file or its folder with --inputs"
        )

    def style(stored: Fingerprint | StyleFiles | str | int | None) -> Source:
        if isinstance(stored, StyleFiles):
            pictures = tuple(locate("style", picture) for picture in stored.pictures)
            return Works(pictures, *(locate("style mask", mask) for mask in stored.masks))
        return stored if isinstance(stored, str | int) else locate("style", stored)

    method = find_method(recipe.method)
    places += [method.bundled] if method.bundled else []
    files = {name: locate(name, fingerprint) for name, fingerprint in recipe.files.items()}
    if recipe.made_with != environment():
        warnings.warn(
            f"{result} was made with {recipe.made_with}: details will differ", stacklevel=2
        )
    if output and Path(output).is_file():  # A video's frames may go into a folder.
        check_free(Path(output), overwrite, {file_id(result)})
    if not method.presets:
        from nstjax.jobs.generate import generate

        weights = locate("model", recipe.files.get("weights"))
        latents = [locate("latent", stored) for stored in recipe.styles]  # type: ignore[arg-type]
        saving: dict[str, Any] = {"output": output, "overwrite": overwrite, "progress": progress}
        return generate(weights=weights, latents=latents, **saving, **recipe.options)
    options = method.configure(DEFAULT_PRESET, recipe.options | files)
    target = Output(Path(output), overwrite).at_most(recipe.bit_depth) if output else None
    task = Task(
        locate("content", recipe.content),
        [style(stored) for stored in recipe.styles],
        [locate("mask", mask) for mask in recipe.masks],
        target,
        recipe.stopped_after,
    )
    if method.job:
        return method.job(task, options, progress)
    if recipe.video is not None:
        from nstjax.jobs.video import paint_video

        video = VideoOptions().changed(recipe.video)
        paint_video(task, method, options, video, progress=progress)
        return None
    return run_tasks([task], method, options, progress=progress)[0]
