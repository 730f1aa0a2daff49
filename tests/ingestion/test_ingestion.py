import json
import shutil

import pytest

from hoptrail import Document, HoptrailError, KnowledgeBase, Relation
from hoptrail.extraction.local import LocalExtractor
from hoptrail.ingestion.writer import Writer

OWNS = "Globex Corporation owns 60% of Acme Ltd."
AUDITS = "Globex Corporation is audited by Vale LLP."


def ids(kb):
    return list(kb.documents().id)


def claims(kb):
    return set(kb.facts()[["subject", "relation", "object"]].itertuples(index=False, name=None))


def test_a_folder_goes_in_and_an_unreadable_file_is_reported(kb, room):
    (room / "sub").mkdir()
    (room / "sub" / "a.txt").write_text(OWNS)
    (room / "broken.pdf").write_bytes(b"%PDF-1.7\n1 0 obj\n")
    (room / ".hidden.txt").write_text("no")
    (room / "~$lock.docx").write_text("no")
    report = kb.ingest(room)
    assert report.added == ids(kb) == ["room/sub/a.txt"]
    assert [(one.source, "truncated" in one.reason) for one in report.failed] == [("room/broken.pdf", True)]
    assert ("Globex Corporation", "OWNS", "Acme Ltd") in {(s, r, o.rstrip(".")) for s, r, o in claims(kb)}


def test_a_lone_file_has_its_bare_name(kb, room):
    (room / "a.txt").write_text(OWNS)
    assert kb.ingest(room / "a.txt").added == ["a.txt"]


def test_unchanged_files_are_not_read_and_publish_nothing(kb, room, monkeypatch):
    (room / "a.txt").write_text(OWNS)
    kb.ingest(room)
    revision = kb.ask("Who owns Acme?").revision
    monkeypatch.setattr("hoptrail.ingestion.workers.reading.read_file", None)
    assert kb.ingest(room).unchanged == ["room/a.txt"]
    assert kb.ask("Who owns Acme?").revision == revision


def test_a_moved_file_is_not_extracted_again(kb, room, monkeypatch):
    (room / "a.txt").write_text(OWNS)
    kb.ingest(room)
    before = claims(kb)
    (room / "a.txt").rename(room / "b.txt")
    monkeypatch.setattr(LocalExtractor, "extract", None)
    report = kb.ingest(room, prune=True)
    assert (report.added, report.removed) == (["room/b.txt"], ["room/a.txt"])
    assert claims(kb) == before


def test_a_moved_folder_keeps_its_ids(kb, room, tmp_path):
    (room / "a.txt").write_text(OWNS)
    kb.ingest(room)
    moved = shutil.move(room, tmp_path / "elsewhere" / "room")
    assert kb.ingest(moved, prune=True).unchanged == ["room/a.txt"]
    (moved / "a.txt").write_text(AUDITS)
    assert kb.ingest(moved).updated == ["room/a.txt"]


@pytest.mark.parametrize("prune", [False, True])
def test_another_deals_folder_of_the_same_name_replaces_and_removes_nothing(kb, room, prune):
    def fill(room, terms, own):
        (room / "terms.txt").write_text(terms)
        (room / "notice.txt").write_text("All papers in this room are confidential.")
        (room / f"{own}.txt").write_text(f"Notes on {own}.")
        (room / "rows.jsonl").write_text(f'{{"id": "{own}", "text": "A row on {own}."}}')

    fill(room, OWNS, "oak")
    first = kb.ingest(room).added
    room.rename(room.with_name("closed"))
    (other := room.with_name("elm") / "room").mkdir(parents=True)
    fill(other, AUDITS, "elm")
    report = kb.ingest(other, prune=prune)
    assert ([one.source for one in report.failed], report.updated, report.removed) == (["room/terms.txt"], [], [])
    assert set(kb.documents().id) == {*first, "room/elm.txt", "elm"}
    assert kb.read("room/terms.txt")[0].text == OWNS


def test_a_moved_folder_is_pruned(kb, room, tmp_path):
    (room / "a.txt").write_text(OWNS)
    (room / "b.txt").write_text(AUDITS)
    kb.ingest(room)
    moved = shutil.move(room, tmp_path / "elsewhere" / "room")
    (moved / "b.txt").unlink()
    assert kb.ingest(moved, prune=True).removed == ["room/b.txt"]


def test_another_source_does_not_overwrite_an_id(kb, room, tmp_path):
    twin = tmp_path / "other" / "room"
    twin.mkdir(parents=True)
    (room / "a.txt").write_text(OWNS)
    (room / "b.txt").write_text("Only here.")
    (twin / "a.txt").write_text(AUDITS)
    kb.ingest(room)
    for source in (twin, Document(id="room/a.txt", text=AUDITS)):
        report = kb.ingest(source, prune=True)
        assert [one.source for one in report.failed] == ["room/a.txt"]
        assert "belongs to" in report.failed[0].reason
        assert not report.removed
    assert kb.search("Globex")[0].text == OWNS


def test_one_id_twice_in_a_call_keeps_the_first(kb):
    report = kb.ingest([Document(id="a", text=OWNS), Document(id="a", text=AUDITS)])
    assert (report.added, len(report.failed)) == (["a"], 1)
    assert kb.search("Globex")[0].text == OWNS


def test_jsonl_follows_its_lines_and_keeps_reporting_a_bad_one(kb, room):
    lines = [json.dumps({"id": name, "title": "", "text": text}) for name, text in (("a", OWNS), ("b", AUDITS))]
    path = room / "docs.jsonl"
    path.write_text("\n".join(lines))
    assert kb.ingest(path).added == ["a", "b"]
    path.write_text(lines[0] + "\n{oops")
    for _ in range(2):
        report = kb.ingest(path)
        assert (report.unchanged, report.removed, len(report.failed)) == (["a"], [], 1)
    path.write_text(lines[0])
    assert kb.ingest(path).removed == ["b"]


def test_pruning_keeps_a_file_that_has_become_unreadable(kb, room):
    (room / "a.txt").write_text(OWNS)
    kb.ingest(room)
    (room / "a.txt").write_bytes(b"%PDF-1.7\n")
    assert kb.ingest(room, prune=True).failed
    assert ids(kb) == ["room/a.txt"]


def test_an_empty_document_has_a_manifest(kb):
    assert kb.ingest(Document(id="blank", text="")).added == ["blank"]
    assert list(kb.documents().chunks) == [0]


def test_metadata_is_added_to_files_and_stays(kb, room):
    (room / "a.txt").write_text(OWNS)
    kb.ingest(room)
    assert kb.ingest(room, metadata={"deal": "oak"}).updated == ["room/a.txt"]
    (room / "a.txt").write_text(AUDITS)
    kb.ingest(room)
    assert [one.text for one in kb.search("Globex", where={"deal": "oak"})] == [AUDITS]


def test_workers_give_the_same_result_as_one_process(kb, tmp_path):
    documents = [Document(id=str(n), text=f"Globex Corporation owns {n}% of Holdco {n} Ltd.") for n in range(1, 41)]
    shares = []
    kb.ingest(documents, workers=2, progress=lambda share, label: shares.append(share))
    with KnowledgeBase(tmp_path / "single.kb") as single:
        single.ingest(documents, workers=1)
        assert single.facts().equals(kb.facts())
    assert len(kb.facts()) >= 40
    assert shares[0] < shares[-1] == 1


def test_what_was_committed_before_a_crash_is_published_by_the_next_writer(kb, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Writer, "publish", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            kb.ingest(Document(id="a", text=OWNS))
    assert ids(kb) == []
    kb.ingest([])
    assert ids(kb) == ["a"]


def test_a_users_relation_is_extracted_remembered_and_asked(tmp_path):
    insures = Relation(name="INSURES", phrases=["insures"])
    with KnowledgeBase(tmp_path / "kb", ontology=[insures]):
        pass
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(Document(id="a", text="Acme Ltd is insured by Norrland Mutual Inc. under a five-year policy."))
        assert list(kb.cypher("MATCH (a)-[:INSURES]->(b) RETURN b.name AS name").name) == ["Acme Ltd"]
        answer = kb.ask("Who insures Acme?")
        assert (answer.short, answer.trail[0].tool) == ("Norrland Mutual Inc.", "cypher")


def test_a_register_gives_quoted_facts(kb, room):
    (room / "stakes.csv").write_text("subject;relation;object;percent\nGlobex Corporation;OWNS;Acme Ltd;60\n")
    assert kb.load_register(room / "stakes.csv").added == ["register:stakes.csv"]
    assert kb.load_register(room / "stakes.csv").unchanged == ["register:stakes.csv"]
    answer = kb.ask("What is Globex's stake in Acme?")
    assert (answer.short, answer.citations[0].document_id) == ("60%", "register:stakes.csv")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda kb: kb.ingest("no/such/folder"), "no file or folder"),
        (lambda kb: kb.ingest([42]), "Cannot ingest 42"),
        (lambda kb: kb.ingest(Document(id="", text="x")), "Invalid Document: id"),
        (lambda kb: kb.ingest(Document(id="a", text="x", metadata={"k": object()})), "[Mm]etadata"),
        (lambda kb: kb.remove("ghost"), "No document has the id 'ghost'"),
    ],
)
def test_bad_input_is_named(kb, action, message):
    with pytest.raises(HoptrailError, match=message):
        action(kb)
