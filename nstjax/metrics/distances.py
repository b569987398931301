"""How far apart two sets of features are: FID's Frechet distance, and KID's kernel one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

KEPT = 10_000
"""The kernel distance draws its subsets from this many of each set's first rows."""
SUBSETS, SUBSET_SIZE = 100, 1000


class Features:
    """A stream of rows in random order, summed in float64. Its memory does not grow past `KEPT`."""

    def __init__(self) -> None:
        self.count = 0
        self._waiting: list[np.ndarray] = []
        self._kept: list[np.ndarray] = []
        self._sum: np.ndarray | float = 0.0
        self._products: np.ndarray | float = 0.0

    def add(self, rows: np.ndarray) -> None:
        if self.count < KEPT:
            self._kept.append(rows[: KEPT - self.count])
        self.count += len(rows)
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= SUBSET_SIZE:  # Each product writes a whole covariance.
            self._flush()

    @property
    def kept(self) -> np.ndarray:
        return np.concatenate(self._kept)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and the unbiased covariance."""
        self._flush()
        mean = np.asarray(self._sum) / self.count
        return mean, (self._products - self.count * np.outer(mean, mean)) / (self.count - 1)

    def _flush(self) -> None:
        if self._waiting:
            rows, self._waiting = np.concatenate(self._waiting, dtype=np.float64), []
            self._sum, self._products = self._sum + rows.sum(0), self._products + rows.T @ rows


class Gaussian(NamedTuple):
    """The covariance is `root @ root.T`."""

    mean: np.ndarray
    root: np.ndarray

    @classmethod
    def of(cls, mean: np.ndarray, covariance: np.ndarray) -> "Gaussian":
        values, vectors = np.linalg.eigh(covariance)
        kept = values > 1e-14 * values[-1]
        return cls(mean, vectors[:, kept] * np.sqrt(values[kept]))

    @classmethod
    def of_rows(cls, rows: np.ndarray) -> "Gaussian":
        """Quick if few of the rows differ."""
        distinct, counts = np.unique(rows, axis=0, return_counts=True)
        if len(distinct) > rows.shape[1]:
            return cls.of(*moments_of(rows))
        mean = rows.mean(0, dtype=float)
        return cls(mean, (distinct - mean).T * np.sqrt(counts / (len(rows) - 1)))

    @property
    def variance(self) -> float:
        return float(np.square(self.root).sum())

    def distance(self, mean: ArrayLike, covariance: ArrayLike) -> float:
        """Frechet's, by a symmetric matrix's eigenvalues, which stay real where one is singular."""
        mean, covariance = np.asarray(mean, float), np.asarray(covariance, float)
        shared = np.sqrt(np.linalg.eigvalsh(self.root.T @ covariance @ self.root).clip(0)).sum()
        apart = np.square(self.mean - mean).sum()
        return float(apart + self.variance + np.trace(covariance) - 2 * shared)


def moments_of(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the unbiased covariance, in float64."""
    centred = rows - (mean := rows.mean(0, dtype=float))
    return mean, centred.T @ centred / max(len(rows) - 1, 1)


def frechet_distance(first: Features, second: Features) -> float:
    return Gaussian.of(*first.moments()).distance(*second.moments())


def kernel_distance(first: Features, second: Features, seed: int = 0) -> float:
    """The unbiased squared MMD under a cubic kernel, averaged over subsets. It may be negative."""
    sets, rng = (first.kept, second.kept), np.random.default_rng(seed)
    size = min(SUBSET_SIZE, *map(len, sets))
    # Subsets that hold all of both sets would all give the same.
    draws = SUBSETS if size < max(map(len, sets)) else 1

    def kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        base = (x @ y.T).astype(np.float64) / x.shape[1] + 1
        return base * base * base

    def estimate() -> float:
        x, y = (rows[rng.choice(len(rows), size, replace=False)] for rows in sets)
        within = kernel(x, x) + kernel(y, y)
        return (within.sum() - np.trace(within)) / (size * (size - 1)) - 2 * kernel(x, y).mean()

    return float(np.mean([estimate() for _ in range(draws)]))
