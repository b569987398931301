"""Perceptual path length: how fast pictures change along lines between latents."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.losses.lpips import Lpips
from nstjax.methods.stylegan.model import GanModel, Painting
from nstjax.methods.stylegan.sampling import example_keys, random_z, viewed
from nstjax.metrics import paths
from nstjax.train.plan import Tree
from nstjax.train.spread import Spread

VARIANTS = [(space, part) for space in ("z", "w") for part in ("full", "end")]


def path_lengths(
    model: GanModel,
    lpips: Lpips,
    spread: Spread,
    count: int,
    seed: int = 0,
    face_crop: bool = False,
    step: float = paths.STEP,
) -> dict[tuple[str, str], float]:
    """In Z and in W, over whole paths and at their ends. All four use the same pairs."""
    rates: Callable = spread.compiled(functools.partial(_rates, model.painting, face_crop))
    found = {}
    for space, part in VARIANTS:
        numbers = (
            np.uint32(seed),
            np.bool_(space == "z"),
            np.bool_(part == "full"),
            np.float32(step),
        )
        results = spread.results(rates, (model.frozen, lpips, *numbers), spread.numbered(count))
        found[space, part] = paths.central_mean(np.concatenate([*spread.first(count, results)]))
    return found


def _rates(painting: Painting, face_crop: bool, constants: Tree, numbers: Array) -> Array:
    variables, lpips, seed, in_z, anywhere, step = constants
    *for_ends, for_t, for_noise = example_keys(seed, numbers, 4)
    start, end = (random_z(keys, painting)[:, None] for keys in for_ends)
    t = (anywhere * jax.vmap(jax.random.uniform)(for_t))[:, None, None] + jnp.array([[0], [step]])
    w = jnp.where(
        in_z,
        painting.map(variables, paths.slerp(start, end, t)),
        paths.lerp(painting.map(variables, start), painting.map(variables, end), t),
    )
    ws = jnp.repeat(w.reshape(-1, 1, w.shape[-1]), painting.network.layers, 1)
    images = painting(variables, ws, [one.repeat(2, 0) for one in painting.noise_of(for_noise)])
    if face_crop:
        eighth = images.shape[1] // 8
        images = images[:, 3 * eighth : 7 * eighth, 2 * eighth : 6 * eighth]
    pairs = [x.reshape(-1, 2, *x.shape[1:]) for x in lpips.features(viewed(images))]
    return lpips.between([x[:, 0] for x in pairs], [x[:, 1] for x in pairs]) / step**2
