"""Editing and removing documents, and users' rulings."""

import random
import shutil
import sys
from datetime import datetime, timedelta
from types import SimpleNamespace

import psutil
import pytest

from hoptrail import Document, HoptrailError, KnowledgeBase
from hoptrail.ingestion import writer
from hoptrail.storage import partitions
from hoptrail.storage.table import Table

SENTENCES = [
    "Globex Corporation owns 60% of Acme Ltd.",
    "Globex owns 25% of Acme LLC.",
    "Initech Systems, Inc. (ISI) is a subsidiary of Globex Corporation.",
    "ISI is audited by Vale LLP.",
    "Jane Q. Roe is the Chief Financial Officer of Initech Systems, Inc.",
    "Jane Roe is a director of Acme Ltd.",
    "On May 3, 2022, Globex Corporation agreed to acquire Hooli GmbH.",
    "Globex Corporation was formerly known as Orbis Trading Corporation.",
]


def state(kb):
    edges = (
        "MATCH (a:Entity)-[r]->(b:Entity) RETURN a.id AS a, b.id AS b, r.id AS id, r.chunk_ids AS chunks ORDER BY id"
    )
    tables = [kb.documents(), kb.entities(), kb.facts(), kb.cypher(edges)]
    searches = [kb.search("who owns Acme", mode=mode) for mode in ("text", "vector")]
    return [table.to_json() for table in tables], [[(p.chunk_id, round(p.score, 4)) for p in one] for one in searches]


def files_holding(folder, word):
    return [path for path in folder.rglob("*") if path.is_file() and word in path.read_bytes().lower()]


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_changes_equals_a_fresh_build(kb, room, tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(5):
        for _ in range(chance.randint(1, 3)):
            path, other = (room / f"{name}.txt" for name in chance.sample("abcde", 2))
            change = chance.choice(["write", "write", "move", "delete"]) if path.exists() else "write"
            if change == "write":
                path.write_text("\n\n".join(chance.sample(SENTENCES, 3)))
            elif change == "move":
                path.replace(other)
            else:
                path.unlink()
        assert not kb.ingest(room, prune=True).failed
    with KnowledgeBase(tmp_path / "fresh.kb") as fresh:
        fresh.ingest(room)
        assert len(fresh.facts())
        assert state(kb) == state(fresh)


def test_a_fact_with_two_sources_survives_the_loss_of_one(kb):
    kb.ingest([Document(id=name, text=SENTENCES[0]) for name in "ab"])
    owners = "MATCH ()-[r:OWNS]->() RETURN r.percent AS percent, r.document_ids AS sources"
    assert kb.cypher(owners).values.tolist() == [[60, ["a", "b"]]]
    kb.remove("a")
    assert kb.cypher(owners).values.tolist() == [[60, ["b"]]]
    kb.remove(["b"])
    assert kb.cypher(owners).empty
    assert kb.entities().empty
    assert kb.search("Globex") == []


@pytest.mark.parametrize("how", ["remove", "edit"])
def test_removed_text_is_gone_from_every_file(kb, how):
    kb.ingest([Document(id=str(n), text=f"{SENTENCES[n % 8]} Note {n}.") for n in range(30)])
    kb.ingest(Document(id="secret", text="Zqxwv Holdings Ltd owns 9% of Acme Ltd. Zqxwv is its code name."))
    kb.ingest(Document(id="later", text=SENTENCES[1]))
    assert files_holding(kb.path, b"zqxwv")
    kb.remove("secret") if how == "remove" else kb.ingest(Document(id="secret", text="Nothing here."))
    assert files_holding(kb.path, b"zqxwv") == []
    assert kb.search("Zqxwv", mode="text") == []
    assert kb.entity("Zqxwv Holdings Ltd") is None


def test_what_a_reader_logs_during_a_removal_is_erased_too(kb, monkeypatch):
    kb.ingest(Document(id="a", text="Acme Ltd is audited by Zqxwv LLP."))
    derive, answers = writer.derive, []
    monkeypatch.setattr(writer, "derive", lambda *given: answers.append(kb.ask("Who audits Acme?")) or derive(*given))
    kb.remove("a")
    assert answers[0].short == "Zqxwv LLP" and files_holding(kb.path, b"zqxwv") == []


def test_removing_an_unknown_id_removes_nothing(kb):
    kb.ingest(Document(id="a", text=SENTENCES[0]))
    with pytest.raises(HoptrailError, match="nothing was removed"):
        kb.remove("a", "ghost")
    assert list(kb.documents().id) == ["a"]


def test_rulings_outlive_removal_and_ingestion(kb):
    documents = [Document(id=str(n), text=text) for n, text in enumerate(SENTENCES)]
    kb.ingest(documents)
    kb.merge("Acme Ltd", "Acme LLC", reason="converted in 2020")
    assert kb.entity("ISI") == kb.entity("Initech Systems")
    kb.split("ISI", document_id="3")
    kb.reject_fact(kb.facts().query("relation == 'OFFICER_OF'").id.iloc[0])
    kb.remove(kb.documents().id)
    kb.ingest(reversed(documents))
    assert kb.entity("Acme Ltd") == kb.entity("Acme LLC")
    assert "3" not in set(kb.explain("Initech Systems").document_id)
    assert "OFFICER_OF" not in set(kb.facts().query("modality == 'asserted'").relation)
    assert {name.rstrip(".") for name in kb.explain("Acme LLC").name} == {"Acme Ltd", "Acme LLC"}
    assert kb.ask("Who is the CFO of Initech Systems?").short is None


def test_a_reader_sees_each_revision_and_survives_an_erasure_mid_question(kb):
    kb.ingest([Document(id=str(n), text=text) for n, text in enumerate(SENTENCES)])
    with KnowledgeBase(kb.path) as reader:
        events = reader.stream("Who audits Initech Systems?")
        assert next(events).kind == "plan"
        kb.remove("0")
        assert list(events)[-1].answer.short.startswith("Vale LLP")
        assert "0" not in set(reader.documents().id)


def test_the_published_version_outlives_a_failed_update_however_old_it_is(kb, monkeypatch):
    kb.ingest(Document(id="a", text=SENTENCES[0]))
    drop, day = Table.drop_old_versions, timedelta(days=1)
    monkeypatch.setattr(Table, "drop_old_versions", lambda table, age: drop(table, max(age - day, timedelta(0))))
    monkeypatch.setattr(partitions, "datetime", SimpleNamespace(now=lambda zone: datetime.now(zone) + day))
    monkeypatch.setattr(writer, "derive", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        kb.ingest(Document(id="b", text=SENTENCES[1]))
    with KnowledgeBase(kb.path) as reader:
        assert [passage.document_id for passage in reader.search("Globex")] == ["a"]


def test_giving_up_the_chair_or_another_seat_leaves_a_seat(kb):
    posts = (
        "Jane Roe is a director of Acme Ltd. Jane Roe is the Chair of the Board of Acme Ltd. "
        "She is a director of Hooli GmbH."
    )
    endings = (
        "Jane Roe stepped down as Chair of the Board of Acme Ltd on 3 May 2022. "
        "She resigned from the board of Hooli GmbH on 1 June 2022."
    )
    kb.ingest(
        Document(id=date, text=text, metadata={"date": date}) for date, text in (("2020", posts), ("2022-07", endings))
    )
    assert set(kb.facts(as_of="2023").query("relation == 'DIRECTOR_OF'").object.str.rstrip(".")) == {"Acme Ltd"}
    assert kb.ask("Who is on the board of Acme?").short == ["Jane Roe"]
    assert kb.ask("Who chairs Acme?").short is None


@pytest.mark.skipif(sys.platform != "linux", reason="psutil lists a process's maps only on some systems")
def test_no_file_of_a_generation_is_open_when_it_is_deleted(kb, monkeypatch):
    held, delete = [], shutil.rmtree

    def checked(folder, *others, **options):
        files = [*psutil.Process().memory_maps(), *psutil.Process().open_files()]
        held.append([one.path for one in files if one.path.startswith(str(folder))])
        delete(folder, *others, **options)

    monkeypatch.setattr(shutil, "rmtree", checked)
    for name, owner in (("a", "Orlin"), ("b", "Vell"), ("c", "Hemp"), ("a", "Gorse")):
        kb.ingest(Document(id=name, text=f"{owner} Ltd owns 20% of Tarn Ltd."))
        kb.ask("Who owns Tarn Ltd?")
        kb.facts(), kb.entities(), kb.cypher("MATCH (n) RETURN count(n)"), kb.audit()
    kb.remove(["b"])
    assert len(held) >= 4 and not any(held)


@pytest.mark.parametrize(
    "query",
    [
        "UNWIND range(1, 100000000) AS n RETURN count(n)",
        "UNWIND range($top, 0, -1) AS n RETURN count(n)",
        "WITH 10000 AS n RETURN size(range(1, n * n))",
        "RETURN size(repeat('rope', $top))",
    ],
)
def test_a_value_that_no_timeout_could_stop_is_refused(kb, query):
    with pytest.raises(HoptrailError, match="Ask for fewer"):
        kb.cypher(query, {"top": 10**8})
