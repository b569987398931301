"""Covers a picture with overlapping patches of another.

Pictures are maps of cells, [rows, columns, 48]: 4x4 pixels each, by colour and then by place. A
patch is centred on every `step`-th corner of the cells, its node, and reaches to the next nodes.
"""

import functools
import itertools
from typing import Any

import einops
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.ops import resample
from nstjax.ops.patches import first_largest
from nstjax.ops.platforms import by_platform
from nstjax.ops.statistics import matmul

CELL = 4
GROUPS = 4  # Neighbouring nodes choose among different patches: no repeats, and less to search.

_GOLDEN = (5**0.5 - 1) / 2
_SCORES_AT_ONCE = 1 << 18


def to_cells(images: Array) -> Array:
    return einops.rearrange(images, "... (h i) (w j) c -> ... h w (c i j)", i=CELL, j=CELL)


def to_pixels(cells: Array) -> Array:
    return einops.rearrange(cells, "... h w (c i j) -> ... (h i) (w j) c", i=CELL, j=CELL)


def cell_means(cells: Array) -> Array:
    return matmul(cells, np.kron(np.eye(3), np.full((CELL**2, 1), CELL**-2)).astype(np.float32))


def sketches(thumbnails: Array) -> Array:
    """Of [..., 48], 4x4 colours that span a patch: its mean colour, then its main patterns."""
    return matmul(thumbnails, _sketcher())


def node_thumbnails(means: Array, step: int) -> Array:
    """For each node of a batch of `cell_means`. The first row and column repeat outwards."""
    pattern = "b (h i y) (w j x) c -> b h w i j c"
    blocks = einops.reduce(means, pattern, "mean", i=2, j=2, y=step // 2, x=step // 2)
    rows, columns = ((jnp.arange(n)[:, None] - np.array([1, 0])).clip(0) for n in blocks.shape[1:3])
    around = blocks[:, rows[:, None, :, None], columns[:, None]]
    return einops.rearrange(around, "b h w p q i j c -> b h w (p i q j c)")


def descriptors(sketch: Array) -> Array:
    """Faint patterns count for more than their share, so that skies choose strokes too."""
    color, pattern = sketch[..., :3], sketch[..., 3:]
    contrast = (jnp.square(pattern).sum(-1, keepdims=True) + 1e-3) ** 0.25
    return jnp.concatenate([color, 1.6 * pattern / contrast, 0.5 * contrast], -1)


def candidates(means: Array, weights: Array, step: int, most: int) -> tuple[Array, Array]:
    """Patches spread evenly over the weighted cells: their corners' flat indices, and sketches."""
    side = 2 * step
    covered = lax.reduce_window(weights, 0.0, lax.add, (side, 1), (1, 1), "VALID")
    covered = lax.reduce_window(covered, 0.0, lax.add, (1, side), (1, 1), "VALID")
    allowed = jnp.cumsum((covered >= 0.97 * covered.max()).ravel())
    count = min(most, -(-len(allowed) // GROUPS) * GROUPS)
    shares = ((np.arange(count) + np.arange(count) * _GOLDEN % 1) / count).astype(np.float32)
    rows, columns = jnp.divmod(
        jnp.searchsorted(allowed, shares * allowed[-1], "right"), covered.shape[1]
    )
    patches = jax.vmap(lambda y, x: lax.dynamic_slice(means, (y, x, 0), (side, side, 3)))(
        rows, columns
    )
    thumbnails = einops.reduce(patches, "k (i y) (j x) c -> k (i j c)", "mean", i=4, j=4)
    return rows * means.shape[1] + columns, sketches(thumbnails)


@jax.jit
def nearest(queries: Array, keys: Array, first_node: tuple[Array, Array]) -> Array:
    """For each of [rows, columns, n], the closest key in its group.

    `first_node` is the first one's place in the whole picture.
    """
    rows, columns = queries.shape[:2]
    biased = jnp.concatenate([keys, -0.5 * jnp.square(keys).sum(1, keepdims=True)], 1)
    groups = 2 * ((first_node[0] + np.arange(2)[:, None]) % 2) + (first_node[1] + np.arange(2)) % 2
    tables = einops.rearrange(biased, "(k g) n -> g n k", g=GROUPS)[groups.ravel()]
    even = resample.extended(queries[None], [(n + 1) // 2 * 2 for n in (rows, columns)])[0]
    queries = jnp.pad(even, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    queries = einops.rearrange(queries, "(h i) (w j) n -> (i j) (h w) n", i=2, j=2)
    found = by_platform(queries, tables, cpu=_best_in_chunks, default=_best)
    found = found * GROUPS + groups.reshape(-1, 1)
    found = einops.rearrange(found, "(i j) (h w) -> 1 (h i) (w j) 1", i=2, h=(rows + 1) // 2)
    return resample.extended(found, (rows, columns))[0, ..., 0]


def _best(queries: Array, tables: Array) -> Array:
    return matmul(queries, tables).argmax(-1)


def _best_in_chunks(queries: Array, tables: Array) -> Array:
    count, at_once = queries.shape[1], _SCORES_AT_ONCE // tables.shape[2]
    chunks = -(-count // at_once)
    queries = jnp.pad(queries, ((0, 0), (0, -count % chunks), (0, 0)))
    queries = queries.reshape(GROUPS * chunks, -1, queries.shape[2])

    def best(index: Array) -> Array:
        return first_largest(matmul(queries[index], tables[index // chunks]))

    return lax.map(best, jnp.arange(len(queries))).reshape(GROUPS, -1)[:, :count]


def displacements(corners: Array, step: int, sheet_columns: int) -> Array:
    """What to add to a cell's flat index, as if in the sheet, to read each node's patch."""
    rows, columns = _indices(*corners.shape[-2:])
    return corners - step * ((rows - 1) * sheet_columns + columns - 1)


@jax.jit(static_argnums=2)
def paste(sheets: Array, moves: Array, step: int) -> Array:
    """A batch of collages, from one sheet or one for each. Past the last nodes, patches go on."""
    (batch, rows, columns), cells = moves.shape, sheets.shape[1] * sheets.shape[2]
    moves = jnp.pad(moves, ((0, 0), (0, 1), (0, 1)), "edge")
    _, top, down, left, across = _indices(batch, rows, step, columns, step)
    own = (top * step + down) * sheets.shape[2] + left * step + across
    first = cells * jnp.arange(len(sheets)).reshape(-1, 1, 1, 1, 1)
    places = jnp.broadcast_to(down * step + across, (batch, rows, step, columns, step))

    def layer(i: int, j: int) -> Array:
        sources = own + moves[:, i : i + rows, None, j : j + columns, None]
        window = _take_cells(_window(step, i, j), places)
        return window * _take_cells(sheets, first + jnp.clip(sources, 0, cells - 1))

    total = functools.reduce(jnp.add, (layer(i, j) for i, j in np.ndindex(2, 2)))
    return lax.optimization_barrier(total).reshape(batch, rows * step, columns * step, -1)


def _indices(*shape: int) -> tuple[Array, ...]:
    """`jnp.indices` takes no symbolic size."""
    return jnp.ix_(*map(jnp.arange, shape))


def _take_cells(cells: Any, indices: Array) -> Array:
    """In the one form of gather that XLA does not reshape, and so can fuse with what follows."""
    table, layout = cells.reshape(-1, cells.shape[-1]), lax.GatherDimensionNumbers((1, 2), (), (0,))
    return lax.gather(
        table, indices.reshape(-1, 1), layout, (1, table.shape[1]), mode="promise_in_bounds"
    )


@functools.cache
def _window(step: int, down: int, across: int) -> np.ndarray:
    """The share of each pixel between four nodes that goes to one of them."""
    ramp = (((np.arange(CELL * step) + 0.5) / (CELL * step) - 0.5) * 1.5 + 0.5).clip(0, 1)
    ramp = ramp**2 * (3 - 2 * ramp)
    shares = np.outer(ramp if down else 1 - ramp, ramp if across else 1 - ramp)
    return to_cells(np.dstack([shares] * 3).astype(np.float32))  # type: ignore[arg-type,return-value]


@functools.cache
def _sketcher() -> np.ndarray:
    """Cosine patterns under a window: 14 of the lightness, and 3 of each opponent colour."""
    window = np.outer(*[np.hanning(8)[2:-2]] * 2).ravel()
    window /= window.sum()
    waves = np.cos(np.pi * np.arange(4)[:, None] * (np.arange(4) + 0.5) / 4)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    orders = sorted(itertools.product(range(4), repeat=2), key=lambda o: np.dot(o, o))[1:]
    patterns = np.stack([np.outer(waves[u], waves[v]).ravel() for u, v in orders], 1)
    patterns = (np.eye(16) - window[:, None]) @ (np.sqrt(window)[:, None] * patterns)
    colors = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[3], [2], [6]])
    parts = [
        np.kron(patterns[:, :n], color[:, None])
        for n, color in zip((14, 3, 3), colors, strict=True)
    ]
    return np.hstack([np.kron(window[:, None], np.eye(3)), *parts]).astype(np.float32)
