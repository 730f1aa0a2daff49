"""Knowledge bases that earlier releases stored keep opening. `stored/make.py` made them: format 1 at commit d7acd2a."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from stored.make import DOCUMENTS, observe

from hoptrail import Document, HoptrailError, KnowledgeBase
from hoptrail.storage.folder import FORMAT

EXTRA = Document(id="extra", text="Wexcombe Pilots Ltd charters vessels to Selby Cranes Ltd.")


@pytest.fixture(
    params=sorted((Path(__file__).parents[1] / "stored").glob("format-*.tar.xz")), ids=lambda path: path.name
)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "kb"


def assert_as_stored(kb, stored):
    """Later releases may add columns, but not change the ones that there were."""
    now = observe(kb)
    for name, rows in json.loads((stored.parent / "seen.json").read_text()).items():
        assert [{column: row[column] for column in rows[0]} for row in now[name]] == rows, name


def contents(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def formats(folder):
    settings, published = (json.loads((folder / name).read_text()) for name in ("hoptrail.json", "published.json"))
    return {settings["format"], published["settings"]["format"]}


def test_there_is_a_stored_knowledge_base_of_every_earlier_format():
    for earlier in range(1, FORMAT):
        assert (Path(__file__).parents[1] / "stored" / f"format-{earlier}.tar.xz").is_file()


def test_it_reads_as_it_did_and_is_not_written_to(stored):
    before = contents(stored)
    with KnowledgeBase(stored, create=False, log=False) as kb:
        assert_as_stored(kb, stored)
        assert kb.check() == []
    assert contents(stored) == before


def test_it_gains_the_new_fields_from_its_stored_text(stored):
    with KnowledgeBase(stored) as kb:
        for _ in ("as it was stored", "after its first write"):
            (report,) = kb.documents().query("fiscal_year == 2023").id
            assert kb.call_tool("documents", {"about": "Quillon FY2023"})["documents"][0]["id"] == report
            assert "Imogen" in kb.read(report, section="annual report")[-1].text
            kb.ingest(EXTRA, workers=1)


def test_its_first_write_upgrades_it_and_a_copy_is_a_backup(stored, tmp_path):
    backup = shutil.copytree(stored, tmp_path / "backup")
    with KnowledgeBase(stored) as kb:
        kb.ingest(EXTRA, workers=1)
        assert formats(stored) == {FORMAT}
        assert list(kb.facts().relation).count("CHARTERS_TO") == 2  # the added relation still applies
        assert kb.check() == []
        kb.remove(EXTRA.id)
        assert_as_stored(kb, stored)

        # Its documents are known again by their sources, and its decisions outlast a second reading of them.
        assert not kb.ingest([tmp_path / "report.md", tmp_path / "notice.txt", *DOCUMENTS], workers=1).added
        assert "Leeds" not in set(kb.facts().object)
        assert kb.entity("Bexmoor Tugs Ltd") == kb.entity("Northern Towage Ltd")
        facts = kb.facts()
    upgraded = shutil.copytree(stored, tmp_path / "upgraded")
    shutil.rmtree(stored)
    with KnowledgeBase(backup, create=False) as kb:
        assert_as_stored(kb, stored)
    with KnowledgeBase(upgraded, create=False) as kb:
        assert kb.facts().equals(facts)
        kb.remove("towage")
        assert kb.check() == []


@pytest.mark.parametrize("name", ["hoptrail.json", "published.json"])
def test_a_newer_format_is_refused_and_left_alone(stored, name):
    content = json.loads((stored / name).read_text())
    content.get("settings", content).update(format=FORMAT + 1, novelty=True)
    (stored / name).write_text(json.dumps(content))
    before = contents(stored)
    with pytest.raises(HoptrailError, match=rf"{name} has format {FORMAT + 1}.*up to {FORMAT}\. Upgrade hoptrail"):
        KnowledgeBase(stored)
    assert contents(stored) == before
