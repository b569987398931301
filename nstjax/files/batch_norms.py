"""Reads PyTorch's convolutions with their batch norms, as Flax's convolutions with a bias."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nstjax.files import hub
from nstjax.files.tensors import check_tensors

_NORM = ("weight", "bias", "running_mean", "running_var")


def folded(
    tensors: hub.Tensors,
    layers: Mapping[str, Any],
    keys_of: Callable[[str], tuple[str, str]],
    epsilon: float,
    refusal: str,
) -> tuple[dict[str, Any], str]:
    """Parameters shaped like `layers`, and a checksum of the tensors that were used.

    `keys_of` gives PyTorch's names for a layer's convolution and norm.
    """
    shapes: dict[str, tuple[int, ...]] = {}
    for name, layer in layers.items():
        (conv, norm), (height, width, inputs, outputs) = keys_of(name), layer["kernel"].shape
        shapes[f"{conv}.weight"] = (outputs, inputs, height, width)
        shapes |= {f"{norm}.{part}": (outputs,) for part in _NORM}
    used = {name: tensors[name].astype(np.float32) for name in shapes if name in tensors}
    check_tensors(used, shapes, refusal)

    def fold(conv: str, norm: str) -> dict[str, np.ndarray]:
        scale, shift, mean, variance = (used[f"{norm}.{part}"] for part in _NORM)
        gain = scale / np.sqrt(variance + epsilon)
        kernel = used[f"{conv}.weight"].transpose(2, 3, 1, 0)
        return {"kernel": kernel * gain, "bias": shift - mean * gain}

    return {name: fold(*keys_of(name)) for name in layers}, hub.checksum(used)
