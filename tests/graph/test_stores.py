"""The contract that both stores keep."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from graph_corpus import doc, fact, org, person, projection_of

from hoptrail.core.errors import GraphError, QueryError
from hoptrail.graph.stores import embedded

GROUP, MARINE, YARD = org("Tarn Group plc"), org("Tarn Marine Ltd"), org('O\'Dell "Delete" Set Ltd')
REPORT = doc(
    "report",
    fact(GROUP, "OWNS", MARINE, percent=69.6, valid_from="2019-04"),
    fact(MARINE, "OWNS", YARD, percent=100 / 3, confidence=0.55),
    fact(person("Inès Okoro"), "OFFICER_OF", GROUP, role="Chief Financial Officer", valid_to="2030"),
    fact(GROUP, "ACQUIRED", org("Pellam Inc."), modality="planned"),
    date="2021-03-01",
    filer=GROUP,
)
UPDATE = doc("update", fact(GROUP, "OWNS", MARINE, percent=69.6, confidence=0.8), date="2022-03-01")
NEWS = doc("news", fact(YARD, "RELATED_TO", org("Pellam Inc."), predicate="sued"))


def show(store, docs, revision=1, previous=None):
    projection = projection_of(docs)
    store.check()
    assert isinstance(store, embedded.EmbeddedStore) or not store.shows(revision)  # which has nothing to publish
    store.publish(projection, revision, previous)
    assert store.shows(revision)
    store.open(projection, revision)
    return projection


def rows(store, cypher, **parameters):
    return store.query(cypher, parameters)[1]


def contents(store):
    found = rows(store, "MATCH (a)-[r]->(b) RETURN a, r, b") + rows(store, "MATCH (e:Entity) RETURN e")
    return sorted(repr([sorted(part.items()) for part in row]) for row in found)


@pytest.fixture
def graph(store):
    show(store, [REPORT, UPDATE, NEWS])
    return store


def test_documents_chunks_and_entities_are_linked(graph):
    cypher = (
        "MATCH (d:Document)-[:HAS_CHUNK]->(c:Chunk)-[:ABOUT]->(e:Entity) RETURN d, c.document_id, e.name, e.aliases"
    )
    document = {"_label": "Document", "id": "report", "title": "Report", "date": "2021-03-01"}
    assert graph.query(cypher) == (
        ["d", "c.document_id", "e.name", "e.aliases"],
        [[document, "report", GROUP.text, []]],
    )
    assert rows(graph, "MATCH (:Chunk)-[:MENTIONS]->(e:Entity {name: $name}) RETURN count(*)", name=YARD.text) == [[2]]


def test_only_asserted_facts_are_edges_and_every_relation_can_be_asked_for(graph):
    assert rows(graph, "MATCH ()-[r:ACQUIRED|AMENDS]->() RETURN r") == []
    assert rows(graph, "MATCH ()-[r:RELATED_TO]->() RETURN type(r), r.relation, r.predicate") == [
        ["RELATED_TO", "RELATED_TO", "sued"]
    ]


def test_an_edge_carries_all_its_evidence(graph):
    [[edge]] = rows(graph, "MATCH ()-[r:OWNS]->() WHERE r.percent = 69.6 RETURN r")
    assert edge["document_ids"] == ["report", "update"]
    assert edge["chunk_ids"] == [REPORT[1].id, UPDATE[1].id]
    assert edge["quotes"] == [edge["quote"], UPDATE[2].facts[0].quote]
    assert (edge["valid_from"], edge["first_seen"], edge["last_seen"]) == ("2019-04", "2021-03-01", "2022-03-01")


def test_every_property_survives_every_kind_of_path(store):
    chance = random.Random(7)
    names = [org(f"Holdco {number} Ltd") for number in range(60)]
    facts = [
        fact(
            names[at],
            chance.choice(["OWNS", "OWNS", "DIRECTOR_OF"]),
            names[(at + step) % len(names)],
            percent=chance.choice([None, 69.6, 100.0, chance.random() * 100]),
            confidence=chance.choice([0.9, 0.85, 1 / 3]),
            role=chance.choice([None, "Chair"]),
            valid_from=chance.choice([None, "2011"]),
        )
        for at in range(len(names))
        for step in (1, 7)
    ]
    edges = show(store, [doc("register", *facts, date="2020")]).edges.drop_columns(["subject_id", "object_id"])
    truth = {edge["id"]: edge for edge in edges.to_pylist()}
    every = ", ".join(f"r.{name}" for name in edges.column_names)
    for pattern in (
        "(a:Entity)-[r]->(b:Entity)",
        "(a:Entity {name: $name})<-[r]-(b:Entity)",
        "(a:Entity {name: $name})-[:OWNS|DIRECTOR_OF]-(:Entity)-[r:OWNS]-(b:Entity)",
        "p = (a:Entity {name: $name})-[:OWNS|DIRECTOR_OF*1..4]->(b:Entity) UNWIND relationships(p) AS r",
        "p = (a:Entity {name: $name})<-[:OWNS|DIRECTOR_OF*1..4]-(b:Entity) UNWIND relationships(p) AS r",
    ):
        found = rows(store, f"MATCH {pattern} RETURN {every}", name=names[9].text)
        assert found
        assert all(row == list(truth[row[0]].values()) for row in found), pattern


def test_paths_and_columns_have_one_shape(graph):
    columns, [[path, steps]] = graph.query("MATCH p = (:Entity)-[r:OWNS*2..2]->(:Entity) RETURN p, r AS `the steps`")
    assert columns == ["p", "the steps"]
    assert [node["name"] for node in path["nodes"]] == [GROUP.text, MARINE.text, YARD.text]
    assert path["relationships"] == steps
    assert [(step["_type"], step["percent"]) for step in steps] == [("OWNS", 69.6), ("OWNS", 100 / 3)]
    columns, [totals] = graph.query("MATCH (e:Entity) RETURN count(*), sum(e.mentions) ORDER BY count(*)")
    assert columns == ["count(*)", "sum(e.mentions)"]
    assert [type(total) for total in totals] == [int, int]


def test_one_query_takes_any_parameters(graph):
    cypher = "MATCH (e:Entity) WHERE e.name IN $names MATCH (e)-[r:OWNS]->(o:Entity) RETURN o.name ORDER BY o.name"
    for names, expected in [([GROUP.text], [MARINE]), ([], []), ((GROUP.text, MARINE.text), [YARD, MARINE])] * 2:
        assert rows(graph, cypher, names=names, unused=1) == [[each.text] for each in expected]
    with pytest.raises(QueryError, match=r"\$names"):
        graph.query(cypher)
    with pytest.raises(QueryError, match="holds a object"):
        graph.query(cypher, {"names": object()})


def test_updates_equal_a_fresh_build(store):
    previous = None
    for step, docs in enumerate([[REPORT], [REPORT, UPDATE, NEWS], [UPDATE, NEWS], []]):
        previous = show(store, docs, 2 * step + 1, previous)
        updated = contents(store)
        show(store, docs, 2 * step + 2)
        assert updated == contents(store)
        assert bool(updated) == bool(docs)


def test_threads_share_a_store(graph):
    def name_of(name):
        return rows(graph, "MATCH (e:Entity {name: $name}) RETURN e.name", name=name)[0][0]

    names = [GROUP.text, MARINE.text, YARD.text] * 30
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(name_of, names)) == names


def test_limits_raise_rather_than_cut_short(graph):
    assert graph.query("WITH 2 AS n RETURN range(0, n * 2, n)") == (["range(0, n * 2, n)"], [[[0, 2, 4]]])
    assert len(graph.query("UNWIND range(1, 10) AS n RETURN n", max_rows=10)[1]) == 10
    with pytest.raises(QueryError, match="more than 9 rows"):
        graph.query("UNWIND range(1, 10) AS n RETURN n", max_rows=9)
    endless = ", ".join(f"(n{at}:Entity)" for at in range(18))
    lengths = " + ".join(f"size(n{at}.name)" for at in range(18))
    with pytest.raises(QueryError, match="timeout"):
        graph.query(f"MATCH {endless} WHERE {lengths} = 1 RETURN count(*)", timeout=0.2)
    assert rows(graph, "RETURN 1") == [[1]]


def test_mistakes_are_query_errors(graph):
    for cypher in ("MATCH (e:Entity) RETURN", "RETURN nothing", "RETURN no_such_function(1)"):
        with pytest.raises(QueryError, match="failed"):
            graph.query(cypher)
    graph.close()
    with pytest.raises(GraphError, match="not open"):
        graph.query("RETURN 1")


def test_reads_that_look_like_writes_are_answered(graph):
    for cypher, expected in {
        "RETURN 'Delete Set Ltd; CREATE (n)' AS name": "Delete Set Ltd; CREATE (n)",
        r"RETURN 'it\'s // not /* a comment'": "it's // not /* a comment",
        "/** DROP **/ RETURN // it's no DELETE\n 1;": 1,
        "WITH 1 AS `create; me` RETURN `create; me`": 1,
        "WITH {load: 1, copy: 2} AS import RETURN import.load + import.copy AS export ORDER BY export": 3,
        "MATCH (use:Entity) WHERE use.name CONTAINS 'Set' RETURN count(use) AS merge": 1,
    }.items():
        assert rows(graph, cypher) == [[expected]], cypher


def test_writes_and_file_access_are_refused(graph, tmp_path):
    secret, leak = tmp_path / "secret.csv", tmp_path / "leak.csv"
    secret.write_text("a\n1\n")
    before = contents(graph)
    for cypher in (
        "MATCH (e:Entity) DETACH DELETE e",
        "MATCH (e:Entity) SET e.name = 'x' RETURN e",
        "COMMIT; CREATE (:Entity {id: 'x'})",
        f"LOAD FROM '{secret}' RETURN *",
        f"WITH 1 AS one LOAD CSV FROM '{secret.as_uri()}' AS line RETURN line",
        f"COPY (MATCH (e:Entity) RETURN e.name) TO '{leak}'",
        f"EXPORT DATABASE '{leak}'",
    ):
        with pytest.raises(QueryError, match="refused"):
            graph.query(cypher)
    assert contents(graph) == before
    assert not leak.exists()


def test_the_embedded_store_takes_no_write_even_past_the_guard(monkeypatch):
    with closing(embedded.EmbeddedStore()) as store:
        show(store, [REPORT])
        with monkeypatch.context() as unguarded, pytest.raises(QueryError, match="read-only"):
            unguarded.setattr(embedded, "bounded", lambda _: "MATCH (e:Entity) SET e.name = 'x' RETURN e.name")
            store.query("RETURN 1")
        assert store.query("MATCH (e:Entity {name: 'x'}) RETURN e")[1] == []
