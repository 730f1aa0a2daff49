"""This machine's state database for a knowledge base in a bucket, which follows what other machines erase."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from hoptrail.core.errors import StateDBError
from hoptrail.storage.folder import Published
from hoptrail.storage.s3.bucket import Bucket
from hoptrail.storage.state_db import ANY_DOCUMENT, StateDB, StateEntry

ERASURES = "erasures"
_SEEN = "seen"


class SharedStateDB(StateDB):
    """Each erasure leaves a note in the bucket, under the revision that will show it, with digests of the ids."""

    def __init__(self, path: Path, bucket: Bucket, next_revision: Callable[[], int]) -> None:
        super().__init__(path)
        self._bucket = bucket
        self._next_revision = next_revision

    def erase(self, document_ids: Iterable[str]) -> None:
        if ids := list(document_ids):
            key = f"{ERASURES}/{self._next_revision():012d}-{uuid.uuid4().hex}"
            self._bucket.put(key, b"\n".join(map(_digest, ids)))
            super().erase(ids)

    def catch_up(self, published: Published) -> None:
        """Erase what has been removed or edited since the revision that this machine last saw."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StateDBError(f"Cannot make {self._path}: {error.strerror}. Set HOPTRAIL_DATA to move it.") from error
        seen = self.get(_SEEN, published.settings.id)
        if seen and seen.body == published.revision:
            return
        with self._database() as database:
            gone = [one for (one,) in database.execute("SELECT DISTINCT document_id FROM sources")]
        # Otherwise it is another knowledge base at the same address, or an older copy, and nothing is known to stand.
        if gone and seen and seen.body < published.revision:
            erased = self._erased(seen.body, published.revision)
            gone = [one for one in gone if _digest(one) in erased or (erased and one == ANY_DOCUMENT)]
        super().erase(gone)
        self.drop_for("reply", gone)  # a model's replies, which quote their document
        self.put(_SEEN, [StateEntry(published.settings.id, published.revision)], replace_all=True)

    def _erased(self, after: int, until: int) -> set[bytes]:
        keys = self._bucket.listing(ERASURES, after=f"{ERASURES}/{after + 1:012d}")
        notes = (self._bucket.get(key) for key in keys if key < f"{ERASURES}/{until + 1:012d}")
        return {line for note in notes if note for line in note.content.splitlines()}


def _digest(document_id: str) -> bytes:
    return hashlib.sha256(document_id.encode(errors="surrogatepass")).hexdigest().encode()
