import os
import shutil
import subprocess
import sys

import pytest
from ingestion.faults.states import clean_state, stakes, state

from hoptrail import HoptrailError, KnowledgeBase

resource = pytest.importorskip("resource")


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("A small disk cannot be mounted without root.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def leave_free(disk, size):
    (disk / "filler").unlink(missing_ok=True)
    with (disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - size)


def test_the_disk_fills_at_each_stage_of_an_ingest(disk, tmp_path):
    with KnowledgeBase(disk / "kb") as kb:
        kb.ingest(stakes(range(2)))
        kb.ask("Who owns Holdco 1 Ltd?")  # so that SQLite has a file to change
        changed = [stakes([0])[0].model_copy(update={"text": "Vale LLP audits Acme Ltd."}), *stakes(range(1, 4))]
        before = kb.facts()
        for kilobytes in (0, 4, 16, 40, 70, 100):
            leave_free(disk, kilobytes << 10)
            with pytest.raises(HoptrailError, match=r"the disk is full.*run again"):
                kb.ingest(changed)
            with KnowledgeBase(kb.path) as reader:
                assert reader.facts().equals(before)
        (disk / "filler").unlink()
        kb.ingest(changed)
        assert state(kb) == clean_state(tmp_path / "clean", changed)


def test_a_limit_on_the_size_of_files_is_named(kb, tmp_path, monkeypatch):
    # The limit falls on the whole process. It must cut short neither a model that is fetched nor a .pyc file.
    clean = clean_state(tmp_path / "clean", stakes(range(4)))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    for limit in (500, 4_000):
        with pytest.raises(HoptrailError, match="past the size that the system allows"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
            try:
                kb.ingest(stakes(range(4)), progress=False)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, before)
    kb.ingest(stakes(range(4)))
    assert state(kb) == clean
