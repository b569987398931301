"""Loads LPIPS: VGG-16, and the heads that its makers calibrated on people's judgements."""

import importlib.util
import zipfile
from pathlib import Path

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.files import pickles
from nstjax.files.tensors import PYTORCH_SUFFIXES, check_tensors, read_tensors
from nstjax.files.vgg import load_vgg
from nstjax.losses.lpips import LAYERS, Lpips

HOW_TO_GET_HEADS = "run 'pip install --no-deps lpips', or give its vgg.pth as --lpips FILE"
_HEADS = {f"lin{n}.model.1.weight": (1, width, 1, 1) for n, width in enumerate(LAYERS.values())}


def installed_heads() -> Path | None:
    """The package is only found, not imported, so it needs no PyTorch."""
    package = importlib.util.find_spec("lpips")
    return (
        Path(package.origin).parent / "weights/v0.1/vgg.pth" if package and package.origin else None
    )


def load_lpips(heads: str | Path | None = None, encoder: str | Path = "vgg16") -> Lpips:
    """`heads` is a file, or "equal" for no calibration. By default, the `lpips` package's."""
    if not (heads := heads or installed_heads()):
        raise InputError(f"LPIPS needs its calibrated heads: {HOW_TO_GET_HEADS}")
    if heads == "equal":
        weights = [np.ones(width, np.float32) for width in LAYERS.values()]
    else:
        weights = _read_heads(Path(heads))
    vgg = load_vgg(encoder)
    if vgg.network.depth != 16:
        raise InputError(f"{encoder}: LPIPS is calibrated on torchvision's VGG-16")
    return Lpips(vgg.frozen(LAYERS), jax.device_put(weights))


def _read_heads(path: Path) -> list[np.ndarray]:
    if path.suffix.lower() in PYTORCH_SUFFIXES and not zipfile.is_zipfile(path):
        with pickles.refusing(path, "a file of LPIPS heads"):
            tensors = pickles.read_early_pytorch(path)
    else:
        tensors = read_tensors(path)[0]
    check_tensors(tensors, _HEADS, f"{path}: not the LPIPS heads for VGG")
    return [tensors[name].ravel().astype(np.float32) for name in _HEADS]
