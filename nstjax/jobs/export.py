"""`nstjax export`: a model becomes a file that runs with JAX alone."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from nstjax.errors import InputError
from nstjax.files.atomic import write_atomically
from nstjax.files.reading import Source
from nstjax.files.writing import check_free
from nstjax.jobs.api import masked_styles
from nstjax.jobs.models import load
from nstjax.jobs.studio import Task, input_files
from nstjax.methods import DEFAULT_METHOD, exporting, find_model
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.base import Controls
from nstjax.methods.stylegan.model import GanModel
from nstjax.methods.trainable import Trained
from nstjax.picture import Size

PLATFORMS = "cpu", "cuda", "tpu"
_LONGEST_SIDE = 16_384


def export(
    model: str | Path | Trained = DEFAULT_METHOD,
    output: str | Path | None = None,
    *,
    overwrite: bool = False,
    platforms: Sequence[str] = PLATFORMS,
    shape: str | Size | None = None,
    style: Source | Sequence[Source] | None = None,
    seed: int = 0,
) -> jax.export.Exported:
    """The program takes any batch, of any size or else of `shape`. A `style` is built into it."""
    platforms = [platforms] if isinstance(platforms, str) else list(dict.fromkeys(platforms))
    if not platforms or not set(platforms) <= set(PLATFORMS):
        raise InputError(f"--platforms: choose from {', '.join(PLATFORMS)}, not {platforms}")
    size, options = None if shape is None else _size(shape), Controls().changed({"seed": seed})
    source = None if isinstance(model, Trained) else find_model(model)
    loaded: Any = load(source) if source else model
    styles = masked_styles(style, None, [one.name for one in loaded.header.styles])
    if output:
        check_free(Path(output), overwrite, input_files([Task(source, styles)], options))

    if not isinstance(loaded, GanModel):
        code = _code(loaded, styles)
        program = exporting.painter_program(loaded, code, size, options.seed, platforms)
    elif size or styles:
        raise InputError(f"{'--shape' if size else '--style'}: a generator takes none")
    else:
        program = exporting.generator_program(loaded, platforms)
    if output:
        write_atomically(Path(output), bytes(program.serialize()))
    return program


def _size(shape: str | Size) -> Size:
    text = shape if isinstance(shape, str) else "x".join(map(str, shape))
    found = re.fullmatch(r"([1-9][0-9]{0,4})x([1-9][0-9]{0,4})", text)
    if not found or max(size := (int(found[1]), int(found[2]))) > _LONGEST_SIDE:
        raise InputError(f"--shape: should be HEIGHTxWIDTH, up to {_LONGEST_SIDE}, not {text!r}")
    return size


def _code(model: Any, styles: Sequence[Source]) -> Any:
    """Of the styles' even blend. Without any, the program will be given one."""
    if isinstance(model, AnyStyleModel):
        return model.blend(styles) if styles else None
    if not styles and model.has_codes and not model.styles:
        raise InputError(f"--style: name a picture; {model.describe_styles()}")
    codes = [model.encode_style(one) for one in styles]
    return sum(codes) / len(codes) if codes and model.has_codes else None
