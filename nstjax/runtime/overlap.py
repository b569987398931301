"""Runs the stages of a stream side by side, with a few items between them."""

import collections
import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")

_END: Any = object()


def ahead(items: Generator[Item, None, None], depth: int) -> Generator[Item, None, None]:
    """Another thread makes the items, up to `depth` before they are asked for."""
    with contextlib.closing(items), _worker() as worker:
        coming = collections.deque(worker.submit(next, items, _END) for _ in range(depth))
        while (item := coming.popleft().result()) is not _END:
            coming.append(worker.submit(next, items, _END))
            yield item


def in_pairs(work: Callable[[Any], Item], jobs: Sequence[Any]) -> Iterator[Item]:
    """The results in order, with two jobs under way at a time."""
    if len(jobs) == 1:
        yield work(jobs[0])
        return
    with _worker(2) as workers:
        coming = collections.deque(workers.submit(work, job) for job in jobs[:2])
        for job in jobs[2:]:
            coming.append(workers.submit(work, job))
            yield coming.popleft().result()
        yield from (future.result() for future in coming)


@contextlib.contextmanager
def behind(consume: Callable[..., object], depth: int) -> Iterator[Callable[..., None]]:
    """Another thread makes the calls, up to `depth` later. Its errors are raised in this one."""
    waiting = collections.deque[Future]()

    def call(*arguments: Any) -> None:
        waiting.append(worker.submit(consume, *arguments))
        if len(waiting) > depth:
            waiting.popleft().result()

    with _worker() as worker:
        yield call
        for future in waiting:
            future.result()


@contextlib.contextmanager
def _worker(threads: int = 1) -> Iterator[ThreadPoolExecutor]:
    worker = ThreadPoolExecutor(threads)
    try:
        yield worker
    finally:
        worker.shutdown(cancel_futures=True)
