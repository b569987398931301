import jax
import numpy as np


def assert_close(actual, expected, tolerance=1e-4):
    """Every array of two trees agrees, relative to the largest expected value."""
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert np.shape(ours) == np.shape(theirs)
        error, scale = np.abs(np.asarray(ours) - theirs).max(), np.abs(theirs).max()
        assert error <= tolerance * scale, f"off by {error} in {scale}, shape {np.shape(ours)}"
