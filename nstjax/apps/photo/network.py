"""The network of `photo`. It sees only thumbnails, and answers with a bilateral grid.

Each part of the photo is paired with like parts of the style, by optimal transport between learnt
descriptions, and takes their colours. The grid is fitted to that small, recoloured picture.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.apps.photo.grid import apply_grid, centres, fit_grid
from nstjax.modules import Conv, frame
from nstjax.modules.any_style import AnyStyleNet, StyleCode, blended, style_code, toward
from nstjax.ops import resample
from nstjax.ops.color import luminance
from nstjax.ops.whitening import affine, matrix_power, transport, with_ridge

THUMBNAIL, _CELLS = 128, 32
_FAINTEST = 1e-3  # Colours that vary less are not stretched, or a sky's noise would be.
_RIDGE = 2e-3
_BALANCING_ROUNDS, _BALANCE = 6, 0.7  # At 1 each part of the style would keep its share exactly.
_FIRST_WEIGHTS = np.array([1.4, 0.5, 0.5, 0.6, 1.0], np.float32)  # Colour, roughness and height.


class PhotoNet(AnyStyleNet):
    width: int = 32

    @property
    def full_size_channels(self) -> int:
        return 3

    @property
    def reach(self) -> int:
        return 0

    def setup(self) -> None:
        self.describer = _Describer(self.width)
        self.retoucher = _Retoucher(self.width)

    def encode(self, styles: Array) -> StyleCode:
        rgb, weights = _thumbnail(styles)
        own = _colors(rgb, weights)
        keys, features = self.describer(rgb, own)
        exemplar = {
            "keys": keys,
            "values": jnp.concatenate([_cells(rgb) - own.mean[:, None, None], features], -1),
            "shares": _shares(weights),
        }
        root = matrix_power(with_ridge(own.variance, 0, _FAINTEST), 0.5)
        return style_code({"mean": own.mean, "root": root}, exemplar)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        places = map(centres, images.shape[1:3])
        return jax.vmap(apply_grid, (0, 0, None, None))(
            self.grids(*_thumbnail(images), code), images, *places
        )

    def grids(self, rgb: Array, weights: Array, code: StyleCode) -> Array:
        """Of thumbnails, whose pixels count by their weights."""
        own = _colors(rgb, weights)
        matrix = transport(with_ridge(own.variance, 0, _FAINTEST), code.statistics["root"])
        queries, features = self.describer(rgb, own)
        plain = affine(_cells(rgb), own.mean, matrix, 0 * own.mean)

        def recolored(style: dict[str, Array]) -> Array:
            found = _transported(queries, _shares(weights), **style)
            return self.retoucher(plain, features, found, code.statistics)

        wanted = blended(recolored, code) + code.statistics["mean"][:, None, None]
        fit = jax.vmap(functools.partial(fit_grid, ridge=_RIDGE))
        grids = fit(_cells(rgb), wanted, _cells(weights[..., None])[..., 0], matrix)
        grids = toward(jnp.eye(4, 3), grids, code.strength)
        # As a statistic, a video's grid changes only slowly.
        with frame.framed(None):
            return frame.measure(grids.reshape(len(grids), 1, 1, -1)).mean.reshape(grids.shape)


class _Describer(nn.Module):
    """For each cell, a point by which it is paired, and features. Neither has the colour cast."""

    width: int

    @nn.compact
    def __call__(self, rgb: Array, own: frame.Spread) -> tuple[Array, Array]:
        unit = jnp.sqrt(jnp.trace(own.variance, axis1=1, axis2=2) / 3 + 1e-3)[:, None, None, None]
        centred = (rgb - own.mean[:, None, None]) / unit
        light, (red, green, blue) = luminance(centred), jnp.split(centred, 3, -1)
        steps = jnp.abs(jnp.array(jnp.gradient(light, axis=(1, 2)))).sum(0)
        height = jnp.broadcast_to(4 * centres(THUMBNAIL)[:, None, None] - 2, light.shape)
        colors = [light, red - blue, green - (red + blue) / 2]
        seen = jnp.concatenate([*colors, jnp.log(steps + 0.03) + 2, height], -1)
        conv = functools.partial(Conv, padding="edge", relu=True)
        with frame.framed(None):
            x = conv(self.width)(resample.space_to_depth(seen, THUMBNAIL // _CELLS))
            coarse = conv(self.width, pool=True)(conv(self.width, pool=True)(x))
            x = conv(self.width)(
                x + resample.resize(conv(self.width)(coarse), x.shape[1:3], "linear")
            )
        cues = _cells(seen) * _FIRST_WEIGHTS * self.param("gains", nn.initializers.ones, (5,))
        learnt = nn.Dense(16, kernel_init=nn.initializers.normal(0.02))(x)
        return learnt.at[..., :5].add(cues), nn.Dense(13)(x)


class _Retoucher(nn.Module):
    """Mixes the colours that were found with those of one global map, and corrects them."""

    width: int

    @nn.compact
    def __call__(self, plain: Array, own: Array, found: Array, style: dict[str, Array]) -> Array:
        unit = jnp.linalg.norm(style["root"], axis=(1, 2))[:, None, None, None]
        mean = jnp.broadcast_to(4 * style["mean"][:, None, None] - 2, plain.shape)
        x = jnp.concatenate([plain / unit, found[..., :3] / unit, found[..., 3:], own, mean], -1)
        for _ in range(2):
            x = nn.relu(nn.Dense(2 * self.width)(x))
        change, mix = jnp.split(nn.Dense(6, kernel_init=nn.initializers.zeros)(x), 2, -1)
        return plain + (0.7 + mix / 2) * (found[..., :3] - plain) + change * unit / 4


def _transported(queries: Array, own: Array, keys: Array, values: Array, shares: Array) -> Array:
    """For each query the mean of the values near it, where a key that many take counts for less."""
    flat, keys, values = (x.reshape(len(x), -1, x.shape[-1]) for x in (queries, keys, values))
    closeness = 2 * flat @ keys.mT - jnp.square(keys).sum(-1)[:, None]
    affinity = nn.softmax(2 * closeness + jnp.log(shares + 1e-20)[:, None])
    favour = jnp.ones_like(shares)
    for _ in range(_BALANCING_ROUNDS):
        demand = own / (affinity * favour[:, None]).sum(2)
        favour = ((shares + 1e-7) / ((affinity * demand[..., None]).sum(1) + 1e-7)) ** _BALANCE
    plan = affinity * favour[:, None]
    return (plan @ values / plan.sum(2, keepdims=True)).reshape(*queries.shape[:3], -1)


def _thumbnail(images: Array) -> tuple[Array, Array]:
    """Of the part of each array that its picture fills, with the pixels' weights."""
    both = jnp.concatenate([images, frame.weights_of(images)[..., None]], -1)
    scale = THUMBNAIL / jnp.array(frame.size_of(images), jnp.float32)
    shape = len(images), THUMBNAIL, THUMBNAIL, 4
    small = jax.image.scale_and_translate(both, shape, (1, 2), scale, jnp.zeros(2), "linear")
    return small[..., :3], small[..., 3]


def _colors(rgb: Array, weights: Array) -> frame.Spread:
    with frame.framed(frame.Frame(rgb.shape[1:3], weights=weights)):
        return frame.measure(rgb, covariance=True)


def _cells(x: Array) -> Array:
    return resample.average_pool(resample.average_pool(x))


def _shares(weights: Array) -> Array:
    cells = _cells(weights[..., None]).reshape(len(weights), -1) + 1e-12
    return cells / cells.sum(1, keepdims=True)
