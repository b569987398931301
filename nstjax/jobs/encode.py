"""`nstjax encode`: styles become a code, in a file that `stylize` takes as a style."""

from collections.abc import Sequence
from pathlib import Path

from nstjax.errors import InputError
from nstjax.files.reading import Source, Works
from nstjax.files.style_code import checked_target
from nstjax.files.writing import check_free
from nstjax.jobs.api import masked_styles
from nstjax.jobs.studio import Task, input_files, shares_of
from nstjax.methods import DEFAULT_PRESET, find_method
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.anystyle.options import AnyStyleControls
from nstjax.modules.any_style import StyleCode
from nstjax.runtime import cache


def encode(
    style: Source | Sequence[Source],
    *,
    output: str | Path | None = None,
    overwrite: bool = False,
    method: str | None = None,
    weights: str | Path | None = None,
    style_weights: Sequence[float] | None = None,
    style_scale: float = 1.0,
    style_masks: Source | Sequence[Source] | None = None,
    invent: int | None = None,
) -> StyleCode:
    """The styles' blend or, with `invent` as a seed, a new style that resembles them."""
    chosen = find_method(method, weights)
    if not (chosen.load and isinstance(chosen.presets.get(DEFAULT_PRESET), AnyStyleControls)):
        raise InputError(f"--method {chosen.name}: only the methods of any style have such codes")
    if invent is not None and (style_weights or invent < 0):
        raise InputError("--invent: takes a seed from 0 up, and no --style-weights")
    changes = {"weights": weights, "style_weights": style_weights, "style_scale": style_scale}
    options = chosen.configure(DEFAULT_PRESET, changes)
    task = Task(options.weights, masked_styles(style, style_masks))  # type: ignore[attr-defined]
    shares = shares_of(task, options)
    if output:
        check_free(checked_target(Path(output), overwrite), overwrite, input_files([task], options))

    cache.keep_compiled_programs()
    model, styles = chosen.load(options), task.styles
    assert isinstance(model, AnyStyleModel)
    if invent is not None and len(styles) == 1 and isinstance(styles[0], Works):
        styles = styles[0].pictures
    codes = [model.encode_style(one, scale=options.style_scale) for one in styles]
    code = model.blend(codes, shares) if invent is None else model.sample_style(codes, invent)
    if output:
        model.save_style(code, output, overwrite=overwrite)
    return code
