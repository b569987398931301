"""Finds the w, and the noise, that paint a given picture (Karras et al., 2020)."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from nstjax.errors import DivergenceError
from nstjax.losses.lpips import Lpips
from nstjax.methods.stylegan.controls import ProjectOptions
from nstjax.methods.stylegan.model import GanModel, Latent, Painting
from nstjax.methods.stylegan.sampling import viewed
from nstjax.ops import resample
from nstjax.train.plan import Tree

_RATE, _RISE, _FALL = 0.1, 0.05, 0.25
_JITTER, _JITTER_ENDS = 0.05, 0.75
_WHITENESS = 1e5
_STEPS_IN_A_CALL = 10
_ADAM = optax.scale_by_adam()


class _Search(NamedTuple):
    """w is `mean + spread * place`, so that one rate suits every model."""

    variables: Tree
    lpips: Lpips
    features: list[Array]
    target: Array
    mean: Array
    spread: Array
    fixed_noise: list[Array]
    steps: int
    pixel_weight: float
    seed: Array


def search(
    model: GanModel, lpips: Lpips, target: np.ndarray, options: ProjectOptions
) -> Iterator[tuple[int, Latent]]:
    """The steps so far and their result, every few steps. The target has the model's size."""
    painting = model.painting._replace(network=model.painting.network.clone(fuses=False))
    target = target.mean(-1, keepdims=True).repeat(3, -1) if model.design.grey else target
    drawn = model.map(
        np.random.default_rng(0).standard_normal((2000, model.design.latent), np.float32)
    )
    task = _Search(
        painting.freeze(model.params),
        lpips,
        _features(lpips, target[None]),
        jnp.asarray(target[None]),
        model.mean_w,
        jnp.sqrt(jnp.square(drawn - model.mean_w).mean()),
        model.fixed_noise,
        options.steps,
        options.pixel_weight,
        jnp.uint32(options.seed),
    )
    place = jnp.zeros((model.layers if options.space == "w+" else 1, model.design.latent))
    found = place, model.fixed_noise if options.fit_noise and model.design.noise else None
    state = found, _ADAM.init(found)
    for start in range(0, options.steps, _STEPS_IN_A_CALL):
        stop = min(start + _STEPS_IN_A_CALL, options.steps)
        state = _advance(painting, task, state, start, stop)
        place, noise = state[0]
        w = np.asarray(task.mean + task.spread * place)
        if not np.isfinite(w).all():
            raise DivergenceError(f"step {stop}: w is not finite")
        yield stop, Latent(w if options.space == "w+" else w[0], noise or model.fixed_noise)


@jax.jit
def _features(lpips: Lpips, images: Array) -> list[Array]:
    return lpips.features(viewed(images))


@functools.partial(jax.jit, static_argnums=0)
def _advance(painting: Painting, task: _Search, state: Tree, start: int, stop: int) -> Tree:
    def step(index: Array, state: Tree) -> Tree:
        (found, moments), t = state, index / task.steps
        key, shape = jax.random.fold_in(jax.random.key(task.seed), index), found[0].shape
        strength = _JITTER * shape[-1] ** 0.5 * jnp.maximum(1 - t / _JITTER_ENDS, 0) ** 2
        jitter = strength * jax.random.normal(key, shape)
        updates, moments = _ADAM.update(jax.grad(_loss)(found, painting, task, jitter), moments)
        fall = 0.5 - 0.5 * jnp.cos(jnp.pi * jnp.minimum((1 - t) / _FALL, 1))
        rate = _RATE * fall * jnp.minimum((t + 1 / task.steps) / _RISE, 1)
        place, noise = optax.tree.add_scale(found, -rate, updates)
        return (place, jax.tree.map(lambda x: (x - x.mean()) / x.std(), noise)), moments

    return lax.fori_loop(start, stop, step, state)


def _loss(found: Tree, painting: Painting, task: _Search, jitter: Array) -> Array:
    place, noise = found
    w = task.mean + task.spread * (place + jitter)
    ws = jnp.broadcast_to(w, (1, painting.network.layers, w.shape[-1]))
    images = painting(task.variables, ws, noise or task.fixed_noise)
    loss = task.lpips.between(task.lpips.features(viewed(images)), task.features).sum()
    loss += task.pixel_weight * jnp.square(images - task.target).mean()
    return loss + _WHITENESS * sum(map(_correlation, noise or ()))


def _correlation(noise: Array) -> Array:
    """Between neighbours at every scale. It keeps the picture from moving into the noise."""
    own = jnp.stack([(noise * jnp.roll(noise, 1, axis)).mean() for axis in (0, 1)])
    if len(noise) <= 8:
        return jnp.square(own).sum()
    return jnp.square(own).sum() + _correlation(
        resample.average_pool(noise[None, ..., None])[0, ..., 0]
    )
