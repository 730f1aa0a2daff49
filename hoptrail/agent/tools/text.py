"""Tools that find and read the documents' own words, and work with their figures."""

from __future__ import annotations

from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from hoptrail.agent.tools.context import Result, ToolContext
from hoptrail.analysis.contracts.views import definition_rows
from hoptrail.core import arithmetic
from hoptrail.core.documents import Manifest
from hoptrail.core.passages import SearchMode

MOST_DOCUMENTS = 200
MOST_DEFINITIONS = 10
MOST_HEADINGS = 150
_CARD = {"id", "title", "subject", "kind", "date", "period_end", "fiscal_year", "quarter", "metadata", "warnings"}

Where = Annotated[
    dict[str, Any] | None,
    Field(description='Only documents that fit, such as {"id": "a.pdf"} or {"kind": "10-K", "date": {">=": "2024"}}.'),
]


def search(
    context: ToolContext,
    query: str,
    k: Annotated[int, Field(ge=1, le=100)] = 10,
    mode: SearchMode = "hybrid",
    where: Where = None,
) -> Result:
    """Find passages by meaning and by keyword. A company, period or agreement that the query names is searched first.

    Mode "phrase" finds the exact words, and counts the passages that have them.
    """
    found = context.snapshot.within(where).search(query, k, mode, rerank=mode == "hybrid")
    absent = [f"No passage in scope has the name {name!r}." for name in found.absent]
    total = {} if found.total is None else {"total": found.total}
    return total | ({"absent": absent} if absent else {}) | {"passages": list(found)}


def read(
    context: ToolContext,
    document_id: str,
    page: int | None = None,
    section: Annotated[str | None, Field(description="Its path in the outline, or some words of it.")] = None,
    around: Annotated[str | None, Field(description="A passage's id, to read it with its neighbours.")] = None,
    clause: Annotated[str | None, Field(description="A contract clause's number, such as 7.9(b).")] = None,
) -> Result:
    """Read a page, a section or a whole clause of a document, or around a passage. By default it starts at the top."""
    if clause:
        return {"passages": context.snapshot.read_clause(document_id, clause)}
    return {"passages": context.snapshot.read(document_id, page, section, around)}


def outline(context: ToolContext, document_id: str, section: str | None = None) -> Result:
    """List a document's sections and where each starts. A long one shows its upper levels: name a section for more."""
    headings = context.snapshot.outline(document_id, section)
    shown, depth = headings, max((one.section.count(" > ") for one in headings), default=0)
    least = min((one.section.count(" > ") for one in headings), default=0)
    while len(shown) > MOST_HEADINGS and depth > least + bool(section):
        upper = [one._replace(section=" > ".join(one.section.split(" > ")[:depth])) for one in headings]
        shown = [one for at, one in enumerate(upper) if not at or one.section != upper[at - 1].section]
        depth -= 1
    note = {"note": f"{len(headings) - len(shown)} subsections are not shown."} if len(shown) < len(headings) else {}
    return note | {"sections": [one._asdict() for one in shown]}


def documents(
    context: ToolContext,
    about: Annotated[str | None, Field(description="A company, ticker or party, with a period if need be.")] = None,
    where: Where = None,
) -> Result:
    """List the documents, each with its company, kind and period."""
    snapshot = context.snapshot.within(where)
    if about:
        ids = snapshot.searcher.choose(about).named
        ids = ids or list(dict.fromkeys(one.document_id for one in snapshot.search(about, 20, "text")))
    else:
        ids = sorted(filter(snapshot.searcher.allows, snapshot.manifests()))
    manifests = snapshot.manifests_of(set(ids[:MOST_DOCUMENTS]))
    return {"total": len(ids), "documents": [card(manifests[one]) for one in ids[:MOST_DOCUMENTS]]}


def define(context: ToolContext, term: str, document_id: str | None = None) -> Result:
    """Get the definition of a contract's defined term, and the other defined terms that it uses."""
    rows = islice(definition_rows(context.snapshot, term, document_id), MOST_DEFINITIONS)
    return {"definitions": [{name: value for name, value in row.items() if name != "definition"} for row in rows]}


def card(manifest: Manifest) -> Result:
    return manifest.model_dump(include=_CARD, exclude_defaults=True)


def calculate(context: ToolContext, expression: str) -> Result:
    """Do arithmetic: + - * / ^, brackets, abs, sqrt, min, max, sum, mean. A printed (1,234) is -1234."""
    return {"expression": expression, "value": arithmetic.calculate(expression)}
