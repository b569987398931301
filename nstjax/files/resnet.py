"""Loads ResNet-50 weights, from the hub or from a file in torchvision's layout."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from nstjax.errors import InputError
from nstjax.files import hub
from nstjax.files.batch_norms import folded
from nstjax.files.tensors import read_tensors
from nstjax.modules.resnet import ResNet

PRETRAINED = hub.HubTensors(
    "timm/resnet50.a1_in1k",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
    "",
    "cd3d362b8bfbe86e3117997108631483daee2ea9069f9665104b7f8689f1d679",
)


def load_resnet(source: str | Path = "resnet50") -> tuple[Any, str]:
    """The variables of a `ResNet`, and their checksum."""
    if source == "resnet50":
        advice = "Connect once, or pass a copy of its model.safetensors as --resnet FILE"
        tensors = hub.fetch(PRETRAINED, advice)
    elif Path(source).is_file():
        tensors = read_tensors(Path(source))[0]
    else:
        raise InputError(f"{source}: --resnet is neither a file nor resnet50")
    layers = jax.eval_shape(ResNet().init, jax.random.key(0), jnp.zeros((1, 32, 32, 3)))["params"]
    params, checksum = folded(tensors, layers, _keys, 1e-5, f"{source}: not a ResNet-50")
    return {"params": params}, checksum


def _keys(name: str) -> tuple[str, str]:
    return name, name.replace("conv", "bn").replace("downsample.0", "downsample.1")
