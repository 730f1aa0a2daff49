"""Writes results to a file, in the format that its suffix names."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hoptrail.core.errors import HoptrailError
from hoptrail.reporting.exports import data, diary, memos, sheets
from hoptrail.reporting.exports.contents import cards_of, listed
from hoptrail.reporting.rendering.html import report


def _html(results: Sequence[Any], title: str) -> bytes:
    return report(cards_of(results), title).encode()


FORMATS: dict[str, Callable[[Sequence[Any], str], bytes]] = {
    ".html": _html,
    ".md": memos.markdown,
    ".docx": memos.word,
    ".xlsx": sheets.workbook,
    ".csv": sheets.comma_separated,
    ".graphml": data.graphml,
    ".ics": diary.events,
}


def write(results: Any, path: Path, title: str) -> Path:
    """Write a result, a table, a graph or a list of them. A failure leaves an earlier file as it was."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        content = data.json(results)
    elif suffix in FORMATS:
        content = FORMATS[suffix](listed(results), title or path.stem)
    else:
        raise HoptrailError(f"{path.name!r} names no export format. End it in {', '.join(FORMATS)} or .json.")
    try:
        _replace(path, content)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise HoptrailError(
            f"Cannot write {path}: {cause}. Name a file in a folder that exists and that you may write to."
        ) from error
    return path


def _replace(path: Path, content: bytes) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.touch()
        if path.is_file():  # a report that was kept private stays so
            temporary.chmod(path.stat().st_mode)
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
