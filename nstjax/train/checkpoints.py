"""Orbax checkpoints of the whole state, which open on any number of devices."""

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
from orbax.checkpoint import v1 as ocp

from nstjax.errors import InputError
from nstjax.train.plan import Tree
from nstjax.train.step import State

_KEPT = 2
_TURN, _OPEN = threading.Lock(), set[Any]()


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        policies = ocp.training.preservation_policies
        best = policies.BestN(
            get_metric_fn=lambda metrics: -metrics["score"],
            n=1,
            keep_checkpoints_without_metrics=False,
        )
        with self._refusing(), _turn():
            self._orbax = ocp.training.Checkpointer(
                self._folder,
                preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(_KEPT), best]),
                cleanup_tmp_directories=True,
            )
            _OPEN.add(self._orbax)
        latest = self._orbax.latest
        self.latest: int | None = latest and latest.step

    def restore(self, shapes: State, shardings: Tree) -> State:
        wanted = jax.tree.map(
            lambda shape, sharding: jax.ShapeDtypeStruct(
                shape.shape, shape.dtype, sharding=sharding
            ),
            shapes,
            shardings,
        )
        try:
            with _turn():
                found = self._orbax.load(self.latest, _by_name(wanted))
        except Exception as error:  # TensorStore and Orbax have many kinds.
            raise InputError(
                f"{self._folder / str(self.latest)}: cannot be read; move it away to continue from "
                f"the one before ({str(error)[:200]})"
            ) from error
        return jax.tree.unflatten(jax.tree.structure(wanted), [found[n] for n in _by_name(wanted)])

    def save(self, step: int, state: State, score: float | None = None) -> None:
        """Returns once the arrays are copied. The state with the lowest score is never dropped."""
        if step != self.latest:
            with self._refusing(), _turn():
                metrics = None if score is None else {"score": score}
                self._orbax.save_async(step, _by_name(state), force=True, metrics=metrics)
            self.latest = step

    def check(self) -> None:
        """Raise the error of a save that has failed in the background."""
        if not self._orbax.is_saving_in_progress():
            with self._refusing():
                self._orbax.wait()

    def close(self) -> None:
        try:
            with self._refusing():
                self._orbax.close()
        finally:
            _OPEN.discard(self._orbax)

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
            raise InputError(f"{self._folder}: cannot be written: {str(error)[:300]}") from error


@contextlib.contextmanager
def _turn() -> Iterator[None]:
    """Orbax numbers its operations by one counter for the process, so runs take turns."""
    with _TURN:
        while any(other.is_saving_in_progress() for other in _OPEN.copy()):
            time.sleep(0.005)
        yield


def _by_name(state: State) -> dict[str, Tree]:
    """Flat, so that the files do not depend on the classes of the tree."""
    leaves = jax.tree.leaves_with_path(state)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}
