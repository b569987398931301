"""Loads Inception-v3 weights, from the hub or from a file in torchvision's layout."""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from nstjax.errors import InputError
from nstjax.files import hub
from nstjax.files.tensors import check_tensors, read_tensors
from nstjax.modules.inception import SMALLEST_SIDE, Inception

PRETRAINED = hub.HubTensors(
    "timm/inception_v3.tv_in1k",
    "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "",
    "2db695f24aeaeb1b084b5e6b161ebf14b9b999fc86a6810d866821400ff13b43",
)
_CLASSES_OF_2015 = 1008
_NORM = ("weight", "bias", "running_mean", "running_var")
_NORM_EPSILON = 1e-3


class InceptionWeights(NamedTuple):
    """The checksum is of the arrays that are used, so it does not depend on the file's format."""

    network: Inception
    variables: Any
    checksum: str


def load_inception(source: str | Path = "inception") -> InceptionWeights:
    """torchvision's weights, or a file's. Those of published FIDs are told by their classes."""
    if source == "inception":
        advice = "Connect once, or pass a copy of its model.safetensors as --extractor FILE"
        tensors = hub.fetch(PRETRAINED, advice)
    elif Path(source).is_file():
        tensors = read_tensors(Path(source))[0]
    else:
        raise InputError(f"{source}: the extractor is neither a file nor inception nor pixels")
    network = Inception(of_2015=len(tensors.get("fc.bias", ())) == _CLASSES_OF_2015)
    blank = jnp.zeros((1, SMALLEST_SIDE, SMALLEST_SIDE, 3))
    layers = jax.eval_shape(network.init, jax.random.key(0), blank)["params"]
    shapes: dict[str, tuple[int, ...]] = {}
    for name, layer in layers.items():
        height, width, inputs, outputs = layer["kernel"].shape
        shapes[f"{name}.conv.weight"] = (outputs, inputs, height, width)
        shapes |= {f"{name}.bn.{part}": (outputs,) for part in _NORM}
    used = {name: tensors[name].astype(np.float32) for name in shapes if name in tensors}
    check_tensors(used, shapes, f"{source}: not torchvision's Inception-v3")
    params = {name: _folded(used, name) for name in layers}
    return InceptionWeights(network, {"params": params}, hub.checksum(used))


def _folded(tensors: hub.Tensors, name: str) -> dict[str, np.ndarray]:
    scale, shift, mean, variance = (tensors[f"{name}.bn.{part}"] for part in _NORM)
    gain = scale / np.sqrt(variance + _NORM_EPSILON)
    kernel = tensors[f"{name}.conv.weight"].transpose(2, 3, 1, 0)
    return {"kernel": kernel * gain, "bias": shift - mean * gain}
