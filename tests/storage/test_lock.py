"""One writer in a local folder."""

import os
import socket
import subprocess
import sys
import threading

import pytest

from hoptrail.core.errors import BusyError
from hoptrail.storage.folder import Folder

WRITER = """
import sys
from hoptrail.storage.folder import Folder

with Folder(sys.argv[1]).locked():
    print(flush=True)
    input()
"""


def test_a_second_writer_is_told_who_holds_the_lock_until_that_one_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr("hoptrail.storage.folder.LOCK_WAIT_SECONDS", 0.1)
    folder = Folder(tmp_path)
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        assert folder.is_being_written()
        holder = rf"\(\S+ on {socket.gethostname()}, process {process.pid}, since 2\S+ \S+ UTC\)"
        with pytest.raises(BusyError, match=holder), folder.locked():
            pass
        process.kill()
    assert not folder.is_being_written()
    folder.check_vacant()
    with folder.locked(), pytest.raises(BusyError, match=f"process {os.getpid()},"), Folder(tmp_path).locked():
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["writer.lock"]


def test_a_second_writer_waits_its_turn(tmp_path):
    order = []

    def write():
        with Folder(tmp_path).locked():
            order.append("second")

    second = threading.Thread(target=write)
    with Folder(tmp_path).locked():
        second.start()
        second.join(0.3)
        order.append("first")
    second.join()
    assert order == ["first", "second"]


def test_looking_for_a_writer_writes_nothing_and_stops_none(tmp_path):
    folder, done = Folder(tmp_path), threading.Event()
    assert not folder.is_being_written() and not list(tmp_path.iterdir())

    def look():
        while not done.wait(0.001):
            folder.is_being_written()

    reader = threading.Thread(target=look)
    reader.start()
    try:
        for _ in range(20):
            with folder.locked():
                assert folder.is_being_written()
    finally:
        done.set()
        reader.join()
