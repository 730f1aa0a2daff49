"""What only a large knowledge base does, with the thresholds brought down to a small one."""

import pytest

from hoptrail import Document, KnowledgeBase
from hoptrail.graph.stores import embedded_file
from hoptrail.graph.tables import files
from hoptrail.ingestion import derivation, writer
from hoptrail.retrieval import snapshot
from hoptrail.storage import indexes
from hoptrail.storage.record import Record

NAMES = [f"{a}{b}" for a in ("Al", "Bor", "Cor", "Dun", "El", "Fen") for b in ("wick", "ton", "mere", "ford", "by")]


def filing(name):
    text = f"{name} Mills Ltd is audited by Vale LLP. {name} Mills Ltd was founded in {1900 + NAMES.index(name)}."
    return Document(id=name, text=text)


@pytest.fixture
def large(kb, monkeypatch):
    for module, name, value in [
        (indexes, "SMALL", 10),
        (snapshot, "LARGE_CORPUS", 10),
        (indexes, "VECTOR_INDEX_FROM", 20),
        (indexes, "MOST_UNINDEXED", 6),
        (embedded_file, "PATCH_FROM", 5),
        (files, "PART_ROWS", 8),
        (derivation, "LEAST_BATCH", 8),
        (derivation, "RARITY_SAMPLE", 16),
    ]:
        monkeypatch.setattr(module, name, value)
    kb.ingest(map(filing, NAMES[:20]))
    return kb


def unindexed(kb):
    table = kb._connection.read(lambda shown: shown.searcher.record.table)
    return {index.columns[0]: table.index_stats(index.name).num_unindexed_rows for index in table.list_indices()}


def test_an_addition_touches_little_and_is_found_before_it_is_indexed(large, monkeypatch, tmp_path):
    taken, update = [], derivation.update
    monkeypatch.setattr(derivation, "update", lambda *given: taken.extend(given[2]) or update(*given))
    with monkeypatch.context() as patched:
        patched.setattr(embedded_file, "_create", None)
        large.ingest(filing(NAMES[20]))
    assert [one.id for one in taken] == [NAMES[20]] and unindexed(large)["vector"] > 0
    assert (max((large.path / "generations").iterdir()) / "mentions.arrow").stat().st_nlink == 2
    for mode in ("text", "vector"):
        assert large.search(f"{NAMES[20]} Mills", mode=mode)[0].document_id == NAMES[20]
    assert large.ask(f"Who audits {NAMES[20]} Mills?").short == "Vale LLP"

    large.ingest(map(filing, NAMES[21:]))
    assert not any(unindexed(large).values()) and large.check() == []
    with KnowledgeBase(tmp_path / "fresh") as fresh:
        fresh.ingest(map(filing, NAMES))
        rarities = [vars(one._connection.read(lambda shown: shown.rarity)) for one in (large, fresh)]
        assert large.facts().equals(fresh.facts()) and rarities[0] == rarities[1]


def test_removal_erases_text_from_every_index_and_patched_file(large):
    large.ingest(Document(id="secret", text="Zqxwv Ltd is audited by Vale LLP."))
    large.remove("secret")
    assert not any(b"zqxwv" in file.read_bytes().lower() for file in large.path.rglob("*") if file.is_file())
    assert "vector" in unindexed(large) and large.check() == []


def test_a_removal_leaves_the_version_that_it_published_and_merges_no_full_files(large, monkeypatch):
    monkeypatch.setattr(indexes, "ROWS_A_FILE", 16)
    large.ingest(map(filing, NAMES[20:]))
    large.remove(NAMES[-1])
    table = Record(large.path / "record").table
    assert table.list_versions()[0]["version"] == large._connection.folder.published().record_version
    assert table.stats()["fragment_stats"]["num_fragments"] > 1
    assert large.ask(f"Who audits {NAMES[20]} Mills?").short == "Vale LLP"


def test_the_next_writer_publishes_what_a_failed_one_committed(large, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(writer, "derive", lambda *_: 1 / 0)
        large.ingest(filing(NAMES[20]))
    large.ingest(filing(NAMES[21]))
    assert large.entity(f"{NAMES[20]} Mills Ltd") and large.check() == []


def test_hybrid_search_matches_a_word_that_most_chunks_have_only_if_nothing_else_matches(large, monkeypatch):
    assert len(large.search("Corton Mills Ltd", k=5)) == len(large.search("Corton Mills Ltd", k=5, mode="text")) == 5
    monkeypatch.setattr("hoptrail.retrieval.search.Searcher.by_vector", lambda *_: {})
    assert [passage.document_id for passage in large.search("Corton Mills Ltd")] == ["Corton"]
    assert len(large.search("Mills Ltd", k=5)) == len(large.search("Zqxwv Mills", k=5)) == 5


def test_a_hub_is_searched_and_not_listed(large, monkeypatch):
    from hoptrail.agent.lookups import ChunksOf

    monkeypatch.setattr("hoptrail.agent.lookups.VAST", 5)
    monkeypatch.setattr("hoptrail.agent.lookups.MAX_ROWS", 8)
    monkeypatch.setattr("hoptrail.agent.local.graph_hops.MOST_EDGES", 5)
    hub = large.entity("Vale LLP").id
    linked = large._connection.read(lambda shown: ChunksOf((), (hub,), "Corton", limit=3).run(shown, 10))
    assert len(linked.hits) == 3 and "Corton" in {hit.chunk.document_id for hit in linked.hits.values()}
    answer = large.ask("Which companies does Vale LLP audit?")
    assert answer.short is None and "20 facts are too many" in answer.gaps[0]


@pytest.mark.parametrize("damaged", ["facts.arrow", "uses.arrow", "graph.lbug", "names.arrow", "terms.json"])
def test_check_names_damage_and_repair_mends_it(kb, damaged):
    """The first three are put back a revision, and the others are cut short."""
    kb.ingest(filing(NAMES[0]))
    kb.ingest(filing(NAMES[1]))
    kb.close()
    old, new = sorted((kb.path / "generations").iterdir())
    (new / damaged).write_bytes((old / damaged).read_bytes()[: 9 if damaged[0] in "nt" else None])
    with KnowledgeBase(kb.path) as opened:
        assert "repair" in opened.check()[0].reason.lower()
        assert opened.check(repair=True) == [] and len(opened.facts().query("relation == 'AUDITED_BY'")) == 2
