"""Opens what the commands of a generator are given: its model, and files of latents."""

from pathlib import Path

import numpy as np

from nstjax.errors import InputError
from nstjax.files import style_code
from nstjax.files.model import read_header
from nstjax.files.tensors import check_tensors
from nstjax.methods import find_model
from nstjax.methods.storage import load_model
from nstjax.methods.stylegan.model import GanModel, Latent
from nstjax.methods.stylegan.options import GanDesign
from nstjax.runtime import cache

METHOD = "stylegan"
Weights = str | Path | GanModel | None


def generator_file(weights: Weights) -> Path | None:
    """None for a model that is in memory."""
    if isinstance(weights, GanModel):
        return None
    path = find_model(METHOD if weights is None else weights)
    if (method := read_header(path).method) != METHOD:
        raise InputError(f"{path}: is a model of {method}, not of {METHOD}")
    return path


def open_generator(weights: Weights) -> GanModel:
    cache.keep_compiled_programs()
    path = generator_file(weights)
    return load_model(path, GanDesign) if path else weights  # type: ignore[return-value]


def save_latent(latent: Latent, model: GanModel, path: Path) -> None:
    """The array's name says which space it is in."""
    tensors = {"w" if latent.w.ndim == 1 else "w+": latent.w}
    tensors |= {f"noise{index}": np.asarray(one) for index, one in enumerate(latent.noise)}
    style_code.write_code(path, model.code_header, tensors)


def load_latent(path: Path, model: GanModel) -> Latent:
    header, tensors = style_code.read_code(path)
    if header != model.code_header:
        raise InputError(f"{path}: is a latent of another model; name that one with --weights")
    space, noise = "w+" if "w+" in tensors else "w", model.fixed_noise
    shapes = {f"noise{index}": one.shape for index, one in enumerate(noise)}
    shape = (model.layers, model.design.latent)[space == "w" :]
    check_tensors(tensors, shapes | {space: shape}, f"{path}: does not fit")
    return Latent(tensors[space], [tensors[name] for name in shapes])
