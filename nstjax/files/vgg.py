"""Loads VGG weights, from the hub or from a file in torchvision's layout."""

from pathlib import Path

import jax
import numpy as np

from nstjax.errors import InputError
from nstjax.files import hub
from nstjax.files.tensors import check_tensors, read_tensors
from nstjax.modules import Encoder
from nstjax.vgg_layout import VGG_DEPTHS, Layer, vgg_layers

_PREFIX = "features."
PRETRAINED = {
    "vgg16": hub.HubTensors(
        "timm/vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        _PREFIX,
        "d649de3c8126095cbd4ddf98051ee4c6eb54127548e4623473d5a202c46418fe",
    ),
    "vgg19": hub.HubTensors("timm/vgg19.tv_in1k", "main", _PREFIX, None),
}

_MEAN, _STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_PREPROCESSING = {
    "torchvision": (np.diag(1 / _STD), -_MEAN / _STD),
    "caffe": (255 * np.eye(3)[::-1], -np.array([103.939, 116.779, 123.68])),
}


def load_vgg(source: str | Path = "vgg16") -> Encoder:
    """The pretrained "vgg16" or "vgg19", or the weights in a safetensors or PyTorch file."""
    metadata: dict[str, str] = {}
    if source in PRETRAINED:
        wanted = PRETRAINED[str(source)]
        advice = "Connect once, or pass a copy of its model.safetensors as --encoder FILE"
        tensors = hub.fetch(wanted, advice)
    elif Path(source).is_file():
        tensors, metadata = read_tensors(Path(source), _PREFIX)
    else:
        raise InputError(f"{source}: the encoder is neither a file nor {' nor '.join(PRETRAINED)}")
    preprocessing = metadata.get("preprocessing", "torchvision")
    if preprocessing not in _PREPROCESSING:
        raise InputError(f"{source}: preprocessing must be one of {', '.join(_PREPROCESSING)}")
    matrix, offset = (array.astype(np.float32) for array in _PREPROCESSING[preprocessing])
    depth = min(VGG_DEPTHS.values(), key=lambda d: len(set(tensors) ^ set(_shapes(d))))
    check_tensors(tensors, _shapes(depth), f"{source}: not torchvision's VGG-{depth}")
    params = {
        layer.conv: {
            "kernel": tensors.pop(f"{key}.weight").transpose(2, 3, 1, 0).astype(np.float32),
            "bias": tensors.pop(f"{key}.bias").astype(np.float32),
        }
        for key, layer in _keys(depth).items()
    }
    variables = {"params": params, "input": {"matrix": matrix, "offset": offset}}
    return Encoder(jax.device_put(variables)).configured(depth=depth)


def _keys(depth: int) -> dict[str, Layer]:
    """torchvision numbers every convolution, ReLU and pooling in turn."""
    layers = vgg_layers(depth).values()
    return {f"{_PREFIX}{2 * i + layer.block - 1}": layer for i, layer in enumerate(layers)}


def _shapes(depth: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    inputs = 3
    for key, layer in _keys(depth).items():
        shapes |= {f"{key}.weight": (layer.width, inputs, 3, 3), f"{key}.bias": (layer.width,)}
        inputs = layer.width
    return shapes
