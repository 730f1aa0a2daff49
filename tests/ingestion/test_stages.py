"""A large ingest publishes its text, then its vectors, then its graph, and readers are told what is missing."""

import json
import subprocess
import sys
import warnings
from email.message import EmailMessage

import pytest
from ingestion.faults.states import STAGES, clean_state, state, stop_at

from hoptrail import Document, KnowledgeBase
from hoptrail.ingestion import pipeline
from hoptrail.ingestion.workers import analysis
from hoptrail.ingestion.writer import Writer

# Fiction.
FILES = {
    "report.md": """# Tarn Mills plc

Annual report for the year ended 31 December 2023

## Consolidated income statement

| £ million | 2023 | 2022 |
|---|---|---|
| Revenue | 412 | 380 |
| Cost of sales | (300) | (290) |
| Gross profit | 112 | 90 |
| Profit for the year | 41 | 30 |

## Group

Orrin Tools Ltd is a subsidiary of Tarn Mills plc. Selsey Paper Ltd is a subsidiary of Tarn Mills plc.
""",
    "supply.txt": """SUPPLY AGREEMENT

This Supply Agreement is made on 1 March 2021 between Orrin Tools Ltd ("Supplier") and Quenby Retail Ltd ("Buyer").

1. Supply. The Supplier shall deliver the goods within ten days of an order.

2. Governing Law. This Agreement is governed by the laws of the State of New York.
""",
    "ring.txt": "Ash Ltd owns 60% of Birch Ltd. Birch Ltd owns 55% of Ash Ltd.",
}
IDS = sorted(f"room/{name}" for name in FILES)
SUBSIDIARIES = "What are the subsidiaries of Tarn Mills?"


@pytest.fixture(autouse=True)
def staged(monkeypatch):
    monkeypatch.setattr(pipeline, "BYTES_WORTH_STAGES", 0)


@pytest.fixture
def files(room):
    for name, text in FILES.items():
        (room / name).write_text(text, encoding="utf-8")
    return room


def test_another_reader_sees_each_stage_while_the_ingest_runs(kb, files):
    seen, shares = [], []
    with KnowledgeBase(kb.path) as reader, warnings.catch_warnings(action="ignore"):

        def look(share, _):
            shares.append(share)
            found = [bool(reader.search("Birch", mode=mode)) for mode in ("text", "vector")]
            view = (dict(reader.unfinished()), *found, not reader.facts().empty)
            seen.extend([view] * (view not in seen))

        kb.ingest(files, progress=look)
        look(1.0, "")
    none = {"unread": [], "without_vectors": [], "without_graph": []}
    assert seen == [
        (none | {"unread": IDS}, False, False, False),
        (none | {"without_vectors": IDS, "without_graph": IDS}, True, False, False),
        (none | {"without_graph": IDS}, True, True, False),
        (none, True, True, True),
    ]
    assert shares == sorted(shares) and kb.failures() == []


@pytest.mark.parametrize("stage", STAGES)
def test_a_stopped_run_resumes_at_its_stage(kb, files, stage, monkeypatch, tmp_path):
    stop_at(stage, kb, files, monkeypatch)
    assert kb.unfinished() and kb.check() == []
    with monkeypatch.context() as patch:
        if stage != "unread":
            patch.setattr("hoptrail.ingestion.workers.reading.read_file", None)
        if stage == "vectors":
            patch.setattr(analysis.Embedder, "embed", None)
        kb.ingest(files if stage == "unread" else [], progress=False)
    monkeypatch.setattr(pipeline, "BYTES_WORTH_STAGES", 10**9)
    assert not kb.unfinished() and state(kb) == clean_state(tmp_path / "clean", files)


def test_figures_and_clauses_are_answered_from_text_alone(kb, files, monkeypatch):
    stop_at("text", kb, files, monkeypatch)
    answer = kb.ask("What was Tarn Mills' revenue in 2023?")
    assert (answer.status, answer.short) == ("answered", "£412 million")
    assert "3 documents are not in the graph yet" in answer.warnings[0] and answer.warnings[0] in answer.text
    law, audit = "What law governs it?", "Is there a right to audit?"
    review = kb.review([law, audit], where={"kind": "agreement"}, progress=False)
    assert [(cell.status, cell.value) for cell in review.cells] == [
        ("answered", "New York"),
        ("unfinished", "not found yet"),
    ]
    assert "1 document is" in review.unfinished and review.table[audit][0] == "(not found yet)"


def test_no_list_or_absence_passes_for_complete(kb, files, monkeypatch, tmp_path):
    kb.ingest(Document(id="old", text="Umber Paint Ltd is a subsidiary of Tarn Mills plc. " + FILES["ring.txt"]))
    assert len(kb.audit().open) == 1
    stop_at("vectors", kb, files, monkeypatch)
    note = str(kb.unfinished())
    for question in (SUBSIDIARIES, "Who audits Zed Ltd?"):
        answer = kb.ask(question)
        assert answer.status != "answered" and answer.gaps[-1] == note
    assert kb.ask(SUBSIDIARIES, where={"id": "old"}).status == "answered"
    with pytest.warns(UserWarning, match="3 documents are not in the graph"):
        assert list(kb.screen(["Quenby Retail Ltd", "Umber Paint"]).match) == ["unfinished", "same"]
    for call in (kb.facts, kb.entities, lambda: kb.cypher("MATCH (e:Entity) RETURN e.name"), lambda: kb.owners("Ash")):
        with pytest.warns(UserWarning, match="unfinished"):
            call()
    assert kb.call_tool("search", {"query": "Birch"})["unfinished"] == note

    kb.remove("old")
    audit = kb.audit()
    assert (audit.unfinished, audit.open, audit.resolved) == (note, [], [])
    for suffix in ("csv", "md", "html"):
        assert note in audit.save(tmp_path / f"audit.{suffix}").read_text(encoding="utf-8")
    command = [sys.executable, "-m", "hoptrail", "audit", kb.path, "--fail-on", "high"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and "unfinished" in run.stderr

    kb.ingest([], progress=False)
    assert kb.ask(SUBSIDIARIES).status == "answered" and kb.screen(["Zed Ltd"]).match[0] == "none"


def test_an_edit_keeps_its_facts_through_the_stages(kb, files, monkeypatch):
    kb.ingest(files, progress=False)
    (files / "ring.txt").write_text("Ash Ltd owns 70% of Birch Ltd.")
    (files / "new.jsonl").write_text(json.dumps({"id": "new", "text": "Vale LLP audits Ash Ltd."}))
    stop_at("text", kb, files, monkeypatch)
    assert kb.unfinished().without_graph == ["new"]
    with pytest.warns(UserWarning):
        assert list(kb.facts().query("relation == 'OWNS'").percent) == [70]


def test_an_unfinished_document_can_be_removed_or_edited(kb, files, monkeypatch):
    stop_at("text", kb, files, monkeypatch)
    kb.remove("room/supply.txt")
    assert not any(b"Quenby" in file.read_bytes() for file in kb.path.rglob("*") if file.is_file())
    (files / "ring.txt").write_text("Ash Ltd owns 70% of Birch Ltd.")
    assert kb.ingest(files, progress=False).updated == ["room/ring.txt"]
    assert not kb.unfinished() and kb.check() == []


def test_a_changed_file_and_a_document_count_as_unread_until_they_are_given_again(kb, files, monkeypatch, tmp_path):
    kb.ingest(files, progress=False)
    (files / "ring.txt").write_text("Ash Ltd owns 70% of Birch Ltd.")
    sources = [files, Document(id="note", text="Vale LLP audits Ash Ltd.")]
    stop_at("unread", kb, sources, monkeypatch)
    (namesake := tmp_path / "another deal" / "room").mkdir(parents=True)
    kb.ingest(namesake, prune=True, progress=False)
    assert kb.unfinished().unread == ["note", "room/ring.txt"]
    kb.ingest(sources, progress=False)
    assert not kb.unfinished()


def test_an_e_mail_that_was_cut_off_from_its_attachment_gets_its_original_back(kb, room, monkeypatch):
    mail, commit = EmailMessage(), Writer.commit
    mail["From"], mail["Subject"] = "ann@example.com", "Stakes"
    mail.set_content("The stakes are attached.")
    mail.add_attachment(FILES["ring.txt"], filename="ring.txt")
    (room / "mail.eml").write_bytes(mail.as_bytes())

    def commit_and_stop(*given, **options):
        commit(*given, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hoptrail.ingestion.llm.enrichment.CHUNKS_PER_COMMIT", 1)
        patch.setattr(Writer, "commit", commit_and_stop)
        kb.ingest(room, progress=False)
    assert kb.ingest(room, progress=False).added == ["room/mail.eml/ring.txt"]
    assert kb.original("room/mail.eml") == mail.as_bytes()
