"""What only a large knowledge base does, with the thresholds brought down to a small one."""

import pytest

from hoptrail import Document, KnowledgeBase
from hoptrail.graph.tables import files
from hoptrail.ingestion import derivation, writer
from hoptrail.retrieval import snapshot
from hoptrail.storage import partitions
from hoptrail.storage.record import Record

NAMES = [f"{a}{b}" for a in ("Al", "Bor", "Cor", "Dun", "El", "Fen") for b in ("wick", "ton", "mere", "ford", "by")]


def filing(name):
    text = f"{name} Mills Ltd is audited by Vale LLP. {name} Mills Ltd was founded in {1900 + NAMES.index(name)}."
    return Document(id=name, text=text)


@pytest.fixture
def large(kb, monkeypatch):
    for module, name, value in [
        (partitions, "SMALL", 10),
        (snapshot, "LARGE_CORPUS", 10),
        (partitions, "VECTOR_INDEX_FROM", 20),
        (partitions, "MOST_UNINDEXED", 6),
        (partitions, "LEAST_ROWS", 16),
        (files, "PART_ROWS", 8),
        (files, "NARROW_FACTOR", 1),
        (derivation, "LEAST_BATCH", 8),
        (derivation, "RARITY_SAMPLE", 16),
    ]:
        monkeypatch.setattr(module, name, value)
    kb.ingest(map(filing, NAMES[:20]))
    return kb


def unindexed(kb):
    table = kb._connection.read(lambda shown: shown.record.table.dataset)
    return {index.field_names[0]: table.count_rows() - index.num_rows_indexed for index in table.describe_indices()}


def files_of(kb):
    return {file for part in ("data", "_indices") for file in (kb.path / "record/record.lance" / part).iterdir()}


def test_an_addition_touches_little_and_is_found_before_it_is_indexed(large, monkeypatch, tmp_path):
    taken, update = [], derivation.update
    monkeypatch.setattr(derivation, "update", lambda *given: taken.extend(given[2]) or update(*given))
    large.ingest(filing(NAMES[20]))
    assert [one.id for one in taken] == [NAMES[20]] and unindexed(large)["vector"] > 0
    assert (max((large.path / "generations").iterdir()) / "mentions.arrow").stat().st_nlink == 2
    for mode in ("text", "vector"):
        assert large.search(f"{NAMES[20]} Mills", mode=mode)[0].document_id == NAMES[20]
    assert large.ask(f"Who audits {NAMES[20]} Mills?").short == "Vale LLP"

    large.ingest(map(filing, NAMES[21:]))
    behind = {column for column, rows in unindexed(large).items() if rows}
    assert behind <= {"vector"} and large.check() == []  # a partition with few vectors gets no index of them
    with KnowledgeBase(tmp_path / "fresh") as fresh:
        fresh.ingest(map(filing, NAMES))
        rarities = [vars(one._connection.read(lambda shown: shown.rarity)) for one in (large, fresh)]
        assert large.facts().equals(fresh.facts()) and rarities[0] == rarities[1]


@pytest.mark.parametrize("later", [0, 10])
@pytest.mark.parametrize("change", ["remove", "edit"])
def test_erased_text_is_in_no_file_whether_or_not_it_was_indexed(large, change, later):
    large.ingest(Document(id="secret", text="Zqxwv Ltd is audited by Vale LLP."))
    large.tag("secret", add="deal")
    large.ingest(map(filing, NAMES[20 : 20 + later]))
    large.remove("secret") if change == "remove" else large.ingest(Document(id="secret", text="Nothing."))
    assert not any(b"zqxwv" in file.read_bytes().lower() for file in large.path.rglob("*") if file.is_file())
    # Files are compressed, so each must also be shown to belong to a partition that never had the text.
    table = Record(large.path / "record").table.dataset
    fragments = table.get_fragments()
    segments = [one for index in table.describe_indices() for one in index.segments]
    assert not any(one.num_deletions for one in fragments) and len(table.versions()) == 1
    assert {tuple(one.fragment_ids) for one in segments} == {(one.fragment_id,) for one in fragments}
    used = {one.uuid for one in segments} | {file.path for one in fragments for file in one.data_files()}
    assert {file.name for file in files_of(large) if file.is_file() or any(file.rglob("*.*"))} == used
    assert "vector" in unindexed(large) and large.check() == []


def test_a_removal_rewrites_one_partition_and_search_ranks_as_if_there_were_none(large, tmp_path, monkeypatch):
    large.ingest(map(filing, NAMES[20:]))
    large.remove(NAMES[-1])
    before = files_of(large)
    large.remove(NAMES[0])
    assert len(before - files_of(large)) == 1 + len(unindexed(large)) < len(before) / 3
    assert large.ask(f"Who audits {NAMES[20]} Mills?").short == "Vale LLP"
    monkeypatch.setattr(partitions, "LEAST_ROWS", 1000)
    with KnowledgeBase(tmp_path / "fresh") as fresh:
        fresh.ingest(map(filing, NAMES[1:-1]))
        found = [one.search("Corton or Elby, founded in 1903", k=3, mode="text") for one in (large, fresh)]
        assert [(one.chunk_id, pytest.approx(one.score)) for one in found[0]] == [
            (one.chunk_id, one.score) for one in found[1]
        ]
        rarities = [vars(one._connection.read(lambda shown: shown.rarity)) for one in (large, fresh)]
        assert rarities[0] == rarities[1]


def test_partitions_grow_with_the_record_and_stay_when_it_shrinks(large, monkeypatch):
    def sizes():
        return {
            one.fragment_id: one.count_rows() for one in Record(large.path / "record").table.dataset.get_fragments()
        }

    assert max(sizes().values()) <= 16
    monkeypatch.setattr(partitions, "PARTITIONS", 2)
    large.ingest(map(filing, NAMES[20:]))
    before = sizes()
    assert 16 < max(before.values()) <= sum(before.values()) / 2
    monkeypatch.setattr(partitions, "PARTITIONS", 40)  # as if most of the rows had gone
    large.remove(NAMES[0])
    assert max(before, key=before.get) in sizes()


def test_removing_every_document_leaves_no_index_and_an_empty_search(large):
    large.remove(NAMES[:20])
    assert large.search("Corton Mills") == [] and not unindexed(large)
    assert not any(b"corton" in file.read_bytes().lower() for file in large.path.rglob("*") if file.is_file())


def test_lancedb_opens_and_searches_the_record(large):
    import lancedb

    found = lancedb.connect(large.path / "record").open_table("record").search("Corton", query_type="fts")
    assert [row["document_id"] for row in found.select(["document_id", "_score"]).to_list()] == ["Corton"]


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


@pytest.mark.parametrize("damaged", ["facts.arrow", "uses.arrow", "names.arrow", "terms.json"])
def test_check_names_damage_and_repair_mends_it(kb, damaged):
    """The first two are put back a revision, and the others are cut short."""
    kb.ingest(filing(NAMES[0]))
    kb.ingest(filing(NAMES[1]))
    kb.close()
    old, new = sorted((kb.path / "generations").iterdir())
    (new / damaged).write_bytes((old / damaged).read_bytes()[: 9 if damaged[0] in "nt" else None])
    with KnowledgeBase(kb.path) as opened:
        assert "repair" in opened.check()[0].reason.lower()
        assert opened.check(repair=True) == [] and len(opened.facts().query("relation == 'AUDITED_BY'")) == 2
