"""The one object that says what is published and who may write."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from pydantic import Field, field_validator

from hoptrail.core.values import Value
from hoptrail.storage.folder import FORMAT, Published, Settings, parse
from hoptrail.storage.locks import Holder
from hoptrail.storage.s3.bucket import Bucket

KEY = "state.json"


class LeaseClaim(Value):
    token: str
    holder: Holder
    seconds: float  # how long it lasts after the state was last written


class StoredFile(Value):
    key: str
    size: int


class StoredGeneration(Value):
    name: str = Field(pattern=r"^\d+-[0-9a-f]+$")  # the revision, and the token of the lease that it was made under
    files: dict[str, StoredFile]

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: dict[str, StoredFile]) -> dict[str, StoredFile]:
        if any(part in ("", "..") or set(part) & set("\\:") for name in files for part in name.split("/")):
            raise ValueError("a file's name leads out of its generation")
        return files


class State(Value):
    """The lease is in the same object as the pointer, so one conditional write both proves it and publishes."""

    format: int = FORMAT
    writes: int = 0  # so that no two versions have the same ETag
    claim: LeaseClaim | None = None
    settings: Settings | None = None
    published: Published | None = None
    generations: dict[int, StoredGeneration] = Field(default_factory=dict)

    @property
    def holder(self) -> Holder | None:
        return self.claim.holder if self.claim else None


class FetchedState(NamedTuple):
    state: State
    etag: str | None = None
    modified: datetime | None = None

    def is_claimed(self, now: datetime) -> bool:
        if not (self.state.claim and self.modified):
            return False
        return (now - self.modified).total_seconds() < self.state.claim.seconds + 1  # servers give whole seconds


def read_state(bucket: Bucket) -> FetchedState:
    if (fetched := bucket.get(KEY)) is None:
        return FetchedState(State())
    return FetchedState(parse(fetched.content, State, f"{bucket.uri}/{KEY}"), fetched.etag, fetched.modified)
