"""How far apart two sets of features are: FID's Frechet distance, and KID's kernel one."""

import numpy as np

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


def frechet_distance(first: Features, second: Features) -> float:
    """By two symmetric eigendecompositions, which stay real where a covariance is singular."""
    (mean, covariance), (other_mean, other) = first.moments(), second.moments()
    values, vectors = np.linalg.eigh(covariance)
    root = vectors * np.sqrt(values.clip(0))
    shared = np.sqrt(np.linalg.eigvalsh(root.T @ other @ root).clip(0)).sum()
    return float(np.square(mean - other_mean).sum() + np.trace(covariance + other) - 2 * shared)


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
