"""What is particular to a shared Neo4j database."""

import socket
from contextlib import closing

import pytest
from graph_corpus import doc, fact, org, projection_of

from hoptrail.core.errors import GraphError
from hoptrail.graph import neo4j_store
from hoptrail.graph.neo4j_store import Neo4jStore
from hoptrail.graph.stores.base import StaleGraphError

FIRST = doc("first", fact(org("Tarn plc"), "OWNS", org("Pellam Inc.")))
SECOND = doc("second", fact(org("Tarn plc"), "OWNS", org("Wyke LLC")))
OWNED = "MATCH ()-[:OWNS]->(e:Entity) RETURN e.name ORDER BY e.name"


@pytest.fixture
def store(neo4j):
    with closing(Neo4jStore(neo4j.uri, kb_id="kb-one")) as made:
        made.publish(projection_of([FIRST]), 1)
        made.open(None, 1)
        yield made


def test_a_second_knowledge_base_is_refused_until_the_first_is_released(store, neo4j):
    with closing(Neo4jStore(neo4j.uri, kb_id="kb-two")) as other:
        for attempt in (other.check, other.release, lambda: other.publish(projection_of([SECOND]), 1)):
            with pytest.raises(GraphError, match=r"another knowledge base \(kb-one\).*release"):
                attempt()
        assert store.query(OWNED)[1] == [["Pellam Inc."]]
        store.release()
        assert neo4j.run("MATCH (n) RETURN n") == []
        other.publish(projection_of([SECOND]), 1)


def test_foreign_data_is_never_changed(store, neo4j):
    neo4j.run(
        "MATCH (ours:Entity {name: 'Pellam Inc.'}) CREATE (:Document {id: 'first', mine: true})"
        "-[:HAS_CHUNK {mine: true}]->(:Entity {id: ours.id, name: 'Mine', mine: true})-[:OWNS {mine: true}]->(ours)"
    )
    foreign = "MATCH (n {mine: true})-[r]->() RETURN labels(n), properties(n), properties(r) ORDER BY type(r)"
    before = neo4j.run(foreign)
    store.publish(projection_of([SECOND]), 2, projection_of([FIRST]))
    assert neo4j.run("MATCH (n {name: 'Pellam Inc.'}) RETURN n") == []
    store.publish(projection_of([FIRST]), 3)
    store.release()
    assert len(before) == 2
    assert neo4j.run(foreign) == before


def test_a_delta_leaves_what_did_not_change(store, neo4j):
    neo4j.run("MATCH ()-[r:OWNS]->() SET r.touched = true")
    store.publish(projection_of([FIRST, SECOND]), 2, projection_of([FIRST]))
    assert neo4j.run("MATCH ()-[r:OWNS]->() RETURN count(r), count(r.touched)") == [[2, 1]]
    with pytest.raises(StaleGraphError, match="revision 2, not 1"):
        store.query(OWNED)


def test_an_unexpected_revision_is_resynchronised(store):
    store.publish(projection_of([SECOND]), 8, projection_of([SECOND]))
    store.open(None, 8)
    assert store.query(OWNED)[1] == [["Wyke LLC"]]


def test_an_interrupted_update_is_not_read_and_is_repaired(store, monkeypatch):
    write = neo4j_store._write

    def interrupted(session, cypher, values=None):
        if "CREATE (a)-[r:`OWNS`" in cypher:
            raise KeyboardInterrupt
        return write(session, cypher, values)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(neo4j_store, "_write", interrupted)
        store.publish(projection_of([SECOND]), 2, projection_of([FIRST]))
    with pytest.raises(StaleGraphError, match="interrupted"):
        store.query(OWNED)
    store.publish(projection_of([FIRST]), 2, projection_of([FIRST]))
    store.open(None, 2)
    assert store.query(OWNED)[1] == [["Pellam Inc."]]
    assert store.query("MATCH (d:Document) RETURN d.id")[1] == [["first"]]


def test_check_names_the_cause(neo4j):
    for settings, cause in [
        ({"password": "not-the-one"}, "refused the login"),
        ({"database": "none"}, "NEO4J_DATABASE"),
    ]:
        with closing(Neo4jStore(neo4j.uri, kb_id="kb", **settings)) as store, pytest.raises(GraphError) as raised:
            store.check()
        assert cause in str(raised.value)
        assert "not-the-one" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_down_is_named(scheme):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        store = Neo4jStore(f"{scheme}://127.0.0.1:{unanswered.getsockname()[1]}", kb_id="kb")
        with closing(store), pytest.raises(GraphError, match="cannot be reached"):
            store.check()


@pytest.mark.parametrize("uri", ["neo4j://ann:hunter2@127.0.0.1", "bolt://127.0.0.1?password=hunter2", "hunter2"])
def test_credentials_in_the_uri_are_refused_without_being_repeated(uri):
    with pytest.raises(GraphError, match="NEO4J_PASSWORD") as raised:
        Neo4jStore(uri, kb_id="kb")
    assert "hunter2" not in str(raised.value)
