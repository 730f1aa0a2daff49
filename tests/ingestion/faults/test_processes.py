"""Readers that hang or crash, Ctrl-C, and a parent that is killed."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest
from ingestion.faults.states import stake

from hoptrail import HoptrailError
from hoptrail.ingestion.sources.finding import File
from hoptrail.ingestion.workers.isolation import IsolatedReader

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The faults are made with Linux's signals and limits.")

# Takes the place of the PDF reader in each new process, and does what the file's last word says.
FAULTY_READER = """
import ctypes, os, signal, sys, types

def read_pdf(data):
    fault = data.split()[-1]
    if fault == b"crash":
        ctypes.string_at(0)
    if fault == b"killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == b"greedy":
        bytes(1 << 40)
    open(os.path.join(os.path.dirname(__file__), "hanging"), "w").close()
    ctypes.PyDLL(None).sleep(600)  # in native code, holding the GIL

module = sys.modules["hoptrail.extraction.readers.pdf.document"] = types.ModuleType("pdf")
module.read_pdf = read_pdf
"""


@pytest.fixture
def hanging(tmp_path, monkeypatch):
    """The file that appears once a reader hangs."""
    (tmp_path / "sitecustomize.py").write_text(FAULTY_READER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "hanging"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_fault_of_a_reader_fails_its_file_alone(kb, room, hanging, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_READ_SECONDS", "3")
    monkeypatch.setattr("hoptrail.ingestion.workers.isolation.OCR_FACTOR", 1)
    read = IsolatedReader._read_apart  # only the file that hangs is held to the limit, which a busy machine could pass
    monkeypatch.setattr(
        IsolatedReader,
        "_read_apart",
        lambda reader, file, limit: read(reader, file, limit if "hang" in file.id else 600),
    )
    reasons = {"crash": "crashed on it (Segm", "greedy": "out of memory", "hang": "limit of 3 s", "killed": "killed"}
    for fault in reasons:
        (room / f"{fault}.pdf").write_text(f"%PDF-1.7\n{fault}")
    (room / "a.txt").write_text(stake(1))
    (room / "z.txt").write_text(stake(2))
    before = set(psutil.Process().children())
    report = kb.ingest(room)
    assert report.added == ["room/a.txt", "room/z.txt"]
    assert [one.source for one in report.failed] == [f"room/{fault}.pdf" for fault in reasons]
    assert all(words in one.reason for one, words in zip(report.failed, reasons.values(), strict=True)), report.failed
    assert set(psutil.Process().children()) <= before


def test_a_limit_that_falls_just_after_a_reply_costs_no_file(room, monkeypatch):
    class Late(threading.Timer):
        def cancel(self):
            self.function()
            super().cancel()

    (room / "a.txt").write_text(stake(1))
    monkeypatch.setattr(threading, "Timer", Late)
    with closing(IsolatedReader(trusted_bytes=0)) as reader:
        first, second = (reader.read(File(room / "a.txt", "a"), 600) for _ in range(2))
    assert first.failed == second.failed == []


def test_a_little_plain_text_starts_no_process(kb, room, monkeypatch):
    (room / "a.txt").write_text(stake(1))
    monkeypatch.setattr("hoptrail.ingestion.workers.isolation.subprocess", None)
    assert kb.ingest(room).added == ["room/a.txt"]


def test_a_bad_time_limit_is_named(kb, room, monkeypatch):
    (room / "a.txt").write_text(stake(1))
    monkeypatch.setenv("HOPTRAIL_READ_SECONDS", "soon")
    with pytest.raises(HoptrailError, match="HOPTRAIL_READ_SECONDS"):
        kb.ingest(room)


@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_no_worker_outlives_the_command(kb, room, hanging, how):
    (room / "hang.pdf").write_text("%PDF-1.7\nhang")
    # A test run that a script put in the background has Ctrl-C ignored, and would hand that down.
    main = "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    main += "runpy.run_module('hoptrail', run_name='__main__')"
    command = [sys.executable, "-c", main, "ingest", kb.path, room, "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as ingest:
        try:
            wait_for(lambda: hanging.exists() or ingest.poll() is not None)
            assert hanging.exists(), ingest.stderr.read()
            children = psutil.Process(ingest.pid).children(recursive=True)
            assert len(children) >= 3
            if how == "ctrl-c":
                os.killpg(ingest.pid, signal.SIGINT)  # as a terminal does
                said = ingest.communicate(timeout=60)[1]
                assert [line[:22] for line in said.splitlines()] == ["hoptrail: Interrupted."], said
                assert ingest.returncode == 130
        finally:
            ingest.kill()
        wait_for(lambda: all(map(is_gone, children)))
    assert kb.ingest([]).failed == kb.check() == []
