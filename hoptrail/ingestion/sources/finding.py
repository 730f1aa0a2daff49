"""Turns what a user hands to `ingest` into files and documents."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hoptrail.core.documents import Document, Notice
from hoptrail.core.errors import HoptrailError

Source = str | os.PathLike[str] | Document
# Hidden files, Office lock files, and what file managers leave behind.
CLUTTER_PREFIXES = (".", "~$")
_MISSING = "There is no such file or folder."
# How much text is taken from a generator at the outset. One that gives no more has a known size, for progress.
CHARACTERS_AHEAD = 1_000_000
CHARACTERS_PER_DOCUMENT = 500
CLUTTER_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})


@dataclass(frozen=True)
class File:
    path: Path
    id: str

    @property
    def origin(self) -> str:
        return str(self.path)

    def hash(self) -> str:
        with self.path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()


@dataclass(frozen=True)
class Copy(File):
    """Bytes that are read again. Their documents keep what was recorded of the file that they came from."""

    first_path: str
    source: str
    file_hash: str

    @property
    def origin(self) -> str:
        return self.first_path

    def hash(self) -> str:
        return self.file_hash


@dataclass
class FoundSources:
    items: list[File | Document] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    failed: list[Notice] = field(default_factory=list)
    held: set[str] = field(default_factory=set)  # ids of files that are to be neither read nor pruned this time
    rest: Iterator[File | Document] | None = None  # what a long generator has yet to give
    error: Exception | None = None  # what ended it early

    @property
    def missing(self) -> list[Notice]:
        return [notice for notice in self.failed if notice.reason == _MISSING]

    def take_rest(self) -> Iterator[File | Document]:
        """Each is added to `items` as it passes, a document without its text."""
        try:
            for item in self.rest or ():
                self.items.append(item if isinstance(item, File) else Document(id=item.id, text=""))
                yield item
        except Exception as error:  # noqa: BLE001  (the caller's own, raised again once the work so far is safe)
            self.error = error


def is_clutter(path: Path) -> bool:
    return path.name.startswith(CLUTTER_PREFIXES) or path.name.lower() in CLUTTER_NAMES


def size_of(source: File | Document) -> int:
    """Never zero, so that every source has a share of a run."""
    if isinstance(source, Document):
        return len(source.text) + 1
    try:
        return source.path.stat().st_size + 1
    except OSError:
        return 1  # whoever reads it reports that


def find_sources(given: Source | Iterable[Source]) -> FoundSources:
    """A lone path that does not exist is an error; in a list it is one failure among the rest."""
    alone = isinstance(given, str | os.PathLike | Document) or not isinstance(given, Iterable)
    sources = FoundSources()
    found = _without_repeats(_expand([given] if alone else given, sources, alone))  # type: ignore[arg-type]
    is_in_memory, taken = alone or isinstance(given, list | tuple), 0
    for item in found:
        sources.items.append(item)
        taken += len(item.text) + CHARACTERS_PER_DOCUMENT if isinstance(item, Document) else 0
        if taken > CHARACTERS_AHEAD and not is_in_memory:
            sources.rest = found
            break
    return sources


def _expand(given: Iterable[object], sources: FoundSources, alone: bool) -> Iterator[File | Document]:
    for item in given:
        if isinstance(item, Document):
            yield item
            continue
        if not isinstance(item, str | os.PathLike) or not os.fspath(item):
            raise HoptrailError(f"Cannot ingest {item!r:.80}. Give a path, or Document(id=..., text=...).")
        # Not resolved: a link's own name is the one that the user knows.
        path = Path(os.path.abspath(os.path.expanduser(item)))  # noqa: PTH100, PTH111
        if os.path.isdir(path):  # noqa: PTH112  (unlike Path's, it does not raise on text that cannot be a path)
            sources.folders.append(path)
            yield from _walk(path, path.name, {path.resolve()}, sources.failed)
        elif os.path.isfile(path):  # noqa: PTH113
            yield File(path, _printable(path.name))
        elif alone:
            raise HoptrailError(f"There is no file or folder {os.fspath(item)!r:.200}.")
        else:
            sources.failed.append(Notice(source=os.fspath(item), reason=_MISSING))


def _without_repeats(items: Iterator[File | Document]) -> Iterator[File | Document]:
    files: set[File] = set()
    for item in items:
        if isinstance(item, Document):
            yield item
        elif item not in files:
            files.add(item)
            yield item


def _walk(folder: Path, prefix: str, visited: set[Path], failed: list[Notice]) -> Iterator[File]:
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        failed.append(Notice(source=prefix, reason=f"Cannot list the folder: {error.strerror}."))
        return
    if folder / "hoptrail.json" in children:
        return  # a knowledge base kept among its own documents
    for child in children:
        name = _printable(f"{prefix}/{child.name}")
        if is_clutter(child):
            continue
        if child.is_file():
            yield File(child, name)
        elif not child.is_dir():
            failed.append(Notice(source=name, reason="It is a broken link or a special file."))
        elif (target := child.resolve()) not in visited:
            visited.add(target)
            yield from _walk(child, name, visited, failed)


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
