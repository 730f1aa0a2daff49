"""Review tables. A review is a job, and is known by that job's id."""

from __future__ import annotations

import threading
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from hoptrail.api.playbooks import playbook, playbook_names
from hoptrail.core.errors import HoptrailError
from hoptrail.core.reviews import Cell, Review
from hoptrail.interfaces.web.downloads import ExportFormat, exported
from hoptrail.interfaces.web.jobs import Job, JobSummary
from hoptrail.interfaces.web.service import CHANGES, Body, Caller, Served

MOST_COLUMNS = 100

router = APIRouter(tags=["review"])
_SIGNING = threading.Lock()  # two reviewers' cells must both reach the table


class ReviewRequest(Body):
    questions: list[str] = Field(min_length=1, max_length=MOST_COLUMNS)
    where: dict[str, Any] | None = None


class SignOffRequest(Body):
    document_id: str
    question: str
    by: str = Field(min_length=1)
    value: str | None = None
    note: str = ""
    confirm: bool = True


def _review_of(job: Job) -> Review:
    if not isinstance(job.result, Review):
        raise HoptrailError("This job is not a finished review.")
    return job.result


@router.get("/playbooks")
def playbooks() -> dict[str, list[str]]:
    return {name: playbook(name) for name in playbook_names()}


@router.post("/reviews", status_code=202)
def start_review(service: Served, access: Caller, body: ReviewRequest) -> JobSummary:
    """Each `row` event has one document's cells, and the result is the whole table."""

    def work(job: Job) -> Review:
        options: dict[str, Any] = {"where": body.where, "budget": service.budget, "progress": job.progress}
        return service.paying(lambda: service.kb.review(body.questions, on_row=partial(job.tell, "row"), **options))

    return service.jobs.start("review", access, body.model_dump(), work).summary()


@router.post("/reviews/{job_id}/sign-offs", dependencies=CHANGES)
def sign_off(service: Served, access: Caller, job_id: str, body: SignOffRequest) -> Cell:
    """Confirm a cell, correct it with a `value`, or with `confirm` false only add a note."""
    job = service.jobs.get(job_id, access)
    with _SIGNING:
        review = _review_of(job)
        old = review.cell(body.document_id, body.question)
        new = old.signed(service.kb.sign_off(old, by=body.by, value=body.value, note=body.note, confirm=body.confirm))
        job.result = review.model_copy(update={"cells": [new if one is old else one for one in review.cells]})
    return new


@router.get("/reviews/{job_id}/export", response_class=Response)
def export_review(service: Served, access: Caller, job_id: str, format: ExportFormat = "xlsx") -> Response:
    return exported(_review_of(service.jobs.get(job_id, access)), "review", format)
