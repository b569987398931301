"""The paper's figures, each as one picture."""

import numpy as np


def grid(rows: np.ndarray) -> np.ndarray:
    """[rows, columns, height, width, 3] as one picture."""
    return np.concatenate(np.concatenate(rows, 1), 1)
