"""Compiles a plan's steps, once for all the runs that can share them."""

import dataclasses
import functools
import hashlib
import threading
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import jax

from nstjax.files import hub
from nstjax.train.layout import Layout
from nstjax.train.plan import Phase, Plan, Tree
from nstjax.train.step import train_step


def compile_step(
    plan: Plan, phases: tuple[Phase, ...], layout: Layout, shardings: Tree, accumulate: int
) -> Any:
    """Takes the state, constants, examples and dials. The next state overwrites that state."""
    step = functools.partial(train_step, plan, phases, accumulate=accumulate, gather=layout.gather)
    return jax.jit(
        step,
        in_shardings=(shardings, layout.copied, layout.by_example, layout.copied),
        out_shardings=(shardings, layout.copied),
        donate_argnums=0,
    )


@dataclasses.dataclass
class _Program:
    """`free` are the parts of the config that have been seen to leave its code as it is."""

    compiled: Callable
    code: str | None
    config: Mapping[str, Any]
    free: set[str] = dataclasses.field(default_factory=set)


@dataclasses.dataclass(frozen=True)
class Programs:
    """The steps of the run with that `config`. `for_run` gives another run the same store.

    A loss may read a number from its closure, and not from the dials. So a run skips tracing only
    if it differs in nothing but numbers whose change has once been traced to the very same code.
    """

    config: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    _known: dict[Any, list[_Program]] = dataclasses.field(default_factory=dict)
    _lock: Any = dataclasses.field(default_factory=threading.Lock)

    def for_run(self, config: Mapping[str, Any]) -> "Programs":
        return dataclasses.replace(self, config=config)

    def step(self, jitted: Any, place: Hashable, arguments: tuple) -> Callable:
        """`place` tells a run's steps, and its devices, apart."""
        leaves, tree = jax.tree.flatten(arguments)
        zeros = frozenset(name for name, value in self.config.items() if not value) - {"seed"}
        key = place, tree, tuple(map(jax.typeof, leaves)), zeros
        # In turn, so that other devices find the first one's program in JAX's cache.
        with self._lock:
            known = self._known.setdefault(key, []) if self.config else []
            if shared := next((x for x in known if self._changes(x) <= x.free), None):
                return shared.compiled
            lowered = jitted.lower(*arguments)
            code = _checksum(lowered) if self.config else None
            if shared := next((x for x in known if code and x.code == code), None):
                shared.free |= {name for name in self._changes(shared) if _is_number(name)}
                return shared.compiled
            known.append(_Program(lowered.compile(), code, self.config))
            return known[-1].compiled

    def _changes(self, program: _Program) -> set[str]:
        names = self.config.keys() | program.config.keys()
        return {name for name in names if self.config.get(name) != program.config.get(name)}


def _checksum(lowered: Any) -> str | None:
    """JAX keeps a closure's arrays out of the code's text, and has no public name for them."""
    constants = getattr(getattr(lowered, "_lowering", None), "const_args", None)
    if constants is None:
        return None
    return hashlib.sha256(lowered.as_text().encode()).hexdigest() + hub.tree_checksum(constants)


def _is_number(name: str) -> bool:
    """Others, such as counts, could give the same code for two values and not for a third."""
    return name in ("seed", "learning_rate", "style", "steps") or name.endswith("_weight")
