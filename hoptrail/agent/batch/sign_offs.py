"""What reviewers have said of a review's cells. Each act is an entry of its own, so two reviewers cannot overwrite."""

from __future__ import annotations

import getpass
import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from hoptrail.core.documents import Manifest
from hoptrail.core.errors import HoptrailError
from hoptrail.core.reviews import UNSETTLED, Cell, SignOff
from hoptrail.core.values import digest
from hoptrail.storage.state_db import StateDB, StateEntry

_KIND = "sign-off"
LONGEST = 4000  # characters of a value, a note or a name


def _key(document_id: str, question: str) -> str:
    return digest(document_id) + digest(" ".join(question.casefold().split()))


def add(
    state_db: StateDB, cell: Cell, manifest: Manifest, by: str | None, value: str | None, note: str, confirm: bool
) -> SignOff:
    if not all(
        isinstance(one, str) and len(one) <= LONGEST for one in (by or "", "" if value is None else value, note)
    ):
        raise HoptrailError(f"A reviewer's name, value and note are each text of up to {LONGEST:,} characters.")
    if cell.document_hash != manifest.hash:
        raise HoptrailError(f"{manifest.id} has changed since this cell was filled. Run the review again first.")
    action = "corrected" if value is not None else "confirmed" if confirm else "noted"
    if action == "noted" and not note.strip():
        raise HoptrailError("Give a value, a note, or confirm the cell.")
    if action == "confirmed" and cell.status in UNSETTLED:
        raise HoptrailError("This cell is only a lead, so it has no value to confirm. Give the value that you find.")
    made = SignOff(action=action, value=value, note=note, by=by or getpass.getuser(), at=datetime.now(UTC))
    body = {"sign_off": made.model_dump(mode="json"), "hash": manifest.hash}
    # A confirmed value is the document's own words, so it is erased with them.
    drawn = {"value": cell.short} if action == "confirmed" else None
    state_db.put(
        _KIND, [StateEntry(f"{_key(manifest.id, cell.question)}:{uuid.uuid4().hex}", body, drawn, [manifest.id])]
    )
    return made.model_copy(update=drawn)


def applied(state_db: StateDB, cells: Sequence[Cell]) -> list[Cell]:
    """The cells of one document, as its reviewers have left them."""
    entries: dict[str, list[StateEntry]] = defaultdict(list)
    for entry in state_db.all(_KIND, digest(cells[0].document_id)) if cells else ():
        entries[entry.key.partition(":")[0]].append(entry)
    return [_signed(cell, entries[_key(cell.document_id, cell.question)]) for cell in cells]


def _signed(cell: Cell, entries: Sequence[StateEntry]) -> Cell:
    history = [SignOff.model_validate(one.body["sign_off"] | (one.drawn or {})) for one in entries]
    rulings = [(one, entry) for one, entry in zip(history, entries, strict=True) if one.action != "noted"]
    if not rulings:
        return cell.model_copy(update={"sign_offs": history})
    last, entry = rulings[-1]
    if entry.body["hash"] != cell.document_hash or (last.action == "confirmed" and entry.drawn is None):
        return cell.model_copy(update={"sign_offs": history, "is_stale": True})
    signed = {"short": last.value or None, "status": "answered" if last.value else "not_found"}
    return cell.model_copy(update={"sign_offs": history} | signed)
