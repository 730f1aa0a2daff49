"""What `Folder` does, in a bucket."""

from __future__ import annotations

import hashlib
import os
import threading
import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from platformdirs import user_data_path

from hoptrail.core.errors import HoptrailError
from hoptrail.models.cache import cache_root
from hoptrail.storage import folder
from hoptrail.storage.folder import Folder, Pending, Published, RemoteRecord, Settings, join_pending
from hoptrail.storage.locks import busy
from hoptrail.storage.s3.access import Access
from hoptrail.storage.s3.bucket import PROBES, Bucket
from hoptrail.storage.s3.lease import Lease, LeaseLostError
from hoptrail.storage.s3.mirror import GENERATIONS, Mirror, name_generation
from hoptrail.storage.s3.state import KEY, State, read_state
from hoptrail.storage.s3.state_db import SharedStateDB

PENDING = "pending"
ORIGINALS = "originals"


class S3Folder(Folder):
    state_db: SharedStateDB

    def __init__(self, uri: str) -> None:
        access = Access.of(uri)
        self.path = access.uri
        self.record = RemoteRecord(f"{access.uri}/record")
        self.record.options = access.options | {"allow_http": str(access.allows_http).lower()}
        self._bucket = Bucket(access)

        place = hashlib.sha256(f"{access.endpoint} {access.uri}".encode()).hexdigest()[:16]
        local = Path("s3", f"{access.bucket}-{place}")
        cache = cache_root().absolute() / local
        data = Path(os.environ.get("HOPTRAIL_DATA") or user_data_path("hoptrail")).absolute() / local
        self._mirror = Mirror(self._bucket, cache)
        self.generations = self._mirror.folder
        self.state_db = SharedStateDB(data / "desk.sqlite", self._bucket, self._next_revision)

        self._writing = threading.Lock()
        self._lease: Lease | None = None
        self._notes: list[str] = []  # the pending changes that this writer knows of
        self._following = threading.Lock()
        self._followed: State | None = None

    def generation(self, revision: int) -> Path:
        lease = self._lease
        state = lease.state if lease else self._read()
        if revision in state.generations:
            return self._mirror.fetch(state.generations[revision], state.generations.values())
        return self.generations / name_generation(revision, lease.token if lease else "gone")

    def settings(self) -> Settings | None:
        return self._read().settings

    def published(self) -> Published | None:
        """Also brings this machine's state database and cache in line with it."""
        with self._following:  # one at a time, so that the state database never sees a later revision first
            state = self._read()
            shown = State(published=state.published, generations=state.generations)
            if state.published and shown != self._followed:
                self.state_db.catch_up(state.published)
                self._mirror.sweep(self._read)
                self._followed = shown
        return state.published

    def keep_generations(self, revisions: Collection[int]) -> None:
        lease = self._held()
        # Listed before the lease is proved, so that nothing of a later writer's can be among them.
        present = set(self._bucket.listing(GENERATIONS))
        kept = {revision: one for revision, one in lease.state.generations.items() if revision in revisions}
        lease.update(generations=kept)
        self._bucket.delete(sorted(present - {file.key for one in kept.values() for file in one.files.values()}))
        self._mirror.sweep(self._read)

    def original(self, content_hash: str) -> bytes | None:
        fetched = self._bucket.get(f"{ORIGINALS}/{content_hash}")
        return fetched and fetched.content

    def add_original(self, content_hash: str, content: bytes) -> None:
        self._bucket.put(f"{ORIGINALS}/{content_hash}", content)

    def keep_originals(self, hashes: Collection[str]) -> None:
        present = set(self._bucket.listing(ORIGINALS))
        self._held().update()  # as in `keep_generations`
        self._bucket.delete(sorted(present - {f"{ORIGINALS}/{one}" for one in hashes}))

    def pending(self) -> Pending | None:
        keys = self._notes if self._lease else self._bucket.listing(PENDING)
        notes = [note.content for key in keys if (note := self._bucket.get(key))]
        return join_pending(notes) if notes else None

    def add_pending(self, change: Pending) -> None:
        lease = self._held()
        self._notes.append(self._note(change))
        lease.update()  # the record is about to change, so this is the last moment to learn that the lease is lost

    def clear_pending(self) -> None:
        self._held().update()
        self._bucket.delete(self._notes)
        self._notes = []

    @contextmanager
    def locked(self) -> Iterator[None]:
        if not self._writing.acquire(timeout=folder.LOCK_WAIT_SECONDS):
            raise busy(self.path, self._read().holder)
        try:
            lease = Lease(self._bucket)
            lease.take(folder.LOCK_WAIT_SECONDS)
            failure = None
            try:
                self._notes, self._lease = list(self._bucket.listing(PENDING)), lease
                self._mirror.sweep(self._read)
                yield
            except BaseException as error:
                failure = error
                raise
            finally:
                self._lease = None
                self._release(lease, failure)
        finally:
            self._writing.release()

    def is_being_written(self) -> bool:
        return read_state(self._bucket).is_claimed(datetime.now(UTC))

    def check_vacant(self) -> None:
        foreign = (key for key in self._bucket.listing() if key != KEY and not key.startswith(f"{PROBES}/"))
        if any(foreign) and not self.settings():
            raise HoptrailError(f"{self.path} holds objects and is not a knowledge base. Name a new or empty prefix.")

    def save(self, value: Settings | Published) -> None:
        lease = self._held()
        if isinstance(value, Settings):
            lease.update(settings=value)
            return
        generations = dict(lease.state.generations)
        if value.revision not in generations:
            name = name_generation(value.revision, lease.token)
            generations[value.revision] = self._mirror.upload(name, generations.values())
        lease.update(published=value, generations=generations)

    def _release(self, lease: Lease, failure: BaseException | None) -> None:
        try:
            lease.release()
        except HoptrailError as error:
            if isinstance(error, LeaseLostError) and self._notes:
                # A write to the record or to Neo4j may have landed after the new writer looked.
                self._note(Pending(erases=True, rebuilds=True))
            if failure is None:
                warnings.warn(f"The work is done, but its lease was not given back. {error}", stacklevel=2)
            elif isinstance(failure, Exception) and not isinstance(failure, LeaseLostError):
                raise error from None  # the likely cause of whatever Lance raised

    def _note(self, change: Pending) -> str:
        key = f"{PENDING}/{uuid.uuid4().hex}"
        self._bucket.put(key, change.model_dump_json().encode())
        return key

    def _next_revision(self) -> int:
        published = self._held().state.published
        return published.revision + 1 if published else 0

    def _held(self) -> Lease:
        assert self._lease is not None  # only the writer changes anything
        return self._lease

    def _read(self) -> State:
        return read_state(self._bucket).state
