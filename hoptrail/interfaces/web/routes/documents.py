"""Adding, listing, showing and removing documents."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from pydantic import Field

from hoptrail.core.documents import Notice
from hoptrail.core.sources import DocumentList, SourceView
from hoptrail.interfaces.web.downloads import attachment
from hoptrail.interfaces.web.jobs import JobSummary
from hoptrail.interfaces.web.service import CHANGES, Body, Served

router = APIRouter(tags=["documents"])
Position = Annotated[int, Query(ge=0, le=2**31)]


class Chosen(Body):
    ids: list[str] = Field(min_length=1)


class Tagging(Chosen):
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


@router.get("/documents")
def list_documents(
    service: Served, q: str = "", tag: str = "", offset: Position = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> DocumentList:
    return service.kb.find_documents(q, tag=tag, offset=offset, limit=limit)


@router.get("/failures")
def list_failures(service: Served) -> list[Notice]:
    """The files that could not be read, each with the cause and the remedy."""
    return service.kb.failures()


@router.post("/failures/dismiss", status_code=202, dependencies=CHANGES)
def dismiss_failures(service: Served, body: Chosen) -> JobSummary:
    return service.change("dismiss", lambda: service.kb.dismiss_failures(body.ids))


@router.post("/uploads", status_code=202, dependencies=CHANGES)
def upload(service: Served, files: list[UploadFile]) -> JobSummary:
    """Add files. A name may have folders, and becomes the id. Once this returns, they outlast a crash."""
    return service.add(files)


@router.post("/uploads/retry", status_code=202, dependencies=CHANGES)
def retry_uploads(service: Served) -> list[JobSummary]:
    """Ingest the uploads whose job failed as a whole."""
    return service.resume_uploads()


@router.post("/uploads/discard", status_code=204, dependencies=CHANGES)
def discard_uploads(service: Served) -> None:
    """Delete the uploads whose job failed as a whole."""
    service.discard_uploads()


@router.post("/documents/tag", status_code=202, dependencies=CHANGES)
def tag(service: Served, body: Tagging) -> JobSummary:
    return service.change("tag", lambda: service.kb.tag(body.ids, add=body.add, remove=body.remove))


@router.post("/documents/remove", status_code=202, dependencies=CHANGES)
def remove(service: Served, body: Chosen) -> JobSummary:
    """Remove documents and erase their text."""
    return service.change("remove", lambda: service.remove(body.ids))


@router.get("/source")
def source(
    service: Served,
    document_id: str,
    chunk_id: str = "",
    quote: str = "",
    figure: str = "",
    page: Annotated[int | None, Query(ge=1)] = None,
    start: Annotated[int | None, Query(ge=0, le=2**31)] = None,
) -> SourceView:
    """The text around a citation and, for a PDF, the rectangles of its quote on the page."""
    return service.kb.source(document_id, chunk_id=chunk_id, quote=quote, figure=figure, page=page, start=start)


@router.get("/source/page", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def page_image(service: Served, document_id: str, page: int) -> Response:
    return Response(service.kb.page_image(document_id, page), media_type="image/png")


@router.get("/source/original", response_class=Response)
def original(service: Served, document_id: str) -> Response:
    return attachment(service.kb.original(document_id), document_id.rpartition("/")[2])
