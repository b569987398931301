"""Named arrays from other frameworks' files, and checks on them."""

import pickle
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors

from nstjax.errors import InputError
from nstjax.files import hub

PYTORCH_SUFFIXES = (".pth", ".pt", ".bin", ".model")


def read_tensors(path: Path, prefix: str = "") -> tuple[hub.Tensors, dict[str, str]]:
    """The arrays whose names begin with `prefix`, and any metadata. No code in the file runs."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.suffix.lower() == ".t7":
        raise InputError(f"{path}: Lua Torch's files are not read; use a .pth conversion")
    if path.suffix.lower() in PYTORCH_SUFFIXES:
        return _read_pytorch(path, prefix), {}
    try:
        return hub.read_safetensors(path, prefix)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error})") from error


def check_tensors(tensors: hub.Tensors, shapes: Mapping[str, tuple[int, ...]], claim: str) -> None:
    """Refuse, after `claim`, arrays that are missing, extra, of another shape or not finite."""
    faults = [f"{key} is missing" for key in shapes if key not in tensors]
    for key, tensor in tensors.items():
        if key not in shapes:
            faults.append(f"{key} is extra")
        elif tensor.shape != shapes[key]:
            faults.append(f"{key} has shape {tensor.shape}")
        elif not np.isfinite(tensor).all():
            faults.append(f"{key} is not finite")
    if faults:
        more = f", and {len(faults) - 3} more" if len(faults) > 3 else ""
        raise InputError(f"{claim}: {', '.join(faults[:3])}{more}")


def _read_pytorch(path: Path, prefix: str) -> hub.Tensors:
    try:
        import torch
    except ImportError as error:
        raise InputError(f"{path}: install PyTorch to read this, or use safetensors") from error
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        return {k: v.detach().float().numpy() for k, v in state.items() if k.startswith(prefix)}
    except (
        pickle.UnpicklingError,
        RuntimeError,
        OSError,
        EOFError,
        AttributeError,
        LookupError,
        ValueError,
    ) as error:
        raise InputError(f"{path}: not a PyTorch state dict that holds only tensors") from error
