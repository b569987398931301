"""Makes JAX compile sooner, for networks that take longer to optimise than to run."""

import contextlib

import jax
import jax.extend
from jax._src.interpreters import mlir
from jax._src.lax.control_flow import conditionals

_UNOPTIMISED = "jax_disable_most_optimizations"


@contextlib.contextmanager
def optimising(on):
    before = jax.config.values[_UNOPTIMISED]
    jax.config.update(_UNOPTIMISED, not on)
    try:
        yield
    finally:
        jax.config.update(_UNOPTIMISED, before)


def inlined_platform_choices():
    """Unoptimised, lower the CPU's branch of `platform_dependent` in place, as JAX 0.12 does.

    JAX 0.10 leaves it in a conditional. XLA then computes a convolution's gradients by plain
    loops, which are very slow unless they are optimised.
    """
    if hasattr(conditionals, "_platform_branch_lowering"):
        return

    def lower(context, index, *arguments, branches, **parameters):
        platforms = parameters.get("branches_platforms")
        is_for_cpu = tuple(context.module_context.platforms) == ("cpu",)
        if not (platforms and is_for_cpu and jax.config.values[_UNOPTIMISED]):
            usual = conditionals._cond_lowering
            return usual(context, index, *arguments, branches=branches, **parameters)
        own = next(b for b, p in zip(branches, platforms, strict=True) if not p or "cpu" in p)
        inner = context.replace(avals_in=context.avals_in[1:])
        return mlir.lower_fun(jax.extend.core.jaxpr_as_fun(own))(inner, *arguments)

    mlir.register_lowering(conditionals.cond_p, lower)
