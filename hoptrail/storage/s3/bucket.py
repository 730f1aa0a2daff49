"""The objects under a knowledge base's prefix, with failures that name their cause."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hoptrail.core.errors import HoptrailError
from hoptrail.storage.s3.access import Access

try:
    from obstore import exceptions
    from obstore.store import S3Store
except ImportError as error:
    raise HoptrailError('A knowledge base on S3 needs the s3 extra: run `pip install ".[s3]"` in a clone.') from error

if TYPE_CHECKING:
    from obstore import PutMode

PROBES = "probes"
RETRIES = 5
_SILENCE = timedelta(seconds=20)


class Fetched(NamedTuple):
    content: bytes
    etag: str
    modified: datetime  # by the server's clock


class Bucket:
    def __init__(self, access: Access) -> None:
        self.uri = access.uri
        self._access = access
        config: Any = access.options
        with self._explained():
            self._store = S3Store(
                access.bucket,
                prefix=access.prefix or None,
                config=config,
                # A large file may take long, so what is limited is silence.
                client_options={"allow_http": access.allows_http, "timeout": "1h", "read_timeout": _SILENCE},
                retry_config={"max_retries": RETRIES, "retry_timeout": _SILENCE},
            )

    def get(self, key: str) -> Fetched | None:
        with self._explained():
            try:
                result = self._store.get(key)
            except (FileNotFoundError, exceptions.NotFoundError) as error:
                if _code(error) == "NoSuchBucket":
                    raise
                return None
            meta = result.meta
            return Fetched(bytes(result.bytes()), meta["e_tag"] or "", meta["last_modified"])

    def put(self, key: str, content: bytes | Path) -> None:
        with self._explained():
            self._store.put(key, content)

    def swap(self, key: str, content: bytes, etag: str | None) -> str | None:
        """Write only if the object has this ETag, or for `None` does not exist. Returns the new ETag, if any."""
        mode: PutMode = "create" if etag is None else {"e_tag": etag}
        with self._explained():
            try:
                return self._store.put(key, content, mode=mode, use_multipart=False)["e_tag"]
            except (exceptions.AlreadyExistsError, exceptions.PreconditionError):
                return None

    def download(self, key: str, target: Path) -> bool:
        """False if there is no such object."""
        with self._explained():
            try:
                result = self._store.get(key)
            except (FileNotFoundError, exceptions.NotFoundError):
                return False
            with target.open("wb") as file:
                file.writelines(result.stream())
        return True

    def listing(self, folder: str | None = None, *, after: str | None = None) -> Iterator[str]:
        with self._explained():
            for page in self._store.list(folder, offset=after):
                yield from (entry["path"] for entry in page)

    def delete(self, keys: Sequence[str]) -> None:
        if keys:
            with self._explained():
                self._store.delete(keys)

    def probe(self) -> datetime:
        """Refuse a server on which a lease would exclude nobody. Returns the time by the server's clock."""
        key = f"{PROBES}/{uuid.uuid4().hex}"
        self.put(key, b"first")
        try:
            first = self.get(key)
            if not (
                first
                and not self.swap(key, b"second", None)
                and self.swap(key, b"third", first.etag)
                and not self.swap(key, b"fourth", first.etag)
            ):
                raise HoptrailError(self._no_conditions())
        finally:
            self.delete([key])
        return first.modified

    def _no_conditions(self) -> str:
        return (
            f"The server of {self.uri} does not honour conditional writes (If-None-Match and If-Match), so two writers "
            "could not be kept apart. Upgrade it, or use another."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, FileNotFoundError) as error:
            if isinstance(error, FileNotFoundError) and error.filename:  # a local file
                raise
            # A server's reply may repeat the key and the session token, so only its code is passed on.
            raise HoptrailError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        code, access = _code(error), self._access
        server = access.endpoint or f"S3 in {access.region}"
        if code == "NoSuchBucket":
            return f"There is no bucket {access.bucket!r} at {server}. Make it first, or check the name."
        if code in ("NotImplemented", "501 Not Implemented"):
            return self._no_conditions()
        if isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError):
            return (
                f"{server} refused access to {self.uri} ({code}). Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and "
                "what they are allowed to do."
            )
        cause = f"answered {code}" if code else "cannot be reached"
        return f"Cannot use {self.uri}: {server} {cause}. Check AWS_ENDPOINT_URL, AWS_REGION and the server."


def _code(error: Exception) -> str | None:
    text = str(error)
    found = re.search(r"<Code>(\w+)</Code>", text) or re.search(r"status code: (\d{3}[A-Za-z ]*)", text)
    return found[1] if found else None
