"""The default network. It repaints a photo with patches of the style, and so with its real strokes.

The photo gets the style's colours. Collages of ever smaller patches then follow it, and a small
network decides, place by place, how much of each to lay over it.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.modules import frame
from nstjax.modules.any_style import AnyStyleNet, StyleCode, blended, per_image, style_code, toward
from nstjax.modules.mixer import Mixer
from nstjax.ops import collage
from nstjax.ops.collage import CELL
from nstjax.ops.statistics import moments
from nstjax.ops.whitening import affine, matrix_power, transport, with_ridge

_PIXELS = CELL**2
_FAINTEST = 3e-4  # Colours that vary less than this, as in a grey photo, are not stretched.
_PRIOR_NODES = 16  # A picture with fewer says little about its own patches.
_GUIDANCE = 0.3  # Of each collage, in the picture that the next one follows.
_NOISE = 0.25, 0.12  # Share of a random patch in what the first and the later collages follow.


class FastNet(AnyStyleNet):
    """`steps` are the cells between each collage's patches, of which a style offers `patches`."""

    width: int = 48
    blocks: int = 2
    steps: tuple[int, ...] = (8, 4, 2)
    patches: int = 2048

    @property
    def multiple(self) -> int:
        return CELL * max(self.steps)

    @property
    def full_size_channels(self) -> int:
        return 8 + self.width // 6

    @property
    def reach(self) -> int:
        return CELL * (2 * sum(self.steps) + 4 * self.blocks + 8)

    def setup(self) -> None:
        self.mixer = Mixer(self.width, self.blocks)

    def encode(self, styles: Array) -> StyleCode:
        """Colours are taken about the style's mean, in units of its contrast."""
        cells = collage.to_cells(styles)
        means = collage.cell_means(cells)
        own = frame.measure(means, covariance=True)
        root = matrix_power(with_ridge(own.variance, 0, 1e-5), 0.5)
        unit = jnp.sqrt(jnp.square(root).sum((1, 2)) / 3 + 1e-3)
        scale, zero = jnp.eye(3) / unit[:, None, None], 0 * own.mean
        exemplar = {"unit": unit, "root": root, "sheet": _recolored(cells, own.mean, scale, zero)}
        for step in self.steps:
            pick = functools.partial(collage.candidates, step=step, most=self.patches)
            corners, sketches = jax.vmap(pick)(
                affine(means, own.mean, scale, zero), frame.weights_of(means)
            )
            # As floats, which hold them exactly, so that a whole code can be differentiated.
            exemplar |= {f"corners{step}": corners.astype(jnp.float32), f"sketches{step}": sketches}
        return style_code({"mean": own.mean, "root": root}, exemplar)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        cells = collage.to_cells(images)
        own = frame.measure(collage.cell_means(cells), covariance=True)
        seeds = jax.random.key_data(keys).sum(-1)

        def paint(style: dict[str, Array]) -> Array:
            unit, zero = style["unit"][:, None, None], 0 * own.mean
            matrix = transport(with_ridge(own.variance, 0, _FAINTEST), style["root"]) / unit
            picture = _recolored(cells, own.mean, matrix, zero)
            mixed = self.mixer(picture, self._collages(lax.stop_gradient(picture), style, seeds))
            # In a blend, or an invented style, the patches take on the common palette.
            roots = [with_ridge(one["root"], 0, 0.02) for one in (style, code.statistics)]
            return _recolored(mixed, zero, unit * jnp.linalg.solve(*roots), code.statistics["mean"])

        return collage.to_pixels(toward(cells, blended(paint, code), code.strength))

    def touch(self, images: Array, keys: Array) -> Array:
        cells = collage.to_cells(images)
        return self.mixer(cells, [cells] * len(self.steps))

    def _collages(self, picture: Array, style: dict[str, Array], seeds: Array) -> list[Array]:
        guide = means = collage.cell_means(picture)
        found: list[Array] = []
        for step in self.steps:
            found.append(_collage(guide, style, step, _NOISE[bool(found)], seeds))
            guide = means + _GUIDANCE * (collage.cell_means(found[-1]) - means)
        return found


def _collage(guide: Array, style: dict[str, Array], step: int, noise: float, seeds: Array) -> Array:
    sketches, corners = lax.stop_gradient((style[f"sketches{step}"], style[f"corners{step}"]))
    own = collage.sketches(collage.node_thumbnails(guide, step))
    rows, columns = frame.places_of(own)
    picks = _scrambled(seeds[:, None, None], rows, columns) % sketches.shape[1]
    stray = per_image(lambda picks, sketches: sketches[picks], picks, sketches.at[..., :3].mul(0.3))
    queries, keys = collage.descriptors(own + noise * stray), collage.descriptors(sketches)
    queries = _spread_like(queries, frame.measure(queries, covariance=True), keys)

    def choose(queries: Array, style: tuple[Array, Array]) -> Array:
        return style[1][collage.nearest(queries, style[0], (rows[0, 0], columns[0]))]

    chosen = per_image(choose, queries, (keys, corners.astype(int)))
    moves = collage.displacements(chosen, step, style["sheet"].shape[2])
    return collage.paste(style["sheet"], frame.mended(moves, 1, "edge"), step)


@jax.jit
def _spread_like(queries: Array, own: frame.Spread, keys: Array) -> Array:
    """With the keys' mean and covariance, queries use all of a style, and not its dullest part."""
    wanted = jax.vmap(moments)(keys[:, None])
    covariance = jax.vmap(lambda one: one.covariance)(wanted)
    trust = own.cells / (own.cells + _PRIOR_NODES)
    ridge = with_ridge(covariance, 0.02, 1e-4) - covariance
    matrix = transport(
        toward(covariance, own.variance, trust) + ridge, matrix_power(covariance + ridge, 0.5)
    )
    return affine(queries, toward(wanted.mean, own.mean, trust), matrix, wanted.mean)


def _scrambled(seeds: Array, rows: Array, columns: Array) -> Array:
    """A random number for each place, whatever tile it is in."""
    x = seeds
    for part in (rows, columns, rows):
        x = (x ^ (x >> 15) ^ part.astype(jnp.uint32)) * np.uint32(0x9E3779B1)
    return (x >> 12).astype(int)


@jax.jit
def _recolored(cells: Array, own_mean: Array, matrix: Array, mean: Array) -> Array:
    own_mean, mean = (jnp.repeat(x, _PIXELS, -1) for x in (own_mean, mean))
    return affine(cells, own_mean, jnp.kron(matrix, jnp.eye(_PIXELS)), mean)
