"""Dismissals, and what the last run of each check found."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection

from hoptrail.core.errors import HoptrailError, StateDBError
from hoptrail.core.findings import Audit, Finding
from hoptrail.core.values import digest
from hoptrail.retrieval.filters import Where
from hoptrail.storage.state_db import StateDB, StateEntry

_ERASED = "Its text was erased when a document that it quoted was removed or edited."


def scope_of(as_of: str | None, where: Where | None) -> str:
    """Runs are compared only with runs over the same date and documents."""

    def plain(value: object) -> object:
        return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)

    return digest(as_of or "", json.dumps(dict(where or {}), sort_keys=True, default=plain))


def compare(state_db: StateDB, audit: Audit, scope: str, *, remember: bool) -> Audit:
    """The audit with its dismissed, new and resolved findings told apart."""
    before = {
        entry.body["id"]: entry
        for entry in state_db.all("finding")
        if entry.key.startswith(scope) and entry.body["check"] in audit.checks
    }
    reasons = {entry.key: entry.body for entry in state_db.all("dismissal")}
    findings = [
        one.model_copy(update={"is_new": one.id not in before, "dismissal": reasons.get(one.id)}) for one in audit.open
    ]
    current = {finding.id for finding in findings}
    gone = [] if audit.unfinished else [entry for one, entry in before.items() if one not in current]
    if remember:
        try:
            state_db.put("finding", (_slip(scope, finding) for finding in findings))
            state_db.drop("finding", [entry.key for entry in gone])
        except StateDBError as error:
            warnings.warn(f"This audit is not remembered for the next to compare with. {error}", stacklevel=3)
    resolved = [
        Finding(
            **entry.body, **(entry.drawn or {"message": _ERASED}), is_new=False, dismissal=reasons.get(entry.body["id"])
        )
        for entry in gone
    ]
    dismissed = [finding for finding in findings if finding.dismissal]
    standing = [finding for finding in findings if not finding.dismissal]
    return audit.model_copy(update={"open": standing, "dismissed": dismissed, "resolved": resolved})


def _slip(scope: str, finding: Finding) -> StateEntry:
    body = finding.model_dump(include={"id", "check", "severity"})
    drawn = finding.model_dump(include={"message", "entities", "entity_ids", "citations"})
    documents = {citation.document_id for citation in finding.citations}
    # With no document to tie it to, nothing would ever erase its text.
    return StateEntry(f"{scope}:{finding.id}", body, drawn if documents else None, documents)


def dismiss(state_db: StateDB, ids: Collection[str], reason: str) -> None:
    if not isinstance(reason, str) or not reason.strip():
        raise HoptrailError("A dismissal needs a reason.")
    if unknown := set(ids) - {entry.body["id"] for entry in state_db.all("finding")}:
        raise HoptrailError(f"No finding of the last audit has the id {unknown.pop()!r}. Run the audit to list them.")
    state_db.put("dismissal", [StateEntry(one, reason.strip()) for one in ids])


def reopen(state_db: StateDB, ids: Collection[str]) -> None:
    if unknown := [one for one in ids if state_db.get("dismissal", one) is None]:
        raise HoptrailError(f"No dismissed finding has the id {unknown[0]!r}. The audit lists those that are.")
    state_db.drop("dismissal", ids)
