"""`nstjax generate`: pictures, figures and videos from seeds and latents."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files.recipe import Recipe
from nstjax.files.video.names import VIDEO_SUFFIXES, Numbered
from nstjax.files.writing import Output, file_id, made_folder
from nstjax.jobs import input_index
from nstjax.jobs.generators import METHOD, Weights, generator_file, load_latent, open_generator
from nstjax.jobs.progress import progress_bar
from nstjax.jobs.studio import environment
from nstjax.methods.base import VideoOptions
from nstjax.methods.stylegan.cast import Cast
from nstjax.methods.stylegan.controls import GenerateOptions
from nstjax.methods.stylegan.model import Latent
from nstjax.options import parse_seeds
from nstjax.picture import Picture
from nstjax.runtime.overlap import behind

_log = logging.getLogger(__name__)

_BATCHES_IN_MEMORY = 8


def generate(
    seeds: Any = None,
    *,
    output: str | Path | None = None,
    weights: Weights = None,
    latents: Sequence[str | Path | Latent] | str | Path | Latent = (),
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> np.ndarray | None:
    """Gives a figure; or, with no output, the pictures. `options` are the command's.

    The output's name decides: a folder gets a file for each picture, a picture's file a figure,
    and a video's a round trip through them all.
    """
    chosen = GenerateOptions().changed({"seeds": seeds, **options}, "generate")
    given = [latents] if isinstance(latents, str | Path | Latent) else list(latents)
    if not (chosen.seeds or given):
        chosen = chosen.changed({"seeds": "0-7"})
    job = _Job(chosen, weights, given, overwrite, progress)
    if output is None:
        return job.cast.figure() if chosen.figure else job.cast.pictures()
    path = Path(output)
    if path.is_dir() or not path.suffix:
        folder = made_folder(path)
        if chosen.figure:
            return job.figure(folder / f"{chosen.figure}.png")
        job.each(folder)
    elif path.suffix.lower() in (*VIDEO_SUFFIXES, ".gif") or Numbered.of(path):
        job.film(path)
    else:
        return job.figure(path)
    return None


class _Job:
    """Its sources are the latents, and then the seeds."""

    def __init__(
        self,
        options: GenerateOptions,
        weights: Weights,
        latents: list[Any],
        overwrite: bool,
        progress: bool,
    ) -> None:
        self._overwrite, self._progress = overwrite, progress
        file, model = generator_file(weights), open_generator(weights)
        if options.edit:
            model.direction(options.edit)
        self._sources: list[Any] = [x if isinstance(x, Latent) else Path(x) for x in latents]
        self._sources += parse_seeds(options.seeds) if options.seeds else []
        items = [load_latent(x, model) if isinstance(x, Path) else x for x in self._sources]
        self.cast = Cast(model, options, items)
        paths = [path for path in (file, *self._sources) if isinstance(path, Path)]
        self._inputs = set(map(file_id, paths))
        self._files = {path: input_index.remember(path) for path in paths}
        self._weights = {"weights": self._files[file]} if file else {}
        self._made_with = environment()

    def each(self, folder: Path) -> None:
        cast, indices = self.cast, dict[str, int]()
        for index, source in enumerate(self._sources):
            earlier = indices.setdefault(name := _name(source, index), index)
            if earlier != index and self._sources[earlier] != source:
                raise InputError(
                    f"--latents: two results would be {name}; rename {self._sources[earlier]}"
                )
        tasks = [(Output(folder / name, self._overwrite), n) for name, n in indices.items()]
        for output, _ in tasks[:1] + [task for task in tasks if task[0].path.exists()]:
            output.check(self._inputs)
        step = _BATCHES_IN_MEMORY * cast.model.at_once
        with (
            progress_bar(len(tasks), self._progress) as advance,
            behind(Output.write, step) as save,
        ):
            for start in range(0, len(tasks), step):
                part = tasks[start : start + step]
                images = cast.only([cast.items[n] for _, n in part]).pictures()
                for (output, n), image in zip(part, images, strict=True):
                    source = self._sources[n]
                    seed = str(source) if isinstance(source, int) else None
                    save(output, image, self._recipe([source], seed))
                advance(len(part))
        _log.info("Saved %d picture%s in %s", len(tasks), "s" * (len(tasks) != 1), folder)

    def figure(self, path: Path) -> np.ndarray:
        output = Output(path, self._overwrite)
        output.check(self._inputs)
        picture = self.cast.figure()
        output.check_size(picture.shape[:2])
        recipe = self._recipe(self._sources, self.cast.options.seeds)
        _log.info("Saved %s", output.write(picture, recipe))
        return picture

    def film(self, path: Path) -> None:
        from nstjax.files.video.clip import Clip, Timing
        from nstjax.files.video.writing import video_output

        options, size = self.cast.options, (self.cast.model.size,) * 2
        if options.figure:
            raise InputError(f"{path}: --figure makes a picture, not a video")
        output = video_output(Output(path, self._overwrite), VideoOptions().crf)
        output.check(self._inputs)
        count, tick = len(self._sources) * options.frames, 1 / options.fps
        timed = enumerate(self.cast.frames())
        frames = ((Timing(n * tick, tick), Picture(frame, str(path))) for n, frame in timed)
        clip = Clip(str(path), (), size, count, options.fps, tick, lambda _: frames)
        with (
            output.writing(clip, size, self._recipe(self._sources, options.seeds)) as write,
            progress_bar(count, self._progress) as advance,
            behind(write, 4) as save,
        ):
            for timing, frame in frames:
                save(frame.pixels, timing)
                advance(1)
        _log.info("Saved %s", output.path)

    def _recipe(self, sources: list[Any], seeds: str | None) -> str:
        latents = [source for source in sources if not isinstance(source, int)]
        return Recipe(
            method=METHOD,
            options=self.cast.options.model_dump(mode="json") | {"seeds": seeds},
            content=None,
            styles=[self._files[x] if isinstance(x, Path) else None for x in latents],
            masks=[],
            files=self._weights,
            stopped_after=None,
            bit_depth=8,
            made_with=self._made_with,
        ).text()


def _name(source: Any, index: int) -> str:
    if isinstance(source, int):
        return f"seed{source:04}.png"
    return f"{source.stem}.png" if isinstance(source, Path) else f"latent{index:04}.png"
