"""A knowledge base's folder: its settings, and which revision is published."""

from __future__ import annotations

import json
import operator
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Relation
from hoptrail.core.values import Value
from hoptrail.storage.locks import FolderLock
from hoptrail.storage.state_db import StateDB

FORMAT = 3
READABLE_FORMATS = (1, 2, 3)
LOCK_WAIT_SECONDS = 30
Stored = TypeVar("Stored", bound=Value)


class Settings(Value):
    format: int = FORMAT
    id: str
    embedder: str
    graph: str | None = None  # a Neo4j URI, which never holds credentials
    neo4j_database: str | None = None
    ontology: list[Relation] = []  # the user's additions
    local_only: bool = False


class Published(Value):
    """What readers see: a version of the record, and the generation that was derived from it."""

    revision: int
    record_version: int
    settings: Settings


class Pending(Value):
    """What writers have changed in the record since the last publication."""

    documents: frozenset[str] = frozenset()
    erases: bool = False  # some text has to go from every file
    rebuilds: bool = False  # nothing that is derived is to be trusted

    def __or__(self, other: Pending) -> Pending:
        return Pending(**{name: value | getattr(other, name) for name, value in self})


class RemoteRecord(str):
    """The URI of a record that is not on this machine. `options` hold credentials, so they are no part of its text."""

    options: dict[str, str]


def parse(content: bytes, kind: type[Stored], source: Path | str) -> Stored:
    """The format is looked at first, since a newer one may have fields that this release would take for damage."""
    try:
        stored = json.loads(content)
        for part in (stored, stored.get("settings")) if isinstance(stored, dict) else ():
            if isinstance(part, dict) and part.get("format", FORMAT) not in READABLE_FORMATS:
                raise HoptrailError(
                    f"{source} has format {part['format']}, and this hoptrail reads formats up to {FORMAT}. "
                    "Upgrade hoptrail."
                )
        return kind.model_validate(stored)
    except ValueError as error:
        raise HoptrailError(f"{source} is damaged. Restore the knowledge base from a copy.") from error


def join_pending(notes: Iterable[bytes]) -> Pending:
    try:
        changes = [Pending.model_validate_json(note) for note in notes]
    except ValidationError:  # cut short
        changes = []
    if not changes:
        return Pending(erases=True, rebuilds=True)
    documents = frozenset(one for change in changes for one in change.documents)
    flags = (change.model_copy(update={"documents": frozenset()}) for change in changes)
    return reduce(operator.or_, flags, Pending(documents=documents))


def _write_whole(target: Path, content: bytes) -> None:
    draft = target.with_suffix(".draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)


class Folder:
    """A knowledge base on a file system. `hoptrail.storage.s3.folder.S3Folder` does the same in a bucket."""

    path: Path | str
    record: Path | RemoteRecord

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = self._root = root = Path(path).expanduser().resolve()
        self.record = root / "record"
        self.generations = root / "generations"
        self._originals = root / "originals"
        self.state_db = StateDB(root / "desk.sqlite")
        self._lock = FolderLock(root / "writer.lock")
        self._unfinished = root / "unfinished"
        self._settings = root / "hoptrail.json"
        self._published = root / "published.json"

    @property
    def uploads(self) -> Path:
        """Where a server keeps uploaded files until they are ingested."""
        return self.generations.with_name("uploads")

    def generation(self, revision: int) -> Path:
        return self.generations / f"{revision:08d}"

    def settings(self) -> Settings | None:
        return self._load(self._settings, Settings)

    def published(self) -> Published | None:
        return self._load(self._published, Published)

    def keep_generations(self, revisions: Collection[int]) -> None:
        for old in set(self.generations.iterdir()) - set(map(self.generation, revisions)):
            shutil.rmtree(old)

    def original(self, content_hash: str) -> bytes | None:
        path = self._originals / content_hash
        return path.read_bytes() if path.is_file() else None

    def add_original(self, content_hash: str, content: bytes) -> None:
        if not (target := self._originals / content_hash).exists():
            self._originals.mkdir(exist_ok=True)
            _write_whole(target, content)

    def keep_originals(self, hashes: Collection[str]) -> None:
        for name in os.listdir(self._originals) if self._originals.exists() else ():  # noqa: PTH208  (there may be many)
            if name not in hashes:
                (self._originals / name).unlink()

    def pending(self) -> Pending | None:
        try:
            return join_pending(self._unfinished.read_bytes().splitlines())
        except FileNotFoundError:
            return None

    def add_pending(self, change: Pending) -> None:
        """Called before the record is changed, so that whoever writes next can finish the job."""
        with self._unfinished.open("a", encoding="utf-8") as file:
            file.write(change.model_dump_json() + "\n")
            file.flush()
            os.fsync(file.fileno())

    def clear_pending(self) -> None:
        self._unfinished.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the one writer."""
        self._root.mkdir(parents=True, exist_ok=True)
        with self._lock.held(LOCK_WAIT_SECONDS):
            yield

    def is_being_written(self) -> bool:
        return self._lock.is_held()

    def check_vacant(self) -> None:
        """Refuse to make a knowledge base among a user's own files."""
        root, ours = self._root, {self._lock.path, self._lock.note, self._settings.with_suffix(".draft")}
        if root.is_file() or (root.is_dir() and not set(root.iterdir()) <= ours and not self.settings()):
            raise HoptrailError(f"{root} exists and is not a knowledge base. Name a new or empty folder.")

    def save(self, value: Settings | Published) -> None:
        target = self._settings if isinstance(value, Settings) else self._published
        _write_whole(target, value.model_dump_json(indent=2).encode())

    def _load(self, path: Path, kind: type[Stored]) -> Stored | None:
        try:
            return parse(path.read_bytes(), kind, path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise HoptrailError(f"Cannot read {path}: {error.strerror}.") from error
