"""What the routes share: the knowledge base, the jobs, and what has been spent."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, HTTPException, Request, UploadFile
from pydantic import BaseModel, ConfigDict

from hoptrail.api.knowledge_base import KnowledgeBase
from hoptrail.core.answers import Answer
from hoptrail.core.documents import IngestReport
from hoptrail.core.reviews import Review
from hoptrail.core.usage import Budget, Usage
from hoptrail.interfaces.web.guard import Access, Tokens
from hoptrail.interfaces.web.jobs import Job, Jobs, JobSummary
from hoptrail.interfaces.web.uploads import Uploads, sources_in

Paid = TypeVar("Paid", Answer, Review)


class Body(BaseModel):
    """An unknown field is refused, so that nobody believes that they have set a model or a budget."""

    model_config = ConfigDict(extra="forbid")


@dataclass
class Service:
    kb: KnowledgeBase
    tokens: Tokens
    budget: Budget
    uploads: Uploads
    jobs: Jobs
    _finished: Usage = field(default_factory=Usage)
    _paused: dict[str, Usage] = field(default_factory=dict)  # a resumed run reports again what it had spent
    has_uncounted: bool = False  # a run with a model was cut short, and only the run log has what it spent
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def spent(self) -> Usage:
        with self._lock:
            return sum(self._paused.values(), self._finished)

    def paying(self, make: Callable[[], Paid]) -> Paid:
        try:
            result = make()
        except BaseException:
            self.has_uncounted |= self.kb.reasoner_name != "local"
            raise
        run_id = result.run_id if isinstance(result, Answer) else ""
        with self._lock:
            self._paused.pop(run_id, None)
            if isinstance(result, Answer) and result.pause:
                self._paused[run_id] = result.usage
            else:
                self._finished += result.usage
        return result

    def change(self, what: str, make: Callable[[], Any]) -> JobSummary:
        return self.jobs.start("change", "full", {"what": what}, lambda _: make()).summary()

    def add(self, files: Sequence[UploadFile]) -> JobSummary:
        draft = self.uploads.save(files)
        with self._lock:  # or it could be taken for a failed upload, and discarded
            return self._ingest(self.uploads.confirm(draft))

    def _ingest(self, upload: Path) -> JobSummary:
        def work(job: Job) -> IngestReport:
            report = self.kb.ingest(sources_in(upload), progress=job.progress)
            self.uploads.done(upload)
            # The stored reasons name no path of this machine.
            failed = {one.source for one in report.failed}
            return report.model_copy(update={"failed": [one for one in self.kb.failures() if one.source in failed]})

        request = {"upload": upload.name, "names": [one.name for one in sources_in(upload)]}
        return self.jobs.start("upload", "full", request, work).summary()

    def resume_uploads(self) -> list[JobSummary]:
        with self._lock:
            return list(map(self._ingest, self._idle_uploads()))

    def discard_uploads(self) -> None:
        with self._lock:
            for upload in self._idle_uploads():
                self.uploads.done(upload)
        self.jobs.forget(lambda job: job.kind == "upload" and job.status != "done")

    def remove(self, document_ids: list[str]) -> list[str]:
        """A failed upload may hold a copy, which must not come back."""
        removed = self.kb.remove(document_ids)
        with self._lock:
            for upload in self._idle_uploads():
                for path in list(upload.rglob("*")):
                    if path.is_file() and path.relative_to(upload).as_posix() in removed:
                        path.unlink()
        return removed

    def _idle_uploads(self) -> list[Path]:
        taken = {one.request.get("upload") for one in self.jobs.seen_with("full") if not one.is_finished}
        return [one for one in self.uploads.waiting() if one.name not in taken]


def _service(request: Request) -> Service:
    return cast("Service", request.app.state.service)


def _access(request: Request) -> Access:
    return cast("Access", request.scope["access"])


def _may_change(request: Request) -> None:
    if _access(request) != "full":
        raise HTTPException(403, "This token may read and ask, but not change anything.")


Served = Annotated[Service, Depends(_service)]
Caller = Annotated[Access, Depends(_access)]
CHANGES = [Depends(_may_change)]
