"""Reads files in a process of their own, so that a reader that hangs or crashes costs one file."""

from __future__ import annotations

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from hoptrail.core.documents import Document
from hoptrail.core.errors import HoptrailError, ReadError
from hoptrail.extraction.readers.detection import may_be_text, text_format
from hoptrail.extraction.readers.files import load_text
from hoptrail.extraction.readers.limits import MEGABYTE
from hoptrail.extraction.readers.pdf import ocr
from hoptrail.ingestion.sources.finding import File
from hoptrail.ingestion.workers.processes import children_deaf_to_ctrl_c, die_with
from hoptrail.ingestion.workers.reading import ReadResult, read_source

READ_SECONDS = 120.0  # for a file, and as long again for each 2 MB of it
OCR_FACTOR = 10
READER_MEMORY = 8 << 30
TRUSTED_BYTES = 300_000  # plain text up to this size, in all, is read in less time than a process takes to start
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
# OCR loads ONNX Runtime, which reports usage unless told not to.
_ENVIRONMENT = ONE_THREAD | {"ORT_DISABLE_TELEMETRY": "1"}
_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


def read_seconds() -> float:
    given = os.environ.get("HOPTRAIL_READ_SECONDS")
    with suppress(ValueError):
        if 0 < (seconds := float(given or READ_SECONDS)) < math.inf:
            return seconds
    raise HoptrailError(f"HOPTRAIL_READ_SECONDS must be a positive number of seconds, not {given!r}.")


class IsolatedReader:
    """Starts its process when a file first needs it, and again after each one that it does not survive."""

    def __init__(self, trusted_bytes: int = TRUSTED_BYTES) -> None:
        self._trusted_bytes = trusted_bytes
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, source: File | Document, seconds: float) -> ReadResult:
        if isinstance(source, Document):
            return read_source(source)
        try:
            size = source.path.stat().st_size
            if size < self._trusted_bytes and _is_plain(source.path):
                self._trusted_bytes -= size
                return read_source(source)
            limit = seconds * (1 + size / (2 * MEGABYTE)) * (OCR_FACTOR if _may_need_ocr(source.path) else 1)
        except OSError as error:
            return ReadResult.failure(source.id, f"Cannot open it: {error.strerror}.")
        try:
            return self._read_apart(source, limit)
        except BaseException:
            self.close()  # or the next file would get this one's reply
            raise

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()
            process.wait()

    def _read_apart(self, file: File, limit: float) -> ReadResult:
        process = self._running()
        assert process.stdin and process.stdout
        overdue = threading.Event()

        def stop() -> None:
            overdue.set()
            process.kill()

        timer = threading.Timer(min(limit, threading.TIMEOUT_MAX), stop)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(file, process.stdin)
            process.stdin.flush()
            result: ReadResult = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = process.wait()
            late = f"Reading it was stopped at the limit of {limit:,.0f} s. Split it, or raise HOPTRAIL_READ_SECONDS."
            return ReadResult.failure(file.id, late if overdue.is_set() else _crash(status))
        finally:
            timer.cancel()
        timer.join()
        if overdue.is_set():  # it replied just in time, and its death must not be put down to the next file
            self.close()
        return result

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process and self._process.poll() is None:
            return self._process
        self.close()
        command = [sys.executable, "-c", _SERVE, str(os.getpid()), *map(str, sys.path)]
        try:
            with children_deaf_to_ctrl_c():
                pipe = subprocess.PIPE
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | _ENVIRONMENT)
            assert self._process.stdout
            pickle.load(self._process.stdout)  # it is ready; starting is not counted against a file
        except (EOFError, OSError) as error:
            raise HoptrailError(
                f"Cannot start {sys.executable} to read files ({error}). Check that memory is free."
            ) from error
        return self._process


@cache
def _workers_reader() -> IsolatedReader:
    return IsolatedReader(trusted_bytes=0)


def read_in_worker(seconds: float, sources: Sequence[File | Document]) -> list[ReadResult]:
    return [_workers_reader().read(source, seconds) for source in sources]


def serve(parent: int) -> None:
    """The reading process: files in on stdin, documents out on stdout."""
    die_with(parent)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not get among the replies
    _limit_memory()
    reply: ReadResult | None = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(reply, replies)
            replies.flush()
            reply = None
            reply = read_source(pickle.load(sys.stdin.buffer))


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the file's text
        if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= READER_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (READER_MEMORY, READER_MEMORY))
        with suppress(OSError):  # if the machine runs out first, the kernel is to pick this process
            Path("/proc/self/oom_score_adj").write_text("1000")


def _crash(status: int) -> str:
    cause = (signal.strsignal(-status) if status < 0 else None) or f"exit status {status}"
    if cause.startswith("Killed"):
        return "The reader was killed, most likely for lack of memory. Split the file, or save it anew."
    return f"The reader crashed on it ({cause}). Get another copy, or save it anew."


def _is_plain(path: Path) -> bool:
    """Whether no native parser will see it."""
    try:
        return text_format(load_text(path), path.suffix.lower()) in ("text", "markdown", "delimited", "jsonl")
    except ReadError:
        return False


def _may_need_ocr(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    return ocr.available() and (not may_be_text(start) or path.suffix.lower() in (".eml", ".mbox"))
