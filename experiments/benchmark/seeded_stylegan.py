"""The untrained weights that all sides share."""

import dataclasses
import json
from pathlib import Path

import jax
import numpy as np
import safetensors.numpy
from flax import traverse_util

import nstjax
from nstjax.methods.stylegan.model import GanModel


def save_generator(folder: Path, size: int, fused_from: int = 128) -> GanModel:
    """With noise and biases that are not zero, so that they count in the comparison."""
    model, rng = nstjax.init("stylegan", "paper", size=size), np.random.default_rng(0)
    params = jax.tree.map(
        lambda x: x + 0.1 * rng.standard_normal(x.shape, np.float32), model.params
    )
    model = dataclasses.replace(model, params=params)
    nstjax.save(model, folder / "model.safetensors", overwrite=True)
    (folder / "settings.json").write_text(json.dumps({"fused_from": fused_from}))
    return model


def save_critic(folder: Path, size: int) -> None:
    plan, _ = nstjax.make_plan("stylegan", preset="paper", size=size)
    critic = jax.jit(plan.init)(jax.random.key(0, impl="rbg"), {})[0]["critic"]
    flat = traverse_util.flatten_dict(jax.device_get(critic), sep="/")
    safetensors.numpy.save_file(flat, folder / "critic.safetensors")
