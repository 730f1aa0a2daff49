"""One message for a full disk, which each database reports in its own way."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoptrail.core.errors import HoptrailError, StateDBError

_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk quota is used up",
    errno.EFBIG: "a file is past the size that the system allows",
}
_NEARLY_NOTHING = 256 << 10


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (cause := _cause(error, folder)) is None:
            raise
        raise HoptrailError(
            f"Cannot write to {folder}: {cause}. What was committed is kept: make room, and run again."
        ) from error


def _cause(error: BaseException, folder: Path) -> str | None:
    if isinstance(error, HoptrailError):
        # Ours name their cause already, unless they only pass on what the system or an embedded database said.
        inner = error.__cause__
        is_relayed = type(error) in (HoptrailError, StateDBError)
        is_remote = type(inner).__module__.startswith("ray")
        return _cause(inner, folder) if inner and is_relayed and not is_remote else None
    for number, cause in _CAUSES.items():
        # Lance keeps only the system's words.
        if getattr(error, "errno", None) == number or os.strerror(number) in str(error):
            return cause
    # SQLite has words of its own, and a write that is cut short has none.
    with suppress(OSError):
        if "or disk is full" in str(error) or shutil.disk_usage(folder).free < _NEARLY_NOTHING:
            return _CAUSES[errno.ENOSPC]
    return None
