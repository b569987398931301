"""Checks what `nstjax train` was asked for, and reads its inputs, before any heavy work."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import Style, model_file, read_header
from nstjax.files.reading import (
    Source,
    as_list,
    expanded,
    is_path,
    load_style,
)
from nstjax.files.recipe import Fingerprint
from nstjax.files.vgg import load_vgg
from nstjax.methods import find_method, plugins
from nstjax.methods.anystyle.options import AnyStyleDesign
from nstjax.methods.trainable import Trainable
from nstjax.modules import Encoder
from nstjax.options import flag
from nstjax.picture import Canvas, scaled_to_area
from nstjax.train.data import Sampler, reseeded, square
from nstjax.train.sources import PictureSource, open_pictures, open_source

_MOST_STYLE_PIXELS = 2048**2
_MOST_REVIEWED, _REVIEW_SIDE = 8, 256


@dataclasses.dataclass(frozen=True)
class Request:
    """`options` are the method's: both its design and its recipe."""

    method: str
    trainable: Trainable
    options: Any
    source: PictureSource | None
    judged: PictureSource | None
    styles: tuple[Style, ...] = ()
    canvases: tuple[Canvas, ...] = ()
    paintings: PictureSource | None = None
    painting_names: tuple[str, ...] = ()
    given_styles: tuple[Source, ...] = ()
    load_vgg: Callable[[Any], Encoder] = load_vgg

    def sampler(self) -> Sampler:
        options = self.options
        if self.trainable.sampler:
            return self.trainable.sampler(self)
        if not self.paintings:
            return Sampler(self.source, options)
        own = {"size": options.style_size, "smallest_crop": 0.6 * options.style_crop}
        paintings = Sampler(
            self.paintings, reseeded(options).changed(own), None, options.style_crop
        )
        return Sampler(self.source, options, paintings)

    def config(self) -> dict[str, Any]:
        """All that decides the run. Files appear by checksum, so may move, and stay private."""
        files = {
            name: Fingerprint.of(value).sha256 if value.is_file() else _listing(open_source(value))
            for name, value in self.options
            if isinstance(value, Path) and name != "held_out"
        }
        return {
            "method": self.method,
            **plugins.identity(self.method),
            "content": _listing(self.source),
            "style": _listing(self.paintings) or [style.model_dump() for style in self.styles],
            **self.options.model_dump(mode="json", exclude={"held_out"}),
            **files,
            **(
                {"held_out": _listing(self.judged)}
                if "held_out" not in self.options.RESUMABLE
                else {}
            ),
        }

    def review_photos(self, sampler: Sampler) -> np.ndarray:
        """The first held-out photos, or else the first examples."""
        side = review_side(self.options.size)
        if source := self.judged:
            count = min(source.length, _MOST_REVIEWED)
            photos = [square(source.read(index, side), side) for index in range(count)]
        else:
            photos = [sampler.example(number, side) for number in range(4)]
        return np.stack(photos) / np.float32(255)

    def review_styles(self, sampler: Sampler) -> dict[str, Canvas]:
        """What a network of any style is shown with: its first paintings, or else photos."""
        if not isinstance(self.options, AnyStyleDesign):
            return {}
        side, source = min(_REVIEW_SIDE, self.options.view_size), sampler.paintings or sampler
        examples = [source.example(number, side) / np.float32(255) for number in range(4)]
        return {f"example {n}": Canvas(rgb, None) for n, rgb in enumerate(examples, 1)}


def read_request(
    method: str,
    preset: str,
    changes: Mapping[str, Any],
    content: str | Path | None,
    style: Source | Sequence[Source],
    run: Path | None,
) -> Request:
    trainable, options = find_method(method).training(), read_options(method, preset, changes, run)
    styles = as_list(style)
    any_style = options.draws_styles
    sources = [path for source in styles for path in expanded(source, nested=any_style)]
    names = [Path(s).stem if is_path(s) else f"style{n}" for n, s in enumerate(sources, 1)]
    photos = (
        open_source(content, options.exclude, run) if content and options.needs_content else None
    )
    judged = options.held_out and open_source(options.held_out)
    request = Request(method, trainable, options, photos, judged)
    if any_style:
        if options.needs_style and not sources:
            raise InputError(
                f"--style: {method} learns from a second set of pictures; name their folder"
            )
        paintings = open_pictures(sources, "--style") if sources else None
        return dataclasses.replace(
            request, paintings=paintings, painting_names=tuple(names), given_styles=tuple(styles)
        )
    options.check_styles(names, method)
    canvases = tuple(_canvas(source, options) for source in sources)
    checksums = [Fingerprint.of(Path(s)).sha256 if is_path(s) else None for s in sources]
    named = tuple(Style(name=name, sha256=sha) for name, sha in zip(names, checksums, strict=True))
    return dataclasses.replace(
        request, styles=named, canvases=canvases, given_styles=tuple(sources)
    )


def read_options(method: str, preset: str, changes: Mapping[str, Any], run: Path | None) -> Any:
    options: Any = find_method(method).training().preset(preset)
    if changes.get("weights") is not None:
        changes = _with_design_of(model_file(changes["weights"]), method, run, options, changes)
    options = options.changed(changes, method)
    if getattr(options, "add_styles", False) and not options.weights:
        raise InputError("--add-styles: needs --weights, the model to add them to")
    for name, named in (("encoder", "vgg16 nor vgg19"), ("extractor", "inception nor pixels")):
        if isinstance(path := getattr(options, name, None), Path) and not path.is_file():
            raise InputError(f"{path}: the {name} is neither a file nor {named}")
    return options


def _listing(source: PictureSource | None) -> dict[str, Any] | None:
    return source.fingerprint if source else None


def _with_design_of(
    weights: Path, method: str, run: Path | None, preset: Any, changes: Mapping[str, Any]
) -> dict[str, Any]:
    header = read_header(weights)
    if header.method != method:
        raise InputError(f"{weights}: is a model of {header.method}, not of {method}")
    if run and weights.resolve().parent == run.resolve():
        raise InputError(f"--weights {weights}: training would replace it; choose another --run")
    asked = preset.changed(header.config | dict(changes), method).model_dump(mode="json")
    for name, value in header.config.items():
        if asked[name] != value:
            raise InputError(
                f"{flag(name)}: {weights} has {value}, which fine-tuning cannot change"
            )
    # A trained generator has grown already.
    grown = {"grow": False} if hasattr(preset, "grow") else {}
    return {**grown, **changes, **header.config, "weights": weights}


def review_side(size: int) -> int:
    """Of the samples and scores of a network that trains at `size`."""
    return min(_REVIEW_SIDE, 8 * (3 * size // 8))


def _canvas(source: Source, options: Any) -> Canvas:
    picture = load_style(source).trimmed(options.style_trim)
    own = picture.size[0] * picture.size[1]
    if not options.style_size and own > _MOST_STYLE_PIXELS:
        raise InputError(f"{picture.name}: is too large to use at its own size; give --style-size")
    size = scaled_to_area(picture.size, options.style_size**2 if options.style_size else own)
    return picture.canvas((max(size[0], 16), max(size[1], 16)))
