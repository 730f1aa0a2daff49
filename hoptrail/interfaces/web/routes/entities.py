"""Entities, their facts, and a person's rulings on them. `entity` is an id or a name."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import APIRouter, Query

from hoptrail.core.entities import Entity
from hoptrail.core.links import Ownership, Profile
from hoptrail.core.sources import Neighbourhood
from hoptrail.interfaces.web.jobs import JobSummary
from hoptrail.interfaces.web.service import CHANGES, Body, Served

router = APIRouter(tags=["entities"])
Limit = Annotated[int, Query(ge=1, le=1000)]


class MergeRequest(Body):
    first: str
    second: str
    reason: str = ""


class SplitRequest(Body):
    name: str
    document_id: str | None = None
    reason: str = ""


class RejectRequest(Body):
    fact_id: str
    reason: str = ""


@router.get("/entities")
def list_entities(service: Served, q: str = "", limit: Limit = 50) -> list[Entity]:
    return service.kb.find_entities(q, limit=limit)


@router.get("/entities/links")
def links(service: Served, entity: str, most: Limit = 25) -> Neighbourhood:
    """At most so many facts of each relation in each direction."""
    return service.kb.neighbourhood(entity, most=most)


@router.get("/entities/profile")
def profile(service: Served, entity: str, as_of: str | None = None) -> Profile:
    return service.kb.profile(entity, as_of=as_of)


@router.get("/entities/ownership")
def ownership(service: Served, entity: str, as_of: str | None = None) -> Ownership:
    return service.kb.ownership(entity, as_of=as_of)


@router.get("/entities/names")
def names(service: Served, entity: str) -> list[dict[Any, Any]]:
    """Each name that was merged into it, with the document and the rule."""
    table = service.kb.explain(entity).astype(object)
    return table.where(table.notna(), None).to_dict("records")


@router.post("/entities/merge", status_code=202, dependencies=CHANGES)
def merge(service: Served, body: MergeRequest) -> JobSummary:
    return service.change("merge", lambda: service.kb.merge(body.first, body.second, reason=body.reason))


@router.post("/entities/split", status_code=202, dependencies=CHANGES)
def split(service: Served, body: SplitRequest) -> JobSummary:
    return service.change("split", lambda: service.kb.split(**body.model_dump()))


@router.post("/facts/reject", status_code=202, dependencies=CHANGES)
def reject(service: Served, body: RejectRequest) -> JobSummary:
    return service.change("reject", lambda: service.kb.reject_fact(body.fact_id, reason=body.reason))
