"""Documents that an older reader stored are read again, though their bytes are the same."""

import io
import shutil
import zipfile

import pytest
from PIL import Image

from hoptrail import KnowledgeBase
from hoptrail.extraction.readers import html
from hoptrail.extraction.readers.mail import message
from hoptrail.extraction.readers.pdf import ocr
from hoptrail.ingestion import pipeline
from hoptrail.ingestion.workers import isolation

PAGE = "<html><p>Orlin Ltd owns <s>40</s>60% of Tarn Ltd.</p></html>"
MESSAGE = "From a@b.example Tue May  7 10:00:00 2024\nFrom: a@b.example\nTo: c@d.example\nSubject: {0}\n\n{0}.\n\n"


@pytest.fixture
def room(tmp_path):
    (folder := tmp_path / "room").mkdir()
    (folder / "a.html").write_text(PAGE)
    (folder / "in.mbox").write_text(MESSAGE.format("Rope") + MESSAGE.format("Hemp"))
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("b.html", PAGE.replace("Tarn", "Vell"))
        archive.writestr("private.txt", "Not to be kept.")
    return folder


@pytest.fixture
def kb(tmp_path, room, monkeypatch):
    with KnowledgeBase(tmp_path / "kb") as base:
        with monkeypatch.context() as older:
            older.setattr(isolation, "_is_plain", lambda _: True)  # so that this process reads them
            older.setattr(pipeline, "READER_VERSION", 0)
            older.setattr(html, "_STRUCK", ())
            older.setattr(message, "mailbox_members", lambda _: [])
            base.ingest(room, progress=False)
        assert len(base.search("4060", mode="phrase")) == 2
        yield base


def test_at_the_next_ingest(kb, room):
    report = kb.ingest(room, progress=False)
    assert "room/a.html" in report.updated and report.removed == ["room/in.mbox"]
    assert not kb.search("4060", mode="phrase")


@pytest.mark.parametrize("has_files", [True, False])
def test_at_an_upgrade_which_brings_back_nothing_that_was_removed(kb, room, has_files):
    kb.remove(["room/more.zip/private.txt"])
    if not has_files:
        shutil.rmtree(room)
    assert kb.upgrade(progress=False).updated == ["room/a.html", "room/more.zip/b.html"]
    assert sorted(kb.documents().id) == [
        "room/a.html",
        "room/in.mbox/1.eml",
        "room/in.mbox/2.eml",
        "room/more.zip/b.html",
    ]
    assert list(kb.facts().percent.dropna()) == [60, 60]
    assert not kb.upgrade(progress=False).updated


def test_a_scan_once_ocr_is_installed(tmp_path, monkeypatch):
    Image.new("L", (200, 200), "white").save(png := io.BytesIO(), "PNG")
    (scan := tmp_path / "scan.png").write_bytes(png.getvalue())
    with KnowledgeBase(tmp_path / "kb") as base:
        with monkeypatch.context() as without:
            without.setattr(isolation, "_is_plain", lambda _: True)
            without.setattr(ocr, "available", lambda: False)
            base.ingest(scan, progress=False)
            assert base.ingest(scan, progress=False).unchanged == ["scan.png"]
        assert base.ingest(scan, progress=False).updated == ["scan.png"]
