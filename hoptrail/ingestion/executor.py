"""Runs ingestion's work in this process, or on every core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from hoptrail.errors import HoptrailError
from hoptrail.models.network import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
Tag = TypeVar("Tag")
DEFAULT_MAX_WORKERS = 3  # each holds its own models
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
# loky restarts a worker that grows by 300 MB, which loading the models alone would trigger.
WORKER_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}


def default_workers() -> int:
    return min(usable_cores(), DEFAULT_MAX_WORKERS)


class LocalExecutor:
    def __init__(self, workers: int) -> None:
        # Jobs queued ahead: enough to keep the workers busy during a commit, few enough to bound memory.
        self._ahead = 8 * workers
        self._pool = None
        if workers > 1:
            # Unlike multiprocessing, loky starts workers safely from a notebook or a script with no main guard.
            from loky import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(workers, env=WORKER_ENVIRONMENT)

    def map(self, work: Callable[[Item], Result], jobs: Iterable[tuple[Tag, Item]]) -> Iterator[tuple[Tag, Result]]:
        """Each job's result with its tag, in order. Tags stay in this process."""
        if self._pool is None:
            yield from ((tag, work(item)) for tag, item in jobs)
            return
        running: deque[tuple[Tag, Future[Result]]] = deque()
        try:
            for tag, item in jobs:
                running.append((tag, self._pool.submit(work, item)))
                if len(running) > self._ahead:
                    done, future = running.popleft()
                    yield done, future.result()
            yield from ((tag, future.result()) for tag, future in running)
        except BrokenProcessPool as error:
            raise HoptrailError(
                "An ingestion worker died, perhaps for lack of memory. What was committed is kept: "
                "run again, with fewer workers if need be."
            ) from error

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
