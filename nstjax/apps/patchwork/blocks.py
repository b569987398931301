"""The search for the block of a texture that fits a place in a quilt."""

import functools

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

_WEAR, _RECOVERY = 0.25, 0.97
_POOL, _SHORTLIST, _THUMBNAIL = 16_384, 12, 6
_FEWEST_ROWS = 20  # Of a large block, that are compared.
_VALUES_AT_ONCE = 1 << 22
_AROUND = np.array([(i, j) for i in (0, -1, 1) for j in (0, -1, 1)])


class Blocks:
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
        self._compared = slice(None, None, max(1, side // _FEWEST_ROWS))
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
        self._small, squares = (x.reshape(len(drawn), -1).T.copy() for x in (small, squares))
        # Weights come in only a few patterns.
        self._powers = functools.cache(lambda weights: np.frombuffer(weights, np.float32) @ squares)
        mean, power = (cv2.blur(x, (side, side), anchor=(0, 0)) for x in (texture, texture**2))
        self._variances, self._forgiven = power - mean**2, shares
        self._price = _WEAR * np.median(self._variances[tuple(self._pool.T)][:, :3])
        self._wear = np.zeros(len(drawn), np.float32)
        self._nearby = KDTree(self._pool)

    @property
    def batch(self) -> int:
        """How many to choose at once."""
        return max(1, _VALUES_AT_ONCE // max(_POOL, _SHORTLIST * self._windows[0, 0].size))

    def at(self, corners: np.ndarray) -> np.ndarray:
        return self._windows[corners[..., 0], corners[..., 1]]

    def choose(self, wanted: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
        """The corner of a block for each of [blocks, side, side, channels]."""
        each = np.arange(len(wanted))
        scores = self._thumbnails(-2 * weights * wanted) @ self._small
        for own, counted in zip(scores, self._thumbnails(weights), strict=True):
            own += self._powers(counted.tobytes()) + counted.sum() * self._wear
        wanted, weights = (x[:, self._compared].copy() for x in (wanted, weights))
        totals = weights.reshape(len(wanted), -1).sum(1, keepdims=True)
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
        gaps = self._windows[corners[..., 0], corners[..., 1], self._compared]
        gaps = gaps.reshape(*corners.shape[:2], -1)
        gaps -= wanted.reshape(len(wanted), 1, -1)
        errors = np.square(gaps, out=gaps) @ weights.reshape(len(wanted), -1, 1)
        totals = (self._forgiven * weights.sum(1).sum(1))[..., None]
        return (errors - self._variances[corners[..., 0], corners[..., 1]] @ totals)[..., 0]
