import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from nstjax.ops import resample, rows
from nstjax.ops.conv import convolve, dispatch, prepare_kernel
from tests.support import assert_close

pytestmark = pytest.mark.slow


def reference(
    x,
    kernel,
    bias,
    stride=1,
    padding="zeros",
    upsample=False,
    relu=False,
    pool=False,
    transposed=False,
    downsample=False,
):
    if transposed:  # Each pixel stamps the kernel onto the result.
        (batch, height, width, _), side = x.shape, len(kernel)
        y = jnp.zeros((batch, 2 * height + 2, 2 * width + 2, len(bias)))
        for i, j in np.ndindex(side, side):
            y = y.at[:, i : i + 2 * height : 2, j : j + 2 * width : 2].add(x @ kernel[i, j])
        return y[:, 1:-1, 1:-1] + bias
    if upsample:
        x = x.repeat(2, 1).repeat(2, 2)
    if padding != "valid":
        margin = ((len(kernel) - 1) // 2,) * 2
        mode = "constant" if padding == "zeros" else padding
        x = jnp.pad(x, ((0, 0), margin, margin, (0, 0)), mode)
    y = lax.conv(x.transpose(0, 3, 1, 2), kernel.transpose(3, 2, 0, 1), (stride, stride), "VALID")
    y = y.transpose(0, 2, 3, 1) + bias
    if downsample:
        y = (y[:, ::2, ::2] + y[:, 1::2, ::2] + y[:, ::2, 1::2] + y[:, 1::2, 1::2]) / 4
    if relu:
        y = jax.nn.relu(y)
    if pool:
        y = lax.reduce_window(y, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return y


def arrays(shape, side, outputs, seed=0):
    rng = np.random.default_rng(seed)
    kernel = rng.normal(size=(side, side, shape[-1], outputs)) / (side * shape[-1] ** 0.5)
    return tuple(np.float32(a) for a in (rng.normal(size=shape), kernel, rng.normal(size=outputs)))


def gradients(function):
    return jax.grad(lambda *args: jnp.sin(function(*args)).sum(), argnums=(0, 1, 2))


def second_derivatives(function):
    def penalty(*args):
        return sum(jnp.square(gradient).mean() for gradient in gradients(function)(*args))

    return jax.grad(penalty, argnums=(0, 1, 2))


def away_from_kinks(args, options):
    """Where rounding cannot flip a ReLU or a pooling choice, and with it the derivative."""
    y = np.asarray(reference(*args, **options | {"relu": False, "pool": False}))
    if not options.get("pool"):
        return np.abs(y) > 1e-3
    y = y[:, : y.shape[1] // 2 * 2, : y.shape[2] // 2 * 2]
    ranked = np.sort([y[:, i::2, j::2] for i in range(2) for j in range(2)], axis=0)
    gap = ranked[3] - ranked[2]
    return (np.abs(ranked[3]) > 1e-3) & ((gap > 1e-3) | (gap == 0))


def check(args, options, *orders):
    smooth = away_from_kinks(args, options) if orders else None

    def everything(function):
        function = functools.partial(function, **options)
        derivatives = [order(lambda *a: function(*a) * smooth) for order in orders]
        return jax.jit(lambda *a: [f(*a) for f in (function, *derivatives)])(*args)

    assert_close(everything(convolve), everything(reference))


CASES = {
    "several strips": ((2, 47, 61, 8), 3, 12, {"relu": True}),
    "pooled strips, odd sides": ((2, 47, 61, 8), 3, 8, {"relu": True, "pool": True}),
    "pooled without relu": ((1, 9, 10, 8), 3, 8, {"pool": True, "padding": "valid"}),
    "reflected and pooled": ((1, 47, 61, 8), 3, 8, {"padding": "reflect", "pool": True}),
    "wrapped": ((1, 6, 12, 8), 3, 8, {"padding": "wrap"}),
    "one reflected row": ((1, 1, 2, 8), 3, 8, {"padding": "reflect"}),
    "few inputs": ((3, 37, 83, 3), 3, 16, {"relu": True}),
    "few outputs": ((3, 37, 83, 16), 3, 3, {"padding": "reflect"}),
    "wide": ((1, 7, 5, 300), 3, 260, {}),
    "wide, with few pixels": ((1, 2, 4, 512), 3, 256, {"relu": True}),
    "one pixel": ((1, 1, 1, 8), 3, 8, {}),
    "upsampled": ((1, 7, 9, 8), 3, 5, {"upsample": True, "padding": "reflect", "relu": True}),
    "upsampled by taps": ((2, 5, 6, 8), 3, 5, {"upsample": True}),
    "downsampled": ((2, 6, 8, 8), 3, 5, {"downsample": True}),
    "9x9": ((1, 19, 22, 3), 9, 8, {"padding": "reflect"}),
    "strided": ((2, 13, 16, 8), 3, 8, {"stride": 2, "relu": True}),
    "strided strips": ((1, 83, 90, 64), 3, 8, {"stride": 2, "padding": "reflect"}),
    "many inputs": ((2, 33, 70, 72), 3, 8, {"padding": "reflect"}),
    "transposed 3x3": ((1, 5, 6, 8), 3, 4, {"transposed": True}),
    "transposed 4x4": ((2, 5, 6, 8), 4, 3, {"transposed": True}),
    "1x1": ((1, 7, 9, 8), 1, 4, {"stride": 2, "relu": True}),
}


@pytest.mark.parametrize("case", CASES)
def test_values_gradients_and_second_derivatives_match_lax(case):
    shape, side, outputs, options = CASES[case]
    check(arrays(shape, side, outputs), options, gradients, second_derivatives)


@pytest.mark.parametrize("seed", range(16))
def test_any_mix_of_options_matches_lax(seed):
    rng = np.random.default_rng(seed)
    options = {
        "stride": int(rng.choice([1, 1, 2, 3])),
        "padding": ["zeros", "reflect", "edge", "wrap", "valid"][seed % 5],
        "upsample": seed % 2 == 0,
        "relu": bool(rng.integers(2)),
        "pool": bool(rng.integers(2)),
    }
    shape = (rng.integers(1, 3), *rng.integers(13, 40, 2), rng.integers(1, 14))
    side = int(rng.choice([2, 3, 3, 3, 4, 5, 7]))
    check(arrays(shape, side, rng.integers(1, 14), seed), options)


def test_equal_pixels_send_their_gradient_to_one_of_them():
    x, kernel, bias = arrays((1, 8, 8, 8), 3, 8)
    check((np.zeros_like(x), kernel, bias), {"relu": True, "pool": True}, gradients)


@pytest.mark.parametrize(
    ("side", "fields"),
    [(3, {}), (3, {"upsample": True}), (4, {"transposed": True}), (5, {"upsample": True})],
)
def test_prepared_kernel_changes_nothing(side, fields):
    x, kernel, bias = arrays((1, 15, 9, 8), side, 9)
    prepared = functools.partial(convolve, prepared=prepare_kernel(kernel, **fields), **fields)
    expected = gradients(functools.partial(reference, **fields))(x, kernel, bias)
    assert_close(gradients(prepared)(x, kernel, bias), expected)


def test_vmap_over_kernels():
    x, kernel, bias = arrays((1, 47, 61, 8), 3, 8)
    kernels = np.stack([kernel, kernel[::-1]])
    ours, theirs = (
        jax.jit(jax.vmap(gradients(f), (None, 0, None)))(x, kernels, bias)
        for f in (convolve, reference)
    )
    assert_close(ours, theirs)


def test_a_sharded_batch_is_never_gathered():
    x, kernel, bias = arrays((2, 47, 61, 8), 3, 8)
    mesh = jax.sharding.Mesh(jax.devices()[:2], ("batch",))
    x = jax.device_put(x, jax.NamedSharding(mesh, jax.P("batch")))
    compiled = jax.jit(gradients(convolve)).lower(x, kernel, bias).compile()
    assert "all-gather" not in compiled.as_text()
    assert_close(compiled(x, kernel, bias), gradients(reference)(np.asarray(x), kernel, bias))


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_accelerators_get_xlas_convolution_in_bfloat16(platform):
    traced = jax.jit(gradients(convolve)).trace(*arrays((1, 47, 61, 8), 3, 8))
    text = traced.lower(lowering_platforms=(platform,)).as_text()
    convolutions = [line for line in text.splitlines() if "stablehlo.convolution" in line]
    assert len(convolutions) == 3
    assert all("bf16" in line and "f32" not in line for line in convolutions)
    assert "while" not in text


def test_the_accelerator_branch_computes_the_same():
    args = arrays((1, 9, 11, 8), 3, 8)
    options = dispatch.Layer(2, "reflect", True, True, True)
    expected = reference(*args, *options)
    assert_close(dispatch.by_xla(options, *args, dtype=jnp.bfloat16), expected, 2e-2)
    assert_close(dispatch.by_xla(options, *args), expected)


@pytest.mark.parametrize("devices", [1, 2])
@pytest.mark.parametrize(("side", "padding"), [(3, "reflect"), (9, "reflect"), (5, "wrap")])
def test_the_accelerator_branch_copies_borders_alike(side, padding, devices):
    args = arrays((2, 11, 6, 3), side, 4)
    ours = functools.partial(dispatch.by_xla, dispatch.Layer(padding=padding))
    with rows.split_over(jax.devices()[:devices]):
        found = jax.jit(lambda *a: (ours(*a), second_derivatives(ours)(*a)))(*args)
    theirs = functools.partial(reference, padding=padding)
    assert_close(found, jax.jit(lambda *a: (theirs(*a), second_derivatives(theirs)(*a)))(*args))


def test_the_accelerator_branch_sums_a_biass_gradient_in_float32():
    x, kernel = np.ones((1, 37, 41, 1), np.float32), np.ones((3, 3, 1, 1), np.float32)
    narrow = functools.partial(dispatch.by_xla, dispatch.Layer(relu=True), dtype=jnp.bfloat16)
    assert jax.grad(lambda bias: narrow(x, kernel, bias).sum())(jnp.zeros(1)) == 37 * 41


def test_an_accelerator_pools_alike_with_ties_and_no_scatter():
    rng = np.random.default_rng(0)
    x, weights = np.float32(rng.integers(3, size=(2, 7, 9, 3))), rng.random((2, 3, 4, 3))
    ours, theirs = (
        jax.jit(jax.grad(lambda x, pool=pool: (pool(x) * weights).sum()))
        for pool in (resample._largest_without_scatter, resample.max_pool)
    )
    assert np.array_equal(ours(x), theirs(x))
    assert "scatter" not in theirs.trace(x).lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.parametrize("side", [3, 4])
def test_the_accelerator_branch_transposes_alike(side):
    args, options = (
        arrays((1, 5, 6, 8), side, 4),
        dispatch.Layer(1, "zeros", False, False, False, True),
    )
    assert_close(dispatch.by_xla(options, *args), reference(*args, *options))


def test_a_frozen_layer_and_a_trained_one_may_have_one_shape():
    x, kernel, bias = arrays((1, 20, 20, 8), 3, 8)

    def gradient(layer):
        def loss(trained):
            return layer(layer(layer(x, trained, bias), kernel, bias), trained, bias).sum()

        return jax.jit(jax.grad(loss))(kernel)

    assert_close(gradient(convolve), gradient(reference))


def test_mismatched_channels_are_refused():
    with pytest.raises(ValueError, match="cannot convolve"):
        convolve(np.zeros((1, 8, 8, 4)), np.zeros((3, 3, 5, 8)))


@pytest.mark.parametrize("change", ["upsample", "downsample"])
def test_the_accelerator_branch_doubles_and_halves_alike(change):
    args = arrays((1, 4, 6, 8), 3, 4)
    found = dispatch.by_xla(dispatch.Layer(**{change: True}), *args)
    assert_close(found, reference(*args, **{change: True}))


def test_a_wide_doubling_is_prepared_as_taps():
    x, kernel, bias = arrays((1, 2, 3, 512), 3, 256)
    options, prepared = {"upsample": True, "relu": True}, prepare_kernel(kernel, upsample=True)
    found = convolve(x, kernel, bias, **options, prepared=prepared)
    assert_close(found, reference(x, kernel, bias, **options))
