"""Paid replies, from the moment that they arrive until their document is committed; and batches that are running."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from hoptrail.storage.state_db import StateDB, StateEntry


class PendingReplies:
    def __init__(self, state_db: StateDB) -> None:
        self._state_db = state_db

    def save(self, key: str, document_id: str, reply: str) -> None:
        self._state_db.put("reply", [StateEntry(key, reply, documents=[document_id])])

    def replies(self) -> dict[str, str]:
        return {entry.key: entry.body for entry in self._state_db.all("reply")}

    def note_setback(self, key: str, document_id: str, setback: str) -> None:
        """How a reply failed, so that no later request fails in the same way."""
        self._state_db.put("setback", [StateEntry(f"{key} {setback}", documents=[document_id])])

    def setbacks(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for key, setback in (entry.key.split() for entry in self._state_db.all("setback")):
            found[key].add(setback)
        return found

    def forget(self, document_ids: Collection[str]) -> None:
        self._state_db.drop_for("reply", document_ids)
        self._state_db.drop_for("setback", document_ids)

    def open_batch(self, batch_id: str, owners: Mapping[str, str]) -> None:
        """`owners` has the document of each key."""
        self._state_db.put("batch", [StateEntry(batch_id, owners)])
        self._state_db.put(
            "awaited", [StateEntry(f"{batch_id} {one}", one, True, [one]) for one in set(owners.values())]
        )

    def batches(self) -> dict[str, dict[str, str]]:
        return {entry.key: entry.body for entry in self._state_db.all("batch")}

    def erased_from(self, batch_id: str) -> set[str]:
        """The documents that have been edited or removed since this batch was sent."""
        return {entry.body for entry in self._state_db.all("awaited", f"{batch_id} ") if not entry.drawn}

    def close_batch(self, batch_id: str) -> None:
        self._state_db.drop("batch", [batch_id])
        self._state_db.drop("awaited", [entry.key for entry in self._state_db.all("awaited", f"{batch_id} ")])
