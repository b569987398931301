"""How exactly accelerators multiply. A CPU always does so in float32."""

import jax


def is_mixed() -> bool:
    """Whether they may round their operands, as they do unless JAX is told otherwise."""
    return jax.default_matmul_precision.value not in ("float32", "highest")
