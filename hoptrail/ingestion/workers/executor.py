"""Where ingestion's work runs. Here it is this process, or every core; `cluster` has Ray."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, Protocol, TypeVar

from hoptrail.core.documents import Document
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Analysis, Relation
from hoptrail.ingestion.sources.finding import File, size_of
from hoptrail.ingestion.workers.analysis import Task, analyse
from hoptrail.ingestion.workers.isolation import ONE_THREAD, IsolatedReader, read_in_worker, read_seconds
from hoptrail.ingestion.workers.processes import children_deaf_to_ctrl_c, die_with
from hoptrail.ingestion.workers.reading import ReadResult
from hoptrail.models.encoders import Embedder
from hoptrail.models.network import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
Tag = TypeVar("Tag")
Batch = Sequence[File | Document]
DEFAULT_MAX_WORKERS = 3  # each holds its own models
JOBS_AHEAD = 8  # for each worker: enough to keep it busy during a commit, few enough to bound memory
BYTES_AHEAD = 200 << 20
# loky restarts a worker that grows by 300 MB, which loading the models alone would trigger.
WORKER_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}


class Executor(Protocol):
    """Each method takes jobs only as it has room, and gives each one's result with its tag, in order.

    Tags stay in this process.
    """

    def read(self, jobs: Iterable[tuple[Tag, Batch]]) -> Iterator[tuple[Tag, list[ReadResult]]]: ...

    def analyse(
        self, ontology: tuple[Relation, ...], embedder: Embedder, jobs: Iterable[tuple[Tag, list[Task]]]
    ) -> Iterator[tuple[Tag, list[Analysis]]]: ...

    def map(self, work: Callable[[Item], Result], jobs: Iterable[tuple[Tag, Item]]) -> Iterator[tuple[Tag, Result]]: ...

    def close(self) -> None: ...


def default_workers() -> int:
    return min(usable_cores(), DEFAULT_MAX_WORKERS)


def batch_size(batch: Batch) -> int:
    return sum(map(size_of, batch))


def in_order(
    start: Callable[[Item], Callable[[], Result]],
    jobs: Iterable[tuple[Tag, Item]],
    workers: Callable[[], int],
    weigh: Callable[[Item], int] | None = None,
) -> Iterator[tuple[Tag, Result]]:
    """Back-pressure. `start` begins a job, and returns what waits for its result."""
    running: deque[tuple[Tag, Callable[[], Result], int]] = deque()
    load = 0
    for tag, item in jobs:
        weight = weigh(item) if weigh else 0
        running.append((tag, start(item), weight))
        load += weight
        while len(running) > JOBS_AHEAD * workers() or load > BYTES_AHEAD:
            done, wait, weight = running.popleft()
            load -= weight
            yield done, wait()
    while running:
        done, wait, _ = running.popleft()
        yield done, wait()


class LocalExecutor:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._reader = IsolatedReader()
        self._pool: Any = None
        if workers > 1:
            # Unlike multiprocessing, loky starts workers safely from a notebook or a script with no main guard.
            from loky import ProcessPoolExecutor

            if os.name == "posix":  # started now, because its start unblocks SIGINT
                from multiprocessing import resource_tracker

                resource_tracker.ensure_running()
            self._pool = ProcessPoolExecutor(
                workers, env=WORKER_ENVIRONMENT, initializer=die_with, initargs=(os.getpid(),)
            )

    def read(self, jobs: Iterable[tuple[Tag, Batch]]) -> Iterator[tuple[Tag, list[ReadResult]]]:
        seconds = read_seconds()
        if self._pool is None:
            return ((tag, [self._reader.read(source, seconds) for source in batch]) for tag, batch in jobs)
        return self._spread(partial(read_in_worker, seconds), jobs, batch_size)

    def analyse(
        self, ontology: tuple[Relation, ...], embedder: Embedder, jobs: Iterable[tuple[Tag, list[Task]]]
    ) -> Iterator[tuple[Tag, list[Analysis]]]:
        return self.map(partial(analyse, ontology, embedder), jobs)

    def map(self, work: Callable[[Item], Result], jobs: Iterable[tuple[Tag, Item]]) -> Iterator[tuple[Tag, Result]]:
        return ((tag, work(item)) for tag, item in jobs) if self._pool is None else self._spread(work, jobs)

    def close(self) -> None:
        self._reader.close()
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)

    def _spread(
        self,
        work: Callable[[Item], Result],
        jobs: Iterable[tuple[Tag, Item]],
        weigh: Callable[[Item], int] | None = None,
    ) -> Iterator[tuple[Tag, Result]]:
        def start(item: Item) -> Callable[[], Result]:
            with children_deaf_to_ctrl_c():
                wait: Callable[[], Result] = self._pool.submit(work, item).result
            return wait

        try:
            yield from in_order(start, jobs, lambda: self._workers, weigh)
        except BrokenProcessPool as error:
            raise HoptrailError(
                "An ingestion worker died, perhaps for lack of memory. What was committed is kept: "
                "run again, with fewer workers if need be."
            ) from error
