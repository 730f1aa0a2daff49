"""An update that resolves only some families comes out as resolving everything at once does."""

import random
from contextlib import closing
from dataclasses import replace

import pyarrow as pa
import pytest

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.entities import Decision
from hoptrail.core.facts import Extraction, Fact, Mention, Name
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.graph.projection.update import Derived, documents_ruled_on, update
from hoptrail.graph.query import lookups
from hoptrail.graph.resolution import incremental, mention_sampling
from hoptrail.graph.resolution.rulings import NameKey, encode
from hoptrail.graph.stores.embedded import EmbeddedStore

# Names that are made to collide, by every rule of resolution.
COMPANIES = ["Tarn Marine Systems Inc.", "TARN MARINE SYSTEMS", "Tarn Marine Systems LLC", "TMS", "Tarn", "Wyke Ltd"]
COMPANIES += [
    "Wyke",
    "Wyke Company",
    "Wyke Company Limited",
    "Wykeco",
    "Lumen Inc.",
    "The Lumen",
    "Vale LLP",
    "Crane LLP",
]
PEOPLE = [
    "Robert Quill",
    "Bob Quill",
    "R. Quill",
    "Quill Robert",
    "Robert T. Quill",
    "Robert A. Quill",
    "Mara Wyke",
    "Wyke",
]
PLACES = ["Eastmere", "Eastmere, Norland", "East Mere", "Norland"]
RELATIONS = {
    "OWNS": (COMPANIES, COMPANIES),
    "AUDITED_BY": (COMPANIES, COMPANIES),
    "COMPETES_WITH": (COMPANIES, COMPANIES),
    "FORMERLY_KNOWN_AS": (COMPANIES, COMPANIES),
    "OFFICER_OF": (PEOPLE, COMPANIES),
    "DIRECTOR_OF": (PEOPLE, COMPANIES),
    "HEADQUARTERED_IN": (COMPANIES, PLACES),
    "RELATED_TO": (PEOPLE, PLACES),
}


def name(chance, pool):
    kind = {id(COMPANIES): "organization", id(PEOPLE): "person", id(PLACES): "place"}[id(pool)]
    return Name(
        text=chance.choice(pool),
        type=kind if chance.random() < 0.85 else chance.choice(["person", "organization", "place", "other"]),
        scope=chance.choice([""] * 18 + ["@document", "1965"]),
        identifier=chance.choice([""] * 18 + ["cik:1", "cik:2"]),
    )


def fact(chance):
    relation = chance.choice(list(RELATIONS))
    subject, target = (name(chance, pool) for pool in RELATIONS[relation])
    return Fact(
        subject=subject,
        relation=relation,
        object=target,
        predicate="is tied to",
        quote=f"quote {chance.randrange(3)}",
        confidence=0.8,
        modality=chance.choice(["asserted"] * 5 + ["terminated", "planned"]),
        percent=chance.choice([None, 0.5, 60.0]) if relation == "OWNS" else None,
        role=chance.choice(["CFO", "Chair and CEO", None]) if relation.endswith("R_OF") else None,
        valid_from=chance.choice([None, None, "2019", "2022"]),
    )


def document(chance, document_id):
    date, filer = chance.choice([None, "2018", "2020", "2023"]), chance.choice(["", *COMPANIES[:6]])
    chunks = []
    for position in range(chance.randrange(3)):
        mentions = [Mention(name=(one := name(chance, chance.choice([COMPANIES, PEOPLE]))), surface=one.text)]
        mentions += [Mention(name=name(chance, COMPANIES), surface=chance.choice(["TMS", "Wyke"]), via="alias")][
            : chance.randrange(2)
        ]
        about = [Name(text=filer, type="organization")] if filer else []
        found = Extraction(about=about, mentions=mentions, facts=[fact(chance) for _ in range(chance.randrange(3))])
        chunks.append(
            (Chunk(id=f"{document_id}{position}", document_id=document_id, position=position, text=""), found)
        )
    return Manifest(id=document_id, date=date, subject=filer, hash=str(chance.random())), chunks


def decision(chance, derived):
    kind, keys = chance.choice(["merge", "split", "reject"]), derived.incremental.statements["key"].to_pylist()
    if kind == "reject":
        return Decision(kind=kind, targets=chance.sample(keys, min(len(keys), 1)))
    sides = [encode([NameKey(text, "") for text in chance.sample(COMPANIES + PEOPLE, 2)]) for _ in range(2)]
    return Decision(kind=kind, targets=sides if kind == "merge" else sides[:1])


def step(derived, corpus, changed, decisions):
    present = [corpus[one] for one in sorted(changed) if one in corpus]
    chunks = [pair for _, pairs in present for pair in pairs]
    return update(
        derived, set(changed) - corpus.keys(), [one for one, _ in present], chunks, decisions, DEFAULT_ONTOLOGY
    )


def twin(mould, document_id, mentions=1):
    """A document that says the same, though it may say the names more often."""
    manifest, chunks = mould
    return manifest.model_copy(update={"id": document_id, "hash": document_id}), [
        (
            chunk.model_copy(update={"id": f"{document_id}/{chunk.position}", "document_id": document_id}),
            found.model_copy(update={"mentions": found.mentions * mentions}),
        )
        for chunk, found in chunks
    ]


def history(seed, steps, copies=0):
    """After each random change: the result of the update, its delta, and the result of starting afresh."""
    chance, decisions = random.Random(seed), []
    moulds = [document(chance, "mould") for _ in range(copies // 8)]
    ids = [*"abcdefghijkl", *(f"{chance.choice('bcdefghijk')}{number}" for number in range(copies))]
    corpus = {one: twin(chance.choice(moulds), one, chance.choice([1, 3])) for one in ids[12:]}
    empty = Derived.empty(DEFAULT_ONTOLOGY)
    derived = step(empty, corpus, corpus.keys(), decisions)[0]
    for _ in range(steps):
        changed = set(chance.sample(ids, chance.choice([1, 1, 2])))
        for one in sorted(changed):
            corpus.pop(one, None) if chance.random() < 0.2 else corpus.update({one: document(chance, one)})
        if chance.random() < 0.1:
            decisions.append(decision(chance, derived))
            changed |= documents_ruled_on(derived.incremental, decisions[-1:])
        derived, delta = step(derived, corpus, changed, decisions)
        yield derived, delta, step(empty, corpus, corpus.keys(), decisions)[0]


@pytest.mark.parametrize("seed", range(8))
def test_any_history_equals_a_fresh_build(seed, monkeypatch):
    monkeypatch.setattr("hoptrail.graph.tables.splicing._SORT_SHARE", seed % 2 * 100)
    monkeypatch.setattr("hoptrail.graph.tables.splicing._ROWS_A_SLICE", seed % 3 * 2)
    for derived, _, fresh in history(seed, 25):
        assert derived.projection.differences(fresh.projection) == []
        assert derived.incremental.differences(fresh.incremental) == []


@pytest.mark.parametrize("seed", range(6))
def test_a_history_among_twins_equals_a_fresh_build(seed, monkeypatch):
    monkeypatch.setattr(mention_sampling, "LEAST_TWINS", 3)
    for derived, _, fresh in history(seed, 12, copies=40):
        assert derived.projection.differences(fresh.projection) == []
        assert derived.incremental.differences(fresh.incremental) == []


def naming(document_id, text, kind, times=1):
    found = Extraction(mentions=[Mention(name=Name(text=text, type=kind), surface=text)] * times)
    return Manifest(id=document_id, hash=document_id), [
        (Chunk(id=document_id, document_id=document_id, position=0, text=""), found)
    ]


@pytest.mark.parametrize(
    ("text", "kind", "times", "is_local"),
    [
        ("Eastmere", "place", 1, True),
        ("Eastmere", "person", 150, True),  # outvoted, but only if the twins that are left out have their say
        ("Eastmere", "person", 250, False),
        ("EASTMERE", "place", 1, True),
        ("EastMere", "place", 250, False),  # the entity takes this spelling
    ],
)
def test_a_name_that_many_documents_use_is_resolved_in_few(text, kind, times, is_local, monkeypatch):
    corpus = {f"d{number:03}": naming(f"d{number:03}", "Eastmere", "place") for number in range(200)}
    empty = Derived.empty(DEFAULT_ONTOLOGY)
    before = step(empty, corpus, corpus.keys(), [])[0]
    corpus["new"] = naming("new", text, kind, times)
    fresh, sizes, resolve = step(empty, corpus, corpus.keys(), [])[0], [], incremental.resolve
    monkeypatch.setattr(incremental, "resolve", lambda uses, *rest: sizes.append(len(uses)) or resolve(uses, *rest))
    after = step(before, corpus, ["new"], [])[0]
    assert (max(sizes) < 10) == is_local
    assert after.projection.differences(fresh.projection) == after.incremental.differences(fresh.incremental) == []


def test_the_embedded_store_loads_the_rows_after_an_empty_batch():
    *_, (derived, _, _) = history(3, 12)
    edges = derived.projection.edges
    batches = [part for batch in edges.to_batches(1) for part in (batch.slice(0, 0), batch.slice(0, 0), batch)]
    with closing(EmbeddedStore()) as store:
        store.open(replace(derived.projection, edges=pa.Table.from_batches(batches)), 0)
        assert store.query("MATCH (:Entity)-[r]->(:Entity) RETURN count(r)")[1] == [[len(edges)]]


def contents(store, projection, revision):
    store.open(projection, revision)
    queries = [f"MATCH (n:{label}) RETURN n" for label in ("Document", "Chunk", "Entity")]
    queries += ["MATCH (a)-[r]->(b) RETURN a.id, r, b.id", "MATCH (b:Entity)<-[r:OWNS*1..2]-(a) RETURN a.id, r, b.id"]
    rows = [store.query(query)[1] for query in queries]
    return [
        sorted(repr([sorted(c.items()) if isinstance(c, dict) else _plain(c) for c in row]) for row in r) for r in rows
    ]


def _plain(cell):
    return [sorted(one.items()) for one in cell] if isinstance(cell, list) else cell


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_a_patched_store_equals_one_written_whole(store):
    previous = None
    for revision, (derived, delta, _) in enumerate(history(3, 12)):
        store.publish(derived.projection, revision, previous, [delta])
        previous = derived.projection
    patched = contents(store, previous, revision)
    store.publish(previous, 99)
    assert patched == contents(store, previous, 99) and all(patched)


def test_a_lookup_gives_the_rows_of_its_cypher(store):
    *_, (derived, _, _) = history(3, 12)
    shown = derived.projection
    store.publish(shown, 0)
    store.open(shown, 0)
    ids = shown.entities["id"].to_pylist()[1:]
    relations = sorted(set(shown.edges["relation"].to_pylist()))
    chunk, entity = shown.mentions.to_pylist()[0].values()
    for lookup in (
        lookups.claims_along([lookups.Leg(one, outward, tuple(ids)) for one in relations for outward in (True, False)]),
        lookups.chunks_linked_to(ids, ids[::2]),
        lookups.links_among("MENTIONS", entity, [chunk, "unknown"]),
        lookups.edges_around(ids),
        lookups.edges_around(ids, relations[:2], limit=2),
        lookups.holders_of(ids),
    ):
        columns, rows = store.query(lookup.cypher, lookup.parameters)
        expected = sorted(repr(sorted(zip(columns, row, strict=True))) for row in rows)
        for found in (lookup.scan(shown), store.look_up(lookup)):
            assert sorted(repr(sorted(row.items())) for row in found) == expected != []
    assert store.look_up(lookups.chunks_linked_to((), ())) == []
