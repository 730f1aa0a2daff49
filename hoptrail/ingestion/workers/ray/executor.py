"""Runs ingestion's work as Ray tasks. Ray keeps its worker processes, so each loads the models once."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Analysis, Relation
from hoptrail.ingestion.workers.analysis import Task
from hoptrail.ingestion.workers.executor import Batch, Item, Result, Tag, batch_size, in_order
from hoptrail.ingestion.workers.isolation import read_seconds
from hoptrail.ingestion.workers.ray.connection import joined
from hoptrail.ingestion.workers.ray.payloads import analyse_packed, installation, pack, pack_models, read_packed
from hoptrail.ingestion.workers.reading import ReadResult
from hoptrail.models.encoders import Embedder

RETRIES = 5
SECONDS_WITHOUT_CPUS = 300.0  # long enough for an autoscaler to bring a node up
_LOOK_SECONDS = 2.0
_KEPT = "What was committed is kept: run again."


def _task() -> Callable[..., tuple[str, bytes]]:
    # Nested, so that it travels by value, and can speak up on a node with another hoptrail or none.
    def hoptrail_ingest(expected: str, job: bytes, *shared: Any) -> tuple[str, bytes]:
        import pickle
        import socket

        try:
            from hoptrail.ingestion.workers.ray.payloads import installation

            found = installation()
        except ImportError as error:
            found = f"no hoptrail that it can use ({error})"
        if found != expected:
            return f"The Ray node {socket.gethostname()} has {found}", b""
        work, item = pickle.loads(job)
        return "", pickle.dumps(work(item, *shared))

    return hoptrail_ingest


class RayExecutor:
    def __init__(self, address: str) -> None:
        self._stack = ExitStack()
        self._stack.enter_context(joined(address))
        import ray

        self._ray: Any = ray
        self._remote = self._ray.remote(num_cpus=1, max_retries=RETRIES)(_task())
        self._running: set[Any] = set()
        self._sent: dict[Embedder, tuple[str, Any]] = {}
        self._cpus, self._counted = 0, -_LOOK_SECONDS

    def read(self, jobs: Iterable[tuple[Tag, Batch]]) -> Iterator[tuple[Tag, list[ReadResult]]]:
        work = partial(read_packed, read_seconds())

        def start(batch: Batch) -> Callable[[], list[ReadResult]]:
            return self._start(work, [pack(source) for source in batch])

        return in_order(start, jobs, self._workers, batch_size)

    def analyse(
        self, ontology: tuple[Relation, ...], embedder: Embedder, jobs: Iterable[tuple[Tag, list[Task]]]
    ) -> Iterator[tuple[Tag, list[Analysis]]]:
        def start(tasks: list[Task]) -> Callable[[], list[Analysis]]:
            if not tasks:
                return list
            if embedder not in self._sent:  # once for all the stages
                name, files = pack_models(embedder)
                self._sent[embedder] = name, self._ray.put(files)
            name, models = self._sent[embedder]
            return self._start(partial(analyse_packed, ontology, name), tasks, models)

        return in_order(start, jobs, self._workers)

    def map(self, work: Callable[[Item], Result], jobs: Iterable[tuple[Tag, Item]]) -> Iterator[tuple[Tag, Result]]:
        return in_order(partial(self._start, work), jobs, self._workers)

    def close(self) -> None:
        with self._stack:
            while self._running:
                self._ray.cancel(self._running.pop(), force=True)
            self._sent.clear()

    def _workers(self) -> int:
        return max(self._count_cpus(), 1)

    def _count_cpus(self) -> int:
        if time.monotonic() - self._counted >= _LOOK_SECONDS:
            self._cpus, self._counted = int(self._ray.cluster_resources().get("CPU", 0)), time.monotonic()
        return self._cpus

    def _start(self, work: Callable[..., Result], item: Any, *shared: Any) -> Callable[[], Result]:
        task = self._remote.remote(installation(), pickle.dumps((work, item)), *shared)
        self._running.add(task)
        return partial(self._result, task)

    def _result(self, task: Any) -> Any:
        errors = self._ray.exceptions
        staffed = time.monotonic()
        while True:
            try:
                mismatch, result = self._ray.get(task, timeout=_LOOK_SECONDS)
                break
            except errors.GetTimeoutError:
                if self._count_cpus():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > SECONDS_WITHOUT_CPUS:
                    raise HoptrailError(
                        f"The Ray cluster has had no CPUs for {SECONDS_WITHOUT_CPUS:.0f} s. Add a node. {_KEPT}"
                    ) from None
            except errors.RayTaskError as error:
                cause = f"{type(error.cause).__name__}: {error.cause}"
                raise HoptrailError(f"A Ray worker failed ({cause}). {_KEPT}") from error
            except errors.RayError as error:
                cause = str(error).strip().partition("\n")[0]
                raise HoptrailError(f"Ray lost a job, and retries did not help ({cause}). {_KEPT}") from error
        self._running.discard(task)
        if mismatch:
            raise HoptrailError(f"{mismatch}, and this machine has {installation()}. Install the same on every node.")
        return pickle.loads(result)
