"""Random pictures for the measures. Each depends on a seed and its own number alone."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.losses.lpips import SMALLEST_SIDE
from nstjax.methods.stylegan.model import Painting
from nstjax.ops import resample
from nstjax.train.plan import Tree

LARGEST_VIEW = 256


def example_keys(seed: Array, numbers: Array, uses: int) -> Array:
    """[uses, batch]."""
    root = jax.random.key(seed)
    return jax.vmap(lambda n: jax.random.split(jax.random.fold_in(root, n), uses), 0, 1)(numbers)


def random_z(keys: Array, painting: Painting) -> Array:
    return jax.vmap(lambda key: jax.random.normal(key, (painting.network.latent,)))(keys)


def sample(
    painting: Painting, variables: Tree, seed: Array, numbers: Array, mixed: int = 1
) -> tuple[Array, Array, Array]:
    """z, w and the picture, with random noise and no truncation.

    With `mixed` latents, each later one takes over at a random layer.
    """
    for_noise, for_cuts, *for_z = example_keys(seed, numbers, 2 + mixed)
    z, layers = jnp.stack([random_z(keys, painting) for keys in for_z], 1), painting.network.layers
    w = painting.map(variables, z)
    order = jax.vmap(lambda key: jax.random.permutation(key, jnp.arange(1, layers)))(for_cuts)
    source = (order[:, : mixed - 1, None] <= np.arange(layers)).sum(1)
    ws = jnp.take_along_axis(w, source[..., None], 1)
    return z[:, 0], w[:, 0], painting(variables, ws, painting.noise_of(for_noise)).clip(0, 1)


def viewed(images: Array) -> Array:
    """As LPIPS and the classifiers see them: averaged down to 256 px, or repeated up to 16."""
    while images.shape[1] > LARGEST_VIEW:
        images = resample.average_pool(images)
    while images.shape[1] < SMALLEST_SIDE:
        images = resample.repeat2x(images)
    return images
