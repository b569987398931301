"""Loads Inception-v3 weights, from the hub or from a file in torchvision's layout."""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from nstjax.errors import InputError
from nstjax.files import hub
from nstjax.files.batch_norms import folded
from nstjax.files.tensors import read_tensors
from nstjax.modules.inception import SMALLEST_SIDE, Inception

PRETRAINED = hub.HubTensors(
    "timm/inception_v3.tv_in1k",
    "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "",
    "2db695f24aeaeb1b084b5e6b161ebf14b9b999fc86a6810d866821400ff13b43",
)
_CLASSES_OF_2015 = 1008


class InceptionWeights(NamedTuple):
    """The protocol's checksum is of the arrays that are used, whatever the file's format."""

    network: Inception
    variables: Any
    protocol: dict[str, str]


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
    refusal = f"{source}: not torchvision's Inception-v3"
    params, checksum = folded(tensors, layers, lambda x: (f"{x}.conv", f"{x}.bn"), 1e-3, refusal)
    origin = "torchvision" if source == "inception" else "from a file"
    name = f"Inception-v3, {'2015 graph' if network.of_2015 else origin}"
    protocol = {"extractor": name, "extractor_sha256": checksum}
    return InceptionWeights(network, {"params": params}, protocol)
