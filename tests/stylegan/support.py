import dataclasses

import jax
import numpy as np
from flax import traverse_util

from nstjax.files.model import Header
from nstjax.methods.storage import from_tensors, tensor_shapes
from nstjax.methods.stylegan import TRAINABLE, GanDesign


def seeded_model(**changes):
    """With no weight at zero, where a mistake would hide, and with nothing to compile."""
    design = TRAINABLE.design_of(TRAINABLE.preset("tiny")).changed(changes)
    rng = np.random.default_rng(0)
    tensors = {name: rng.normal(size=shape) for name, shape in tensor_shapes(design, 0).items()}
    for name in tensors:
        tensors[name] *= 100 if "mapping" in name else 0.2 if "image" in name else 1
    tensors["state/level"] = np.log2(np.array(design.size))
    header = Header(method="stylegan", config=design.model_dump(), styles=())
    return from_tensors(header, tensors, GanDesign, "seeded")


def at_level(model, level):
    state = model.buffers["state"] | {"level": np.float32(level)}
    return dataclasses.replace(model, buffers=model.buffers | {"state": state})


def flat(tree):
    return traverse_util.flatten_dict(jax.device_get(tree), sep="/")
