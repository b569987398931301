"""Image quilting (Efros and Freeman, 2001): blocks of a texture, joined by minimum-error cuts."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from nstjax.apps.patchwork.exemplar import blurred, check_room, toned_like, visible_part
from nstjax.apps.still import StillPainter
from nstjax.errors import InputError
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.ops.color import luminance
from nstjax.picture import Size, scaled

_SMALLEST_BLOCK = 4
_FORGIVEN, _WEAR, _RECOVERY = 0.7, 0.25, 0.97
_POOL, _SHORTLIST, _THUMBNAIL = 16_384, 12, 6
_VALUES_AT_ONCE = 1 << 22
_AROUND = np.array([(i, j) for i in (0, -1, 1) for j in (0, -1, 1)])


def cheapest_cuts(errors: np.ndarray) -> np.ndarray:
    """For [cuts, length, width], the column in each row of the connected path of least error."""
    count, length, _ = errors.shape
    totals = np.pad(errors, [(0, 0), (0, 0), (1, 1)], constant_values=np.inf)
    for row in range(1, length):
        above = totals[:, row - 1]
        totals[:, row, 1:-1] += np.minimum(np.minimum(above[:, :-2], above[:, 2:]), above[:, 1:-1])
    path, each = np.empty((count, length), int), np.arange(count)[:, None]
    path[:, -1] = totals[:, -1, 1:-1].argmin(1)
    for row in range(length - 2, -1, -1):
        below = path[:, row + 1]
        path[:, row] = below - 1 + totals[each, row, below[:, None] + np.arange(3)].argmin(1)
    return path


class _Blocks:
    """The blocks of a texture, whose channels are RGB and then any guide.

    A search ranks a pool of fixed size by thumbnails, then shifts the best at full resolution.
    Squared errors favour flat blocks, so the share `forgiven` of a block's variance is taken off.
    Parts that were used lately cost more, or a few blocks would be stamped in rows.
    """

    def __init__(
        self,
        texture: np.ndarray,
        hidden: np.ndarray,
        side: int,
        rng: np.random.Generator,
        forgiven: float = 0.0,
    ) -> None:
        self._rng, self.side = rng, side
        self._windows = sliding_window_view(texture, (side, side), (0, 1)).transpose(0, 1, 3, 4, 2)
        rows, columns = self._windows.shape[:2]
        sums = cv2.integral(hidden.astype(np.uint8))
        unseen = sums[side:, side:] - sums[side:, :columns] - sums[:rows, side:]
        unseen += sums[:rows, :columns]
        self._allowed = unseen == unseen.min()
        usable = np.flatnonzero(self._allowed)
        drawn = rng.choice(usable, min(_POOL, len(usable)), replace=False)
        self._pool = np.stack(np.divmod(drawn, columns), -1)
        cell = max(1, side // _THUMBNAIL)
        self._starts = np.linspace(0, side - cell, min(side, _THUMBNAIL)).round().astype(int)
        self._shrink = ((np.arange(side) - self._starts[:, None]) // cell == 0).astype(np.float32)
        means = cv2.blur(texture, (cell, cell), anchor=(0, 0))
        down, across = (self._pool[:, axis, None] + self._starts for axis in (0, 1))
        small = means[down[:, :, None], across[:, None]]
        shares = np.array([forgiven] * 3 + [0], np.float32)[: texture.shape[2]]
        squares = small**2 - shares * small.var((1, 2), keepdims=True)
        self._terms = np.hstack([small, squares]).reshape(len(drawn), -1).T.copy()
        mean, power = (cv2.blur(x, (side, side), anchor=(0, 0)) for x in (texture, texture**2))
        self._rebates = shares * (power - mean**2)
        self._price = _WEAR * np.median((power - mean**2)[tuple(self._pool.T)][:, :3])
        self._wear = np.zeros(len(drawn), np.float32)
        self._nearby = KDTree(self._pool)

    def at(self, corners: np.ndarray) -> np.ndarray:
        return self._windows[corners[..., 0], corners[..., 1]]

    def choose(self, wanted: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
        """The corner of a block for each of [blocks, side, side, channels]."""
        each = np.arange(len(wanted))
        sums = [self._thumbnails(x) for x in (-2 * weights * wanted, weights)]
        scores = np.hstack(sums) @ self._terms
        totals = weights.reshape(len(wanted), -1).sum(1, keepdims=True)
        scores += sums[1].sum(1, keepdims=True) * self._wear
        # The pool is in random order, so its parts are fair samples: cheaper than a partition.
        parts = min(_SHORTLIST, len(self._pool))
        length = len(self._pool) // parts
        best = scores[:, : parts * length].reshape(-1, parts, length).argmin(2)
        best += length * np.arange(parts)
        corners = self._pool[best]
        errors = self._errors(corners, wanted, weights) + totals * self._wear[best]
        least = errors.min(1, keepdims=True)
        near = errors <= least + tolerance * np.abs(least)
        chosen = corners[each, (near * (1 + self._rng.random(near.shape))).argmax(1)]
        for step in (2, 1) if self.side > 16 else (1,):
            corners = (chosen[:, None] + step * _AROUND).clip(0, np.array(self._allowed.shape) - 1)
            allowed = self._allowed[corners[..., 0], corners[..., 1]]
            errors = np.where(allowed, self._errors(corners, wanted, weights), np.inf)
            chosen = corners[each, errors.argmin(1)]
        self._wear *= _RECOVERY
        for used in self._nearby.query_ball_point(chosen, self.side / 2, p=np.inf):
            self._wear[used] += self._price
        return chosen

    def _thumbnails(self, blocks: np.ndarray) -> np.ndarray:
        count, side, _, channels = blocks.shape
        rows = (self._shrink @ blocks.reshape(count, side, -1)).reshape(count, -1, side, channels)
        return (self._shrink @ rows).reshape(count, -1)

    def _errors(self, corners: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        gaps = self.at(corners).reshape(*corners.shape[:2], -1)
        gaps -= wanted.reshape(len(wanted), 1, -1)
        errors = np.square(gaps, out=gaps) @ weights.reshape(len(wanted), -1, 1)
        totals = weights.sum(1).sum(1)[..., None]
        return (errors - self._rebates[corners[..., 0], corners[..., 1]] @ totals)[..., 0]


def quilt(blocks: _Blocks, goal: np.ndarray, pulls: np.ndarray, tolerance: float) -> np.ndarray:
    """One pass. `pulls` weigh each channel of `goal`, where an overlap's colours weigh 1."""
    side = blocks.side
    overlap = max(2, round(side / 4))
    step, (height, width) = side - overlap, goal.shape[:2]
    rows, columns = (max(1, math.ceil((length - overlap) / step)) for length in (height, width))
    pads = [(0, rows * step + overlap - height), (0, columns * step + overlap - width), (0, 0)]
    canvas = np.pad(goal, pads, "symmetric")
    slots = sliding_window_view(canvas, (side, side), (0, 1), writeable=True)
    slots = slots[::step, ::step].transpose(0, 1, 3, 4, 2)
    at_once = max(1, _VALUES_AT_ONCE // max(_POOL, _SHORTLIST * slots[0, 0].size))
    line = np.arange(side)
    # Blocks a knight's move apart do not touch, so are laid together, with raster order's result.
    for front in range(2 * rows + columns - 2):
        every = np.arange(max(0, (front - columns) // 2 + 1), min(rows, front // 2 + 1))
        for start in range(0, len(every), at_once):
            row = every[start : start + at_once]
            column = front - 2 * row
            old = slots[row, column]
            has_top, has_left = ((x > 0)[:, None, None] for x in (row, column))
            laid = (has_top & (line < overlap)[:, None]) | (has_left & (line < overlap))
            weights = np.broadcast_to(pulls, old.shape).copy()
            weights[..., :3] += laid[..., None]
            new = blocks.at(blocks.choose(old, weights, tolerance))
            gaps = new[..., :3] - old[..., :3]
            errors = np.einsum("...c,...c", gaps, gaps)
            strips = np.concatenate([errors[:, :, :overlap], errors[:, :overlap].swapaxes(1, 2)])
            left, top = np.split(cheapest_cuts(strips), 2)
            kept = (has_left & (line < left[..., None])) | (
                has_top & (line[:, None] < top[:, None])
            )
            new[..., 3:] = old[..., 3:]
            slots[row, column] = np.where(kept[..., None], old, new)
    return canvas[:height, :width]


class QuiltingPainter(StillPainter):
    bytes_per_pixel = 200

    def check(self, inputs: Inputs, size: Size) -> None:
        if len(inputs.styles) > 1:
            raise InputError(f"STYLE: {len(inputs.styles)} given; this method takes one or none")
        check_room(size, self._texture_size(inputs, size), self.bytes_per_pixel, self.options)

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        options, rng = self.options, np.random.default_rng(self.options.seed)
        picture = inputs.styles[0] if inputs.styles else inputs.content
        texture, hidden = visible_part(picture.canvas(self._texture_size(inputs, size)))
        side = options.block or math.sqrt((~hidden).sum()) / (22 if inputs.styles else 4)
        side = max(_SMALLEST_BLOCK, round(min(side, 512, min(hidden.shape), max(size))))
        pads = [(0, max(0, side - length)) for length in hidden.shape]
        texture, hidden = np.pad(texture, [*pads, (0, 0)], "symmetric"), np.pad(hidden, pads)
        goal = np.zeros((*size, 3), np.float32)
        if not inputs.styles:
            blocks = _Blocks(texture, hidden, side, rng)
            return quilt(blocks, goal, np.zeros(3, np.float32), options.tolerance)

        own, wanted = (
            blurred(luminance(rgb), side / 25) for rgb in (texture, inputs.content.canvas(size).rgb)
        )
        texture = np.dstack([texture, own])
        goal = np.dstack([goal, toned_like(wanted, wanted, own[~hidden])])
        for done in range(options.passes):
            # As in the paper, the content counts most at first, and the seams most at the end.
            guide = 24 * options.fidelity**2 * 0.7**done
            pulls = np.array([0.25 * bool(done)] * 3 + [guide], np.float32)
            blocks = _Blocks(texture, hidden, side, rng, _FORGIVEN)
            goal = quilt(blocks, goal, pulls, options.tolerance)
            side = max(_SMALLEST_BLOCK, round(side * 2 / 3))
        return goal[..., :3]

    def _texture_size(self, inputs: Inputs, size: Size) -> Size:
        scale = self.options.style_scale
        if inputs.styles:
            return controls.style_size(inputs.styles[0], size, scale)
        return scaled(inputs.content.size, scale * min(1, max(size) / max(inputs.content.size)))


PAINTER = QuiltingPainter
