"""Chooses between a routine that is tuned for CPUs and its plain form."""

from collections.abc import Callable
from typing import Any

from jax import Array, export, lax

from nstjax.ops import rows


def is_symbolic(*sizes: Any) -> bool:
    """Whether any is a variable, as in a program that is exported for every size."""
    return any(map(export.is_symbolic_dim, sizes))


def can_tune(x: Array) -> bool:
    """The CPU's routines walk through a whole map of a known size."""
    return not is_symbolic(*x.shape) and rows.parts() == 1


def by_platform(x: Array, *more: Any, cpu: Callable, default: Callable) -> Any:
    """The choice is made when the program is lowered, so one trace serves every platform."""
    if not can_tune(x):
        return default(x, *more)
    return lax.platform_dependent(x, *more, cpu=cpu, default=default)
