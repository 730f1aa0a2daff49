"""The writer's lock on a local folder, and saying who holds a lock."""

from __future__ import annotations

import getpass
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from hoptrail.core.errors import BusyError
from hoptrail.core.values import Value


class Holder(Value):
    user: str
    host: str
    pid: int
    since: datetime

    @classmethod
    def this_process(cls) -> Holder:
        try:
            user = getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            user = "an unnamed user"
        return cls(user=user, host=socket.gethostname(), pid=os.getpid(), since=datetime.now(UTC))

    def __str__(self) -> str:
        return f"{self.user} on {self.host}, process {self.pid}, since {self.since:%Y-%m-%d %H:%M:%S} UTC"


def busy(place: Path | str, holder: Holder | None) -> BusyError:
    who = f" ({holder})" if holder else ""
    return BusyError(f"Another process is writing to {place}{who}. Try again when it has finished.")


class FolderLock:
    """The operating system's lock, so it ends with its process. A note beside it names the holder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.note = path.with_suffix(".json")

    @contextmanager
    def held(self, wait_seconds: float) -> Iterator[None]:
        try:
            lock = FileLock(self.path, timeout=wait_seconds).acquire()
        except Timeout:
            raise busy(self.path.parent, self._holder()) from None
        with lock:
            try:
                self.note.unlink(missing_ok=True)  # a killed writer's may belong to another user
                self.note.write_text(Holder.this_process().model_dump_json(), encoding="utf-8")
                yield
            finally:
                self.note.unlink(missing_ok=True)

    def is_held(self) -> bool:
        """Needs only read access. A writer that arrives in the same instant takes the lock on its next try."""
        if sys.platform == "win32":
            return self.note.exists()
        import fcntl

        try:
            with self.path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError:  # there is no lock file, or it cannot be tried here
            return self.note.exists()
        return False

    def _holder(self) -> Holder | None:
        try:
            return Holder.model_validate_json(self.note.read_bytes())
        except (OSError, ValueError):  # the holder has not written it yet
            return None
