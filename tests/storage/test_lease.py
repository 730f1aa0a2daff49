"""One writer in a bucket, and what it leaves there."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from obstore.store import S3Store

from hoptrail import HoptrailError
from hoptrail.core.errors import BusyError
from hoptrail.storage.folder import Pending, Published, Settings
from hoptrail.storage.s3.access import Access
from hoptrail.storage.s3.bucket import Bucket
from hoptrail.storage.s3.folder import S3Folder
from hoptrail.storage.s3.lease import LEASE_SECONDS, Lease
from hoptrail.storage.s3.state import FetchedState, read_state
from hoptrail.storage.state_db import StateEntry

SETTINGS = Settings(id="kb", embedder="none")
WRITER = """
import sys
from hoptrail.storage.folder import Pending, Published, Settings
from hoptrail.storage.s3 import folder, lease

lease.LEASE_SECONDS = 1
held = folder.S3Folder(sys.argv[1])
with held.locked():
    held.add_pending(Pending(documents={"begun"}))
    held.generation(0).mkdir()
    (held.generation(0) / "facts").write_text("stale")
    with held._lease._changing:  # so that no renewal is on its way when this process is stopped
        print("holding", flush=True)
        input()
    held.save(Published(revision=0, record_version=666, settings=Settings(id="kb", embedder="none")))
"""


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr("hoptrail.storage.folder.LOCK_WAIT_SECONDS", 0.1)


@contextmanager
def other_writer(uri):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", WRITER, uri], text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "holding\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def publish(folder, revision, **files):
    generation = folder.generation(revision)
    generation.mkdir(exist_ok=True)
    for name, text in files.items():
        (generation / name).write_text(text)
    folder.save(Published(revision=revision, record_version=1, settings=SETTINGS))


def test_a_second_writer_is_told_who_holds_the_lease_even_past_its_first_term(s3, monkeypatch):
    monkeypatch.setattr("hoptrail.storage.s3.lease.RENEWALS", 5 * LEASE_SECONDS)
    first, second, bucket, is_claimed = S3Folder(s3), S3Folder(s3), Bucket(Access.of(s3)), FetchedState.is_claimed
    with first.locked():
        taken, deadline = read_state(bucket), time.monotonic() + 120
        while read_state(bucket).modified == taken.modified:
            assert time.monotonic() < deadline, "it is not renewed"
            time.sleep(0.1)
        # From here on, the clock stands just past the end of the first term.
        later = taken.modified + timedelta(seconds=LEASE_SECONDS + 1)
        monkeypatch.setattr(FetchedState, "is_claimed", lambda reading, now: is_claimed(reading, later))
        assert not taken.is_claimed(later)
        assert second.is_being_written()
        for folder in (first, second):
            with pytest.raises(BusyError, match=rf"{s3} \(\S+ on \S+, process {os.getpid()}, since 2"), folder.locked():
                pass
    assert not second.is_being_written()
    with second.locked():
        second.save(SETTINGS)
    assert first.settings() == SETTINGS


def test_a_killed_writers_lease_runs_out_and_its_work_is_handed_on(s3):
    with other_writer(s3) as process:
        process.kill()
    folder = S3Folder(s3)
    with folder.locked():
        assert folder.pending() == Pending(documents={"begun"})
        assert not list(folder.generations.iterdir())
        folder.clear_pending()
    assert folder.pending() is None


def test_a_writer_that_stalled_past_its_lease_cannot_publish(s3, machine):
    with other_writer(s3) as process:
        process.send_signal(signal.SIGSTOP)
        machine("second")
        folder = S3Folder(s3)
        with folder.locked():
            publish(folder, 0, facts="fresh")
            folder.clear_pending()
        process.send_signal(signal.SIGCONT)
        assert "lost its lease" in process.communicate("\n")[1]
    machine("third")
    folder = S3Folder(s3)
    assert folder.published().record_version == 1
    assert (folder.generation(0) / "facts").read_text() == "fresh"
    assert folder.pending().rebuilds


def test_a_write_whose_reply_is_lost_does_not_cost_the_lease(s3, monkeypatch):
    monkeypatch.setattr("hoptrail.storage.folder.LOCK_WAIT_SECONDS", 0)  # even when the time to wait is up
    swap, lost = Bucket.swap, iter([True, True])

    def unconfirmed(bucket, key, content, etag):
        new = swap(bucket, key, content, etag)
        return None if key == "state.json" and next(lost, False) else new

    monkeypatch.setattr(Bucket, "swap", unconfirmed)
    folder = S3Folder(s3)
    with folder.locked():
        folder.save(SETTINGS)
    assert folder.settings() == SETTINGS and not folder.is_being_written()


def test_a_renewal_that_falls_due_at_the_release_is_not_written(s3, monkeypatch):
    bucket, due, threads = Bucket(Access.of(s3)), threading.Semaphore(0), set(threading.enumerate())
    lease, waits = Lease(bucket), iter([False, True])
    monkeypatch.setattr(lease._ended, "wait", lambda seconds: due.acquire() and next(waits))
    lease.take(0)
    (renewer,) = [one for one in set(threading.enumerate()) - threads if one.name == "hoptrail-lease"]
    lease.release()
    released = read_state(bucket)
    due.release(2)
    renewer.join()
    assert read_state(bucket) == released


@pytest.mark.parametrize("ignored", [str, dict], ids=["If-None-Match", "If-Match"])
def test_a_server_that_ignores_a_condition_is_refused(s3, monkeypatch, ignored):
    put = S3Store.put

    def careless(store, key, content, mode=None, **options):
        return put(store, key, content, mode=None if isinstance(mode, ignored) else mode, **options)

    monkeypatch.setattr(S3Store, "put", careless)
    with pytest.raises(HoptrailError, match="does not honour conditional writes"), S3Folder(s3).locked():
        pass
    assert not list(Bucket(Access.of(s3)).listing())


def test_linked_files_are_sent_once_and_old_generations_leave_bucket_and_caches(s3, machine):
    writer = S3Folder(s3)
    machine("second")
    reader = S3Folder(s3)
    with writer.locked():
        publish(writer, 0, same="kept", changing="old")
        assert (reader.generation(0) / "changing").read_text() == "old"
        writer.generation(1).mkdir()
        (writer.generation(1) / "same").hardlink_to(writer.generation(0) / "same")
        publish(writer, 1, changing="new")
        assert len(list(Bucket(Access.of(s3)).listing("generations"))) == 3
        writer.keep_generations([1])
    assert len(list(Bucket(Access.of(s3)).listing("generations"))) == 2
    assert reader.published().revision == 1
    for folder in (writer, reader):
        assert {path.read_text() for path in folder.generation(1).iterdir()} == {"kept", "new"}
        assert list(folder.generations.iterdir()) == [folder.generation(1)]
    (reader.generation(1) / "same").write_text("")
    assert (reader.generation(1) / "same").read_text() == "kept"


def test_a_file_sent_in_parts_comes_back_whole(s3, machine):
    text = "".join(f"{number}\n" for number in range(1_000_000))
    writer = S3Folder(s3)
    with writer.locked():
        publish(writer, 0, large=text, empty="")
    machine("second")
    generation = S3Folder(s3).generation(0)
    assert ((generation / "large").read_text() == text, (generation / "empty").read_text()) == (True, "")


def test_a_desk_loses_only_what_was_erased_and_only_once_that_is_published(s3, machine):
    writer = S3Folder(s3)
    machine("second")
    reader = S3Folder(s3)
    with writer.locked():
        publish(writer, 0)
        writer.state_db.erase(["a"])
        reader.published()
        reader.state_db.put("run", [StateEntry(name, drawn="text", documents=[name]) for name in "ab"])
        publish(writer, 1)
        publish(writer, 2)
    reader.published()
    assert [entry.drawn for entry in reader.state_db.all("run")] == [None, "text"]
    reader.state_db.put("run", [StateEntry("c", drawn="new text", documents=["a"])])
    with writer.locked():
        publish(writer, 3)
    reader.published()
    assert reader.state_db.get("run", "c").drawn == "new text"
