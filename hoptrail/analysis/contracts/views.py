"""Clauses, definitions, terms, dates and changes, as rows for the API and the tools."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from typing import Any

from hoptrail.analysis.contracts.amendments import amended_by, is_draft, principal, terms_in_force
from hoptrail.analysis.contracts.calendar import deadlines
from hoptrail.analysis.contracts.comparison import changes
from hoptrail.analysis.contracts.terms import ContractTerm
from hoptrail.core.documents import Manifest
from hoptrail.core.errors import HoptrailError
from hoptrail.retrieval.clauses import finder_of
from hoptrail.retrieval.snapshot import Snapshot

MOST_MENTIONS = 5000  # chunks

Row = dict[str, Any]


def agreements(snapshot: Snapshot) -> list[Manifest]:
    searcher = snapshot.searcher
    return [
        one for one in searcher.index.manifests if one.kind == "agreement" and one.chunks and searcher.allows(one.id)
    ]


def clause_rows(snapshot: Snapshot, document_id: str) -> Iterator[Row]:
    contract = snapshot.derived(finder_of, snapshot.known_manifest(document_id).id).contract
    for clause in contract.clauses:
        first = contract.parts(clause.start, clause.end)[0]
        row = {
            "clause": clause.number,
            "title": clause.title,
            "level": clause.level,
            "page": first.chunk.page_of(first.text),
        }
        yield row | {"text": contract.text[clause.start : clause.end].strip(), "refers_to": contract.references(clause)}


def definition_rows(snapshot: Snapshot, term: str, document_id: str | None) -> Iterator[Row]:
    """A row for each document that defines it. `uses` are the other defined terms in its definition."""
    if not isinstance(term, str) or not term.strip(" \"“”'"):
        raise HoptrailError(f"A term is some text, not {term!r:.80}.")
    bare = term.strip(" \"“”'")
    if document_id is None:
        found_in = (snapshot.searcher.phrase(form, MOST_MENTIONS)[0] for form in {bare, bare.removesuffix("s") or bare})
        holders = {hit.chunk.document_id for hits in found_in for hit in hits}
    else:
        holders = {snapshot.known_manifest(document_id).id}
    for holder in sorted(holders):
        contract = snapshot.derived(finder_of, holder).contract
        if found := contract.definition(term):
            text = contract.text[found.start : found.end].strip()
            citations = [snapshot.cite(part.chunk, part.text) for part in contract.parts(found.start, found.end)]
            uses = sorted(
                {one.term for one in contract.defined_terms if one.term in text and one.term not in found.term}
            )
            row = {"document_id": holder, "term": found.term, "definition": text, "uses": uses, "citations": citations}
            yield row | {"clause": citations[0].clause, "page": citations[0].page}


def _placed(snapshot: Snapshot, term: ContractTerm) -> Row:
    cited = snapshot.cite(term.provision.chunk, term.provision.text)
    return {"clause": cited.clause, "quote": cited.quote, "page": cited.page}


def term_rows(snapshot: Snapshot, as_of: str | None) -> Iterator[Row]:
    """An amendment's terms are given under the contract that it amends."""
    listed = agreements(snapshot.known_by(as_of))
    own = {
        one.id: one for one in (*principal(snapshot, listed), *(one for one in listed if not amended_by(snapshot, one)))
    }
    for _, contract in sorted(own.items()):
        draft = is_draft(snapshot, contract)
        for name, held in terms_in_force(snapshot, contract, as_of or date.today().isoformat()).items():
            for term, earlier in ((one.term, one.earlier) for one in held):
                source = term.provision.chunk.document_id
                value = term.value if isinstance(term.value, date) else str(term.value)
                row: Row = {
                    "document_id": contract.id,
                    "term": name,
                    "value": value,
                    "number": term.number,
                    "role": term.role,
                }
                row |= {"amended_by": source if source != contract.id else None, "is_draft": draft}
                row |= {"earlier": [one.text for one in earlier], "other_values": list(term.rivals)}
                yield row | _placed(snapshot, term)


def calendar_rows(snapshot: Snapshot, as_of: str | None) -> list[Row]:
    today = date.fromisoformat(f"{as_of}-01-01"[:10]) if as_of else date.today()
    rows = [
        {
            "date": one.day,
            "event": one.event,
            "document_id": contract.id,
            "title": contract.title,
            "working": one.working,
        }
        | _placed(snapshot, one.term)
        for contract in principal(snapshot, agreements(snapshot.known_by(as_of)))
        if not is_draft(snapshot, contract)
        for one in deadlines(terms_in_force(snapshot, contract, as_of), today)
    ]
    return sorted(rows, key=lambda row: (row["date"], row["document_id"]))


def change_rows(snapshot: Snapshot, old_id: str, new_id: str) -> Iterator[Row]:
    manifests = [snapshot.known_manifest(one) for one in (old_id, new_id)]
    old, new = (snapshot.derived(finder_of, one.id).contract for one in manifests)
    for change, before, after in changes(old, new, is_numbered=all(one.kind in ("agreement", "") for one in manifests)):
        row = {"section": next(one.section for one in (after, before) if one), "change": change}
        yield row | {
            "before": before and before.text,
            "after": after and after.text,
            "old_page": before and before.page,
            "new_page": after and after.page,
        }
