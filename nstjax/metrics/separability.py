"""How well a plane among latents tells what a classifier says of their pictures."""

import numpy as np
import scipy.optimize
import scipy.special


def fit_plane(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """The normal and offset of LIBLINEAR's SVM: squared hinge, C = 1, the offset penalised too."""
    signed = np.column_stack([points, np.ones(len(points))]) * np.where(labels, 1, -1)[:, None]

    def loss(plane: np.ndarray) -> tuple[float, np.ndarray]:
        short = np.maximum(1 - signed @ plane, 0)
        return plane @ plane / 2 + short @ short, plane - 2 * short @ signed

    def curvature(plane: np.ndarray) -> np.ndarray:
        inside = signed[signed @ plane < 1]
        return np.eye(len(plane)) + 2 * inside.T @ inside

    start = np.zeros(signed.shape[1])
    plane = scipy.optimize.minimize(loss, start, method="trust-exact", jac=True, hess=curvature).x
    return plane[:-1], plane[-1]


def confident_half(logits: np.ndarray, of_each_side: bool) -> np.ndarray:
    """The indices of the surest half of all samples, or of those with and those without."""
    order = np.argsort(-np.abs(logits), kind="stable")
    groups = [order[logits[order] > 0], order[logits[order] <= 0]] if of_each_side else [order]
    return np.concatenate([group[: (len(group) + 1) // 2] for group in groups])


def conditional_entropy(labels: np.ndarray, given: np.ndarray) -> float:
    """In nats."""
    joint = np.bincount(2 * given + labels, minlength=4).reshape(2, 2) / len(labels)
    return max(float(scipy.special.entr(joint).sum() - scipy.special.entr(joint.sum(1)).sum()), 0.0)


def entropies(points: np.ndarray, logits: np.ndarray, of_each_side: bool) -> list[float | None]:
    """What each attribute's plane leaves unknown. None where all samples kept are of one side."""
    found: list[float | None] = []
    for column in logits.T:
        kept = confident_half(column, of_each_side)
        labels = column[kept] > 0
        if labels.all() or not labels.any():
            found.append(None)
            continue
        normal, offset = fit_plane(points[kept], labels)
        found.append(conditional_entropy(labels, points[kept] @ normal + offset > 0))
    return found


def separability(entropies: list[float | None]) -> float:
    """1 is best. An attribute of one side counts as perfect, as in the authors' measure."""
    return float(np.exp(sum(entropy or 0.0 for entropy in entropies)))
