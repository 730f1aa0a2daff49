"""Being the one writer of a bucket: a lease that is taken, renewed and used only by conditional writes."""

from __future__ import annotations

import threading
import time
import uuid
from contextlib import suppress
from datetime import timedelta

from hoptrail.core.errors import BusyError, HoptrailError
from hoptrail.storage.locks import Holder, busy
from hoptrail.storage.s3.bucket import Bucket
from hoptrail.storage.s3.state import KEY, FetchedState, LeaseClaim, State, read_state

LEASE_SECONDS = 60.0
RENEWALS = 6  # in the span of one lease
_POLL_SECONDS = 0.5
_ATTEMPTS = 5


class LeaseLostError(BusyError):
    """Another writer has taken over."""


class Lease:
    def __init__(self, bucket: Bucket) -> None:
        self.token = uuid.uuid4().hex
        self.state = State()
        self._bucket = bucket
        self._etag: str | None = None
        self._changing = threading.RLock()
        self._ended = threading.Event()

    def take(self, wait_seconds: float) -> None:
        """Wait for the holder to finish. One that shows no sign of life is waited for until its lease runs out."""
        server_time, start = self._bucket.probe(), time.monotonic()
        first = seen = read_state(self._bucket)
        while not self._is_ours(seen):
            waited = time.monotonic() - start
            if not seen.is_claimed(server_time + timedelta(seconds=waited)):
                claim = LeaseClaim(token=self.token, holder=Holder.this_process(), seconds=LEASE_SECONDS)
                self.state, self._etag = seen.state, seen.etag
                if self._swap(claim=claim):
                    break
                seen = read_state(self._bucket)
                if self._is_ours(seen):
                    continue
            if waited >= wait_seconds and (seen.etag != first.etag or not seen.state.claim):
                raise busy(self._bucket.uri, seen.state.holder)
            time.sleep(_POLL_SECONDS)
            seen = read_state(self._bucket)
        else:  # the write went through, though its reply did not
            self.state, self._etag = seen.state, seen.etag
        threading.Thread(target=self._keep_renewing, name="hoptrail-lease", daemon=True).start()

    def update(self, **changes: object) -> None:
        """Change the state and renew the lease, or raise if another writer has taken it."""
        with self._changing:
            for _ in range(_ATTEMPTS):
                if self._swap(**changes):
                    return
                seen = read_state(self._bucket)
                if not self._is_ours(seen):
                    who = f" ({seen.state.holder})" if seen.state.holder else ""
                    raise LeaseLostError(
                        f"This process lost its lease on {self._bucket.uri} to another writer{who}, after it had "
                        "stalled or been cut off. Nothing that was committed is lost. Run it again."
                    )
                self.state, self._etag = seen.state, seen.etag  # an earlier write went through unconfirmed
        raise HoptrailError(f"The server of {self._bucket.uri} keeps refusing a valid conditional write. Try again.")

    def release(self) -> None:
        self._ended.set()
        self.update(claim=None)

    def _is_ours(self, seen: FetchedState) -> bool:
        return seen.state.claim is not None and seen.state.claim.token == self.token

    def _swap(self, **changes: object) -> bool:
        state = self.state.model_copy(update=changes | {"writes": self.state.writes + 1})
        if etag := self._bucket.swap(KEY, state.model_dump_json(indent=2).encode(), self._etag):
            self.state, self._etag = state, etag
        return bool(etag)

    def _keep_renewing(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / RENEWALS):
            with self._changing, suppress(HoptrailError):  # if it lasts, the writer's next step meets it and says so
                if not self._ended.is_set():  # a write after the release would foil the next writer's claim
                    self.update()
