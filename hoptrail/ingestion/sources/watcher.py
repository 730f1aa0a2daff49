"""Keeps a knowledge base in step with folders. It polls, since change events do not come from network shares."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hoptrail.core.documents import IngestReport, Notice
from hoptrail.core.errors import BusyError, GraphError, HoptrailError
from hoptrail.ingestion.sources.finding import File, FoundSources, Source, find_sources

State = tuple[int, int, int] | None  # size, and times of change; None when the file is not there
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".download", ".swp", "~")
_IDLE_SHARE = 10  # it rests this many times as long as a look at the folders takes
_RETRY_SECONDS = 5.0


def watch(
    given: Sequence[Source], ingest: Callable[[FoundSources], IngestReport], settle: float, stop: threading.Event
) -> Iterator[IngestReport]:
    """A report for the first pass and then for each change. A file counts once it has stood still for `settle` seconds.

    That goes for its absence too, since an editor saves by deleting a file and renaming another.
    """
    if not settle > 0:
        raise HoptrailError(f"settle must be a positive number of seconds, not {settle!r}.")
    if missing := find_sources(given).missing:
        raise HoptrailError(f"There is no file or folder {missing[0].source!r}.")
    seen: dict[str, tuple[State, float]] = {}  # by id, with the time since when
    done: dict[str, State] | None = None
    began = None
    while not stop.is_set():
        now = time.monotonic()
        began = began or now  # the same instant as its files', or the first report could come before they are due
        sources = find_sources(given)
        files = {
            one.id: one for one in sources.items if isinstance(one, File) and not one.id.lower().endswith(_UNFINISHED)
        }
        for name in files.keys() | seen.keys():
            state = _state(files.get(name))
            if name not in seen or seen[name][0] != state:
                seen[name] = state, now
        rest = max(settle / 4, _IDLE_SHARE * (time.monotonic() - now))
        due = {name: state for name, (state, since) in seen.items() if now - since >= settle}
        due = {name: state for name, state in due.items() if (done or {}).get(name) != state}
        if due or (done is None and now - began >= settle):
            ready = [files[name] for name in sorted(due) if due[name]]
            held = {
                name for name, (state, since) in seen.items() if name not in due and (state or now - since < settle)
            }
            try:
                report = ingest(replace(sources, items=list(ready), held=held))
                done = (done or {}) | due
            except (BusyError, GraphError) as error:
                report = IngestReport(failed=[Notice(source="watch", reason=f"{error} It will be tried again.")])
                rest += _RETRY_SECONDS
            yield report
        stop.wait(rest)


def _state(file: File | None) -> State:
    try:
        status = file.path.stat() if file else None
    except OSError:
        return None  # it has gone since the folder was listed
    return status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
