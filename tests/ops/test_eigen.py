import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from nstjax.ops.eigen import eigh
from tests.support import assert_close

ROWS = np.random.default_rng(0).standard_normal((2, 3, 5, 9), np.float32)
MATRICES = ROWS @ ROWS.mT


def test_values_and_gradients_are_jaxs():
    def gradient(decompose):
        def loss(matrices):
            values, axes = jax.vmap(decompose)(matrices)
            return (jnp.sqrt(values) * (axes[..., 0, :] ** 2 + 1)).sum()

        return jax.jit(jax.value_and_grad(loss))(MATRICES)

    assert_close(gradient(eigh), gradient(jnp.linalg.eigh))


def test_equal_eigenvalues_have_gradients():
    assert_close(jax.grad(lambda x: eigh(x)[0].sum())(jnp.eye(4)), np.eye(4))


@pytest.mark.parametrize("function", [eigh, jax.vmap(eigh), jax.grad(lambda x: eigh(x)[0].sum())])
def test_lapack_never_gets_a_batch_which_could_deadlock(function):
    text = jax.jit(function).lower(MATRICES).as_text()
    assert re.findall(r"lapack_ssyevd.*: \(tensor<(\w+)>\)", text) == ["5x5xf32"]
