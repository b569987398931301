"""Runs a function over many examples, in equal batches that are split over devices and hosts."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding
from tqdm import tqdm

from nstjax.train.data import Sampler
from nstjax.train.layout import Layout
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Tree
from nstjax.train.sources import PictureSource
from nstjax.train.step import Examples

_EACH_ON_A_CPU, _EACH_ON_AN_ACCELERATOR = 16, 64
_MOST_PIXELS_EACH = 2**22


class Spread:
    """For pictures of that size. Every process must take part."""

    def __init__(self, devices: Sequence[jax.Device], size: int, progress: bool = False) -> None:
        self._progress = progress
        each = _EACH_ON_A_CPU if devices[0].platform == "cpu" else _EACH_ON_AN_ACCELERATOR
        self._options = TrainOptions(batch=len(devices) * min(each, _MOST_PIXELS_EACH // size**2))
        self.layout = Layout(devices, self._options)

    def compiled(self, function: Callable, results: NamedSharding | None = None) -> Callable:
        """Of constants and examples, in full float32. By default every process gets all results."""

        def exactly(constants: Tree, examples: Tree) -> Tree:
            with jax.default_matmul_precision("float32"):
                return function(constants, examples)

        shardings = self.layout.copied, self.layout.by_example
        return jax.jit(exactly, in_shardings=shardings, out_shardings=results or self.layout.copied)

    def numbered(self, count: int) -> Iterator[np.ndarray]:
        """Batches whose examples are their own numbers."""
        return map(self._numbers, self._steps(count))

    def pictures(
        self, source: PictureSource, count: int, size: int
    ) -> contextlib.AbstractContextManager[Iterator[Examples]]:
        """Batches of the source's pictures in a fixed random order, cropped as in training."""
        sampler = Sampler(source, self._options)
        sampler.check()
        return sampler.batches(self._steps(count), lambda _: size, self._numbers)

    def results(self, compiled: Callable, constants: Tree, batches: Iterable) -> Iterator[Any]:
        constants = self.layout.put_copies(constants)
        return (compiled(constants, self.layout.put_examples(local)) for local in batches)

    def first(self, count: int, results: Iterable) -> Iterator[Any]:
        """On the host, without the examples that fill the last batch."""
        total, pause = len(self._steps(count)), 0.2 if sys.stderr.isatty() else 30
        shown = tqdm(
            results, total=total, disable=not self._progress, mininterval=pause, leave=False
        )
        for step, batch in enumerate(shown):
            left = count - step * self._options.batch
            yield jax.tree.map(lambda rows, left=left: np.asarray(rows)[:left], batch)

    def collect(self, function: Callable, constants: Tree, count: int, batches: Any = None) -> Any:
        """All results, joined. The examples are numbers unless batches are given."""
        results = self.results(self.compiled(function), constants, batches or self.numbered(count))
        return jax.tree.map(lambda *parts: np.concatenate(parts), *self.first(count, results))

    def _steps(self, count: int) -> range:
        return range(math.ceil(count / self._options.batch))

    def _numbers(self, step: int) -> np.ndarray:
        return (step * self._options.batch + self.layout.own_rows()).astype(np.uint32)
