import json
import subprocess
import sys
import threading
import time

import pytest

from hoptrail import HoptrailError


def test_an_edit_changes_the_answer_under_the_command(kb, room):
    (room / "acme.txt").write_text("Acme Ltd is audited by Vale LLP.")
    command = [sys.executable, "-m", "hoptrail", "ingest", str(kb.path), str(room), "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["added"] == ["room/acme.txt"]
            assert kb.ask("Who audits Acme?").short == "Vale LLP"
            with (room / "acme.txt").open("r+") as file:  # "w" would leave it empty for a while
                file.write("Acme Ltd is audited by Crane LLP.")
            assert json.loads(watcher.stdout.readline())["updated"] == ["room/acme.txt"]
            assert kb.ask("Who audits Acme?").short == "Crane LLP"
        finally:
            watcher.terminate()


def test_half_written_files_and_lock_files_are_left_alone(kb, room):
    (room / "a.txt").write_text("Acme Ltd makes nails.")
    (room / "b.txt").write_text("Birch plc makes screws.")
    (room / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    stop, is_writing = threading.Event(), False

    def write_between_looks(seconds):
        if is_writing:
            with (room / "a.txt").open("a") as file:
                print("Still being written.", file=file)
        time.sleep(seconds)

    stop.wait = write_between_looks
    reports = kb.watch(room, settle=0.5, stop=stop)
    first = next(reports)
    assert first.added == ["room/a.txt", "room/b.txt"] and len(first.failed) == 1

    is_writing = True
    for name in ("~$a.docx", ".~lock.a.docx#", "~WRL0001.tmp", "c.pdf.crdownload"):
        (room / name).write_text("Not a document.")
    (room / "b.txt").unlink()
    second = next(reports)
    is_writing = False
    assert (second.removed, second.added, second.updated, second.failed) == (["room/b.txt"], [], [], [])
    assert list(kb.documents().id) == ["room/a.txt"] and kb.review([], progress=False).unreadable
    assert next(reports).updated == ["room/a.txt"]


def test_the_first_report_waits_for_its_files_after_a_stall_at_the_start(kb, room):
    (room / "a.txt").write_text("Acme Ltd makes nails.")
    stop = threading.Event()
    stop.is_set = lambda: time.sleep(0.2)
    assert next(kb.watch(room, settle=0.1, stop=stop)).added == ["room/a.txt"]


def test_a_folder_that_goes_away_removes_nothing(kb, room):
    (room / "a.txt").write_text("Acme Ltd makes nails.")
    reports = kb.watch(room, settle=0.1)
    next(reports)
    room.rename(room.with_name("elsewhere"))
    assert next(reports).removed == [] and len(kb.documents()) == 1
    with pytest.raises(HoptrailError, match="no file or folder"):
        next(kb.watch(room))
