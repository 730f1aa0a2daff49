"""Generations in the bucket, and this machine's copies of them."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from hoptrail.core.errors import HoptrailError
from hoptrail.storage.s3.bucket import Bucket
from hoptrail.storage.s3.state import State, StoredFile, StoredGeneration

GENERATIONS = "generations"


class Mirror:
    """An object's key holds its writer's token, so none is ever overwritten, and a copy of one is never stale."""

    def __init__(self, bucket: Bucket, root: Path) -> None:
        self.folder = root / GENERATIONS
        self._bucket = bucket
        self._root = root

    def upload(self, name: str, earlier: Iterable[StoredGeneration]) -> StoredGeneration:
        """A file that is a hard link to an earlier generation's is not sent again."""
        folder = self.folder / name
        sent = {_identity(path): stored for path, stored in self._copies(earlier)}
        files = {}
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            relative = path.relative_to(folder).as_posix()
            if (stored := sent.get(_identity(path))) is None:
                stored = StoredFile(key=f"{GENERATIONS}/{name}/{relative}", size=path.stat().st_size)
                self._bucket.put(stored.key, path)
            files[relative] = stored
        return StoredGeneration(name=name, files=files)

    def fetch(self, generation: StoredGeneration, others: Iterable[StoredGeneration]) -> Path:
        """A file that has left the bucket stays missing, and whoever opens it says so, as in a local folder."""
        folder = self.folder / generation.name
        if all(_is_whole(folder / name, stored) for name, stored in generation.files.items()):
            return folder
        with self._locked():
            at_hand = {stored.key: path for path, stored in self._copies(others)}
            for name, stored in generation.files.items():
                if not _is_whole(folder / name, stored):
                    self._fetch_file(stored, folder / name, at_hand.get(stored.key))
        return folder

    def sweep(self, read: Callable[[], State]) -> None:
        """Drop the copies of generations that have left the bucket."""
        with self._locked():
            present = list(self.folder.iterdir())  # before the state is read, so that none is newer than it
            state = read()
            kept = {generation.name for generation in state.generations.values()}
            latest = state.published.revision if state.published else -1
            if state.claim:
                kept.add(name_generation(latest + 1, state.claim.token))
            for folder in present:
                if folder.name not in kept:
                    shutil.rmtree(folder)

    def _fetch_file(self, stored: StoredFile, target: Path, copy: Path | None) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.part")
        draft.unlink(missing_ok=True)
        if copy:
            with suppress(OSError):  # not every file system has hard links
                draft.hardlink_to(copy)
        if draft.exists() or self._bucket.download(stored.key, draft):
            draft.replace(target)

    def _copies(self, generations: Iterable[StoredGeneration]) -> Iterator[tuple[Path, StoredFile]]:
        for generation in generations:
            for name, stored in generation.files.items():
                if _is_whole(path := self.folder / generation.name / name, stored):
                    yield path, stored

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(exist_ok=True)
            with FileLock(self._root / "cache.lock"):
                yield
        except OSError as error:
            raise HoptrailError(
                f"Cannot write the cache {self._root}: {error.strerror}. Set HOPTRAIL_CACHE to move it."
            ) from error


def name_generation(revision: int, token: str) -> str:
    return f"{revision:08d}-{token}"


def _is_whole(path: Path, stored: StoredFile) -> bool:
    return path.is_file() and path.stat().st_size == stored.size


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
