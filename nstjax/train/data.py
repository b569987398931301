"""Examples for training. Example n of a run depends on the pictures, the seed and n alone."""

import contextlib
import logging
import math
import os
from collections.abc import Callable, Iterator

import grain
import numpy as np
from PIL import Image

from nstjax.errors import InputError
from nstjax.picture import Picture, to_bytes
from nstjax.train.options import TrainOptions
from nstjax.train.plan import Paintings
from nstjax.train.sources import PictureSource
from nstjax.train.step import Examples

_log = logging.getLogger(__name__)

_CHECKED_FIRST = 200
_MOST_TRIES = 100
_MOST_THREADS = 16


class Sampler:
    """Crops of the pictures, in a new order each epoch. With no source, every example is black.

    Each comes with one of `paintings`, at the size in that sampler's own options.
    """

    def __init__(
        self,
        source: PictureSource | None,
        options: TrainOptions,
        paintings: "Sampler | None" = None,
        largest_crop: float = 1.0,
    ) -> None:
        self._source, self._options, self._largest_crop = source, options, largest_crop
        self.paintings = paintings
        self.damaged: dict[int, object] = {}
        if source:
            self._order = grain.MapDataset.range(source.length).shuffle(options.seed).repeat()

    @property
    def is_empty(self) -> bool:
        return self._source is None

    @property
    def skipped(self) -> int:
        return len(self.damaged) + (self.paintings.skipped if self.paintings else 0)

    def check(self) -> None:
        """Refuse a source that is mostly damaged, judging by an even sample of it."""
        if self.paintings:
            self.paintings.check()
        if source := self._source:
            sample = range(0, source.length, math.ceil(source.length / _CHECKED_FIRST))
            bad = sum(self._read(index, 1) is None for index in sample)
            if 2 * bad > len(sample):
                raise InputError(
                    f"{source.name}: {bad} of {len(sample)} pictures tried are damaged"
                )

    def example(self, number: int, size: int) -> np.ndarray:
        return self._draw(number, size)[0]

    def crop(
        self, picture: Picture, index: int, size: int, share: float, rng: np.random.Generator
    ) -> np.ndarray:
        return square(picture, size, share, *rng.random(2))

    def _draw(self, number: int, size: int) -> tuple[np.ndarray, int]:
        """An example, and the index of its picture."""
        if not self._source:
            return np.zeros((size, size, 3), np.uint8), 0
        rng = np.random.default_rng([self._options.seed, number])
        share = rng.uniform(self._options.smallest_crop, self._largest_crop)
        index = self._order[number]
        for _ in range(_MOST_TRIES):
            if picture := self._read(int(index), math.ceil(size / share)):
                return self.crop(picture, int(index), size, share, rng), int(index)
            index = rng.integers(self._source.length)
        raise InputError(f"{self._source.name}: {_MOST_TRIES} pictures in a row are unreadable")

    @contextlib.contextmanager
    def batches(
        self, steps: range, size_at: Callable[[int], int], numbers_at: Callable[[int], np.ndarray]
    ) -> Iterator[Iterator[Examples]]:
        """The examples of each step, made ahead of time by threads."""

        def load(step: int) -> Examples:
            numbers = numbers_at(step)
            images, indices = self._drawn(numbers, size_at(step))
            paintings = self.paintings._as_paintings(numbers) if self.paintings else None
            return Examples(images, numbers.astype(np.uint32), paintings, indices)

        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        ahead = grain.ReadOptions(num_threads=threads, prefetch_buffer_size=2 * threads)
        dataset = grain.MapDataset.range(steps.start, steps.stop).map(load)
        with contextlib.closing(iter(dataset.to_iter_dataset(ahead))) as iterator:
            yield iterator

    def _as_paintings(self, numbers: np.ndarray) -> Paintings:
        return Paintings(*self._drawn(numbers, self._options.size))

    def _drawn(self, numbers: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        images, indices = zip(*(self._draw(n, size) for n in numbers.tolist()), strict=True)
        return np.stack(images), np.array(indices, np.int32)

    def _read(self, index: int, side: int) -> Picture | None:
        assert self._source
        try:
            return self._source.read(index, side)
        except InputError as error:
            if self.damaged.setdefault(index, mark := object()) is mark:  # One thread names it.
                _log.warning("skipping %s", error)
            return None


def reseeded(options: TrainOptions) -> TrainOptions:
    """For a second source, whose order and crops must not follow the first one's."""
    return options.changed({"seed": (options.seed + 2**31) % 2**32})


def square(
    picture: Picture, size: int, share: float = 1.0, down: float = 0.5, across: float = 0.5
) -> np.ndarray:
    """A uint8 crop with that share of the shorter side, placed from 0 to 1 along each axis."""
    pixels = picture.pixels
    if picture.has_alpha or pixels.dtype != np.uint8:
        pixels = to_bytes(picture.canvas().rgb)
    box = square_box(picture.size, share, down, across)
    return np.asarray(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC, box))


def square_box(
    size: tuple[int, int], share: float, down: float, across: float
) -> tuple[float, float, float, float]:
    side = share * min(size)
    top, left = down * (size[0] - side), across * (size[1] - side)
    return left, top, min(left + side, size[1]), min(top + side, size[0])
