"""Signing in, the server's state, and following a job."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Header
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from pydantic_core import to_json

from hoptrail.core.errors import HoptrailError
from hoptrail.core.usage import Usage
from hoptrail.interfaces.web.guard import Access
from hoptrail.interfaces.web.jobs import Job, JobKind, JobSummary
from hoptrail.interfaces.web.service import Caller, Served

POLL_SECONDS = 0.05

router = APIRouter(tags=["session"])


class ServerStatus(BaseModel):
    name: str
    access: Access
    documents: int
    reasoner: str
    hosted_models: list[str]
    spent: Usage
    has_uncounted: bool
    unfinished: str


@router.post("/session")
def sign_in(service: Served, access: Caller) -> dict[str, str]:
    """A key that works like the token until the server stops, for a browser to keep."""
    return {"key": service.tokens.sessions[access]}


@router.get("/status")
def status(service: Served, access: Caller) -> ServerStatus:
    """`hosted_models` are sent text. `spent` is since the server started, less runs cut short if `has_uncounted`."""
    kb = service.kb
    return ServerStatus(
        name=PurePath(kb.path).name,
        access=access,
        documents=kb.find_documents(limit=0).total,
        reasoner=kb.reasoner_name,
        hosted_models=kb.hosted_models(),
        spent=service.spent,
        has_uncounted=service.has_uncounted,
        unfinished=str(kb.unfinished()),
    )


@router.get("/jobs")
def list_jobs(service: Served, access: Caller, kind: JobKind | None = None) -> list[JobSummary]:
    """The oldest first, without their results."""
    return [one.summary() for one in service.jobs.seen_with(access) if kind in (None, one.kind)]


@router.get("/jobs/{job_id}")
def get_job(service: Served, access: Caller, job_id: str) -> JobSummary:
    return service.jobs.get(job_id, access).summary(with_result=True)


@router.post("/jobs/{job_id}/stop")
def stop_job(service: Served, access: Caller, job_id: str) -> JobSummary:
    """Stop a question or a review."""
    if (job := service.jobs.get(job_id, access)).kind not in ("question", "review"):
        raise HoptrailError("Only a question or a review can be stopped.")
    job.stop.set()
    return job.summary()


@router.get(
    "/jobs/{job_id}/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
def follow_job(
    service: Served, access: Caller, job_id: str, last_event_id: Annotated[int, Header(ge=0)] = 0
) -> StreamingResponse:
    """Server-sent events from the job's start: `progress`, `plan`, `hop`, `partial` or `row`, and last `end`."""
    return StreamingResponse(_events(service.jobs.get(job_id, access), last_event_id), media_type="text/event-stream")


async def _events(job: Job, sent: int) -> AsyncIterator[bytes]:
    while True:
        is_finished = job.is_finished  # first, so that no event comes between the last ones and the end
        for name, data in job.events[sent:]:
            sent += 1
            yield _event(sent, name, data)
        if is_finished:
            yield _event(sent, "end", job.summary(with_result=True))
            return
        await asyncio.sleep(POLL_SECONDS)


def _event(number: int, name: str, data: Any) -> bytes:
    return b"id: %d\nevent: %s\ndata: %s\n\n" % (number, name.encode(), to_json(data, inf_nan_mode="null"))
