"""Uploaded files wait on disk from before they are confirmed until they are in the knowledge base."""

from __future__ import annotations

import os
import re
import shutil
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from fastapi import UploadFile

from hoptrail.core.errors import HoptrailError
from hoptrail.extraction.readers.limits import MAX_FILE_BYTES, MEGABYTE
from hoptrail.ingestion.sources.finding import is_clutter

MAX_DEPTH = 30
_DRAFT = ".draft"


class Uploads:
    """Each upload has a folder of its own, so that a file of a known name is never taken for an edit of that one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for draft in folder.glob(f"*{_DRAFT}"):  # never confirmed
            shutil.rmtree(draft)

    def waiting(self) -> list[Path]:
        return sorted(one for one in self._folder.glob("*") if one.suffix != _DRAFT)

    def save(self, files: Sequence[UploadFile]) -> Path:
        """All of them or none."""
        draft = self._folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}{_DRAFT}"
        targets = [_target(draft, file) for file in files]
        try:
            for file, target in zip(files, targets, strict=True):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as saved:
                    shutil.copyfileobj(file.file, saved)
                    saved.flush()
                    os.fsync(saved.fileno())
            return draft
        except OSError as error:
            shutil.rmtree(draft, ignore_errors=True)
            raise HoptrailError(f"Cannot save {file.filename!r:.200}: {error.strerror}. Nothing was added.") from error

    def confirm(self, draft: Path) -> Path:
        return draft.rename(draft.with_suffix(""))

    def done(self, upload: Path) -> None:
        shutil.rmtree(upload.rename(upload.with_suffix(_DRAFT)))


def sources_in(upload: Path) -> list[Path]:
    return [one for one in sorted(upload.iterdir()) if not is_clutter(one)]


def _target(folder: Path, file: UploadFile) -> Path:
    name = file.filename or ""
    parts = re.split(r"[/\\]", name)
    is_plain = all(part.strip(". ") for part in parts) and not re.search(r"[\x00-\x1f]", name)
    if not is_plain or len(parts) > MAX_DEPTH or not (target := folder.joinpath(*parts)).is_relative_to(folder):
        raise HoptrailError(f"{name!r:.200} is not a file's name, or a path of up to {MAX_DEPTH} folders below one.")
    if (file.size or 0) > MAX_FILE_BYTES:
        raise HoptrailError(f"{name!r:.200} is over {MAX_FILE_BYTES // MEGABYTE} MB. Split it. Nothing was added.")
    return target
