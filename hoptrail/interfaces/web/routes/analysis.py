"""Spreads and audits."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from hoptrail.core.errors import HoptrailError
from hoptrail.core.figures import SpreadSheet
from hoptrail.core.findings import Audit
from hoptrail.core.spreads import Spread
from hoptrail.interfaces.web.downloads import ExportFormat, exported
from hoptrail.interfaces.web.jobs import Job, JobSummary
from hoptrail.interfaces.web.service import CHANGES, Body, Caller, Served

router = APIRouter(tags=["analysis"])


class AuditRequest(Body):
    as_of: str | None = None
    where: dict[str, Any] | None = None


class FindingsRequest(Body):
    ids: list[str]


class DismissRequest(FindingsRequest):
    reason: str


def _spread(
    service: Served,
    company: Annotated[list[str], Query(min_length=1, max_length=20)],
    item: Annotated[list[str] | None, Query()] = None,
    quarterly: bool = False,
) -> Any:
    return service.kb.spread(company, item, quarterly=quarterly)


@router.get("/spread")
def spread(made: Annotated[Spread, Depends(_spread)]) -> SpreadSheet:
    """Items and ratios by period, each with its sources. `company` and `item` may be repeated."""
    return made.sheet


@router.get("/spread/export", response_class=Response)
def export_spread(made: Annotated[Spread, Depends(_spread)], format: ExportFormat = "xlsx") -> Response:
    return exported(made, "spread", format)


@router.post("/audits", status_code=202)
def start_audit(service: Served, access: Caller, body: AuditRequest) -> JobSummary:
    """The built-in checks. With the read-only token, the run is not remembered."""

    def work(_: Job) -> Audit:
        return service.kb.audit(as_of=body.as_of, where=body.where, remember=access == "full")

    return service.jobs.start("audit", access, body.model_dump(), work).summary()


@router.get("/audits/{job_id}/export", response_class=Response)
def export_audit(service: Served, access: Caller, job_id: str, format: ExportFormat = "xlsx") -> Response:
    if not isinstance(audit := service.jobs.get(job_id, access).result, Audit):
        raise HoptrailError("This job is not a finished audit.")
    return exported(audit, "audit", format)


@router.post("/findings/dismiss", status_code=204, dependencies=CHANGES)
def dismiss(service: Served, body: DismissRequest) -> None:
    service.kb.dismiss(body.ids, reason=body.reason)


@router.post("/findings/reopen", status_code=204, dependencies=CHANGES)
def reopen(service: Served, body: FindingsRequest) -> None:
    service.kb.reopen(body.ids)
