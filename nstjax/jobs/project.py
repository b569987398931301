"""`nstjax project`: the latent of a picture."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nstjax.errors import Interrupted
from nstjax.files.lpips import HOW_TO_GET_HEADS, installed_heads, load_lpips
from nstjax.files.reading import Source, is_path, load_picture
from nstjax.files.style_code import CODE_SUFFIX
from nstjax.files.writing import Output, check_free, file_id, free_name, made_folder
from nstjax.jobs.generate import generate
from nstjax.jobs.generators import Weights, generator_file, open_generator, save_latent
from nstjax.jobs.progress import progress_bar, stop_requests
from nstjax.methods.stylegan.controls import ProjectOptions
from nstjax.methods.stylegan.model import Latent
from nstjax.methods.stylegan.projection import search
from nstjax.train.data import square

_log = logging.getLogger(__name__)


class Projection(NamedTuple):
    latent: Latent
    image: np.ndarray


def project(
    picture: Source,
    *,
    output: str | Path | None = None,
    weights: Weights = None,
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> Projection:
    """Of the picture's central square. The latent and its picture are saved side by side."""
    chosen = ProjectOptions().changed(options, "project")
    found, model_file = load_picture(picture, "picture"), generator_file(weights)
    source = Path(picture) if is_path(picture) else None
    if output is not None:
        shown, stored = _outputs(Path(output), source.stem if source else "projected", overwrite)
        inputs = {file_id(path) for path in (source, model_file) if path}
        shown.check(inputs)
        check_free(stored, overwrite, inputs)
    model = open_generator(weights)
    if not (heads := chosen.lpips or installed_heads()):
        _log.info("Weighing VGG's channels equally. For calibrated LPIPS, %s", HOW_TO_GET_HEADS)
    lpips = load_lpips(heads or "equal", chosen.encoder)
    target = square(found, model.size) / np.float32(255)

    done = 0
    with stop_requests() as stop, progress_bar(chosen.steps, progress) as advance:
        for steps, latent in search(model, lpips, target, chosen):  # noqa: B007
            advance(steps - done)
            done = steps
            if stop.is_set():
                break
    latent = Latent(latent.w, [np.asarray(one) for one in latent.noise])
    if output is None:
        image = model.paint(latent.w[None], latent.noise)[0]
    else:
        save_latent(latent, model, stored := free_name(stored, overwrite))
        _log.info("Saved %s", stored)
        drawn: Any = {"output": free_name(shown.path, overwrite), "overwrite": overwrite}
        image = generate(latents=stored, weights=model_file or model, **drawn)
    if done < chosen.steps:
        raise Interrupted([image])
    return Projection(latent, image)


def _outputs(path: Path, stem: str, overwrite: bool) -> tuple[Output, Path]:
    if path.is_dir() or not path.suffix:
        path = made_folder(path) / f"{stem}.png"
    elif path.suffix.lower() == CODE_SUFFIX:
        return Output(path.with_suffix(".png"), overwrite), path
    return Output(path, overwrite), path.with_suffix(CODE_SUFFIX)
