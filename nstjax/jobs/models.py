"""`nstjax.load`, `nstjax.init` and `nstjax.save`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files.model import Style
from nstjax.methods import find_method, find_model
from nstjax.methods.storage import load_model, new_model, save_model
from nstjax.methods.trainable import Trained


def load(source: str | Path) -> Any:
    """A method's bundled model by the method's name, or else a model file or a run's model."""
    path = find_model(source)
    return load_model(path, find_method(None, path).training().design)


def init(
    method: str,
    preset: str = "compact",
    seed: int = 0,
    styles: int | Sequence[str] | None = None,
    **design: Any,
) -> Any:
    """An untrained model. `styles` are a count or names, and `design` changes the architecture."""
    trainable = find_method(method).training()
    chosen = trainable.design_of(trainable.preset(preset)).changed(design, method)
    styles = chosen.default_styles if styles is None else styles
    names = list(map(str, range(styles))) if isinstance(styles, int) else list(styles)
    chosen.check_styles(names, method)
    return new_model(method, chosen, tuple(Style(name=name) for name in names), seed)


def save(model: Trained, path: str | Path, *, half: bool = False, overwrite: bool = False) -> None:
    """One safetensors file; with `half`, in float16."""
    if Path(path).exists() and not overwrite:
        raise InputError(f"{path}: already exists (--overwrite replaces it)")
    save_model(model, Path(path), np.float16 if half else np.float32)
