"""Long work, which goes on when its client leaves. Whoever comes back is told all that has happened."""

from __future__ import annotations

import logging
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces.web.guard import Access

JobKind = Literal["question", "review", "audit", "upload", "change"]
JobStatus = Literal["waiting", "running", "done", "failed", "stopped"]
MOST_UNFINISHED, MOST_FINISHED = 100, 200
SECONDS_BETWEEN_REPORTS = 0.25
_WRITING = ("upload", "change")


class JobSummary(BaseModel):
    id: str
    kind: JobKind
    status: JobStatus
    request: dict[str, Any]
    error: str | None = None
    result: Any = None


class Stopped(Exception):
    pass


class Job:
    def __init__(self, kind: JobKind, access: Access, request: dict[str, Any], mark: int) -> None:
        self.mark = mark  # of erasures, when it began
        self.id, self.kind, self.access, self.request = uuid.uuid4().hex, kind, access, request
        self.status: JobStatus = "waiting"
        self.error: str | None = None
        self.result: Any = None
        self.events: list[tuple[str, Any]] = []
        self.stop = threading.Event()
        self._reported = 0.0

    @property
    def is_finished(self) -> bool:
        return self.status not in ("waiting", "running")

    def summary(self, *, with_result: bool = False) -> JobSummary:
        result = to_jsonable_python(self.result) if with_result else None
        return JobSummary(
            id=self.id, kind=self.kind, status=self.status, request=self.request, error=self.error, result=result
        )

    def tell(self, name: str, data: Any) -> None:
        self.events.append((name, data))

    def progress(self, share: float, label: str) -> None:
        if self.stop.is_set():
            raise Stopped
        if share >= 1 or time.monotonic() - self._reported >= SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            self.tell("progress", {"share": share, "label": label})

    def run(self, work: Callable[[Job], Any]) -> None:
        self.status = "running"
        try:
            if self.stop.is_set():
                raise Stopped
            self.result, self.status = work(self), "done"
        except Stopped:
            self.status = "stopped"
        except HoptrailError as error:
            self.error, self.status = str(error), "failed"
        except Exception:
            logging.getLogger(__name__).exception("A job of the kind %s failed", self.kind)
            self.error, self.status = "This is a fault in hoptrail. The server's console has the details.", "failed"


class Jobs:
    """Changes wait in one queue, since a knowledge base has one writer. Questions never wait behind reviews."""

    def __init__(self, erasure_mark: Callable[[], int]) -> None:
        self._erasure_mark = erasure_mark
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        writer, batches = ThreadPoolExecutor(1, "hoptrail-write"), ThreadPoolExecutor(2, "hoptrail-batch")
        questions = ThreadPoolExecutor(8, "hoptrail-question")
        self._queues = {"upload": writer, "change": writer, "review": batches, "audit": batches, "question": questions}

    def start(self, kind: JobKind, access: Access, request: dict[str, Any], work: Callable[[Job], Any]) -> Job:
        with self._lock:
            finished = [one for one in self._jobs.values() if one.is_finished]
            # An upload is on disk by now, and must not be turned away.
            if kind != "upload" and len(self._jobs) - len(finished) >= MOST_UNFINISHED:
                raise HTTPException(429, f"{MOST_UNFINISHED} jobs are under way. Try again when some have finished.")
            for old in finished[:-MOST_FINISHED]:
                del self._jobs[old.id]
            job = Job(kind, access, request, self._erasure_mark())
            self._jobs[job.id] = job
        self._queues[kind].submit(job.run, work)
        return job

    def seen_with(self, access: Access) -> list[Job]:
        mark = self._erasure_mark()
        # Their results may quote a document that has been edited or removed since.
        self.forget(lambda job: job.kind not in _WRITING and job.mark != mark)
        with self._lock:
            return [one for one in self._jobs.values() if access in ("full", one.access)]

    def get(self, job_id: str, access: Access) -> Job:
        if job := next((one for one in self.seen_with(access) if one.id == job_id), None):
            return job
        raise HTTPException(404, "There is no such job. The server has been restarted, or a document has changed.")

    def forget(self, is_meant: Callable[[Job], bool]) -> None:
        with self._lock:
            self._jobs = {key: one for key, one in self._jobs.items() if not (one.is_finished and is_meant(one))}

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.stop.set()
        for queue in self._queues.values():
            queue.shutdown()
