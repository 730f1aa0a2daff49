import pytest
from graph_corpus import alias, catalog_of, doc, fact, org, person, place, work

from hoptrail.core.entities import AmbiguousEntityError
from hoptrail.core.errors import GraphError, HoptrailError
from hoptrail.graph.query.catalog import Catalog

TARN = org("Tarn Marine Systems Corporation")
DOCS = [
    doc(
        "report",
        alias(TARN, "TMS"),
        fact(person("Inès T. Okoro"), "OFFICER_OF", TARN, role="CFO"),
        fact(TARN, "ACQUIRED", org("Pellam, Inc."), modality="planned"),
        *map(org, ["Wyke Ltd", "Wyke LLC", "Brask Holt", "The", "Grey Salt"]),
        date="2020",
        filer=TARN,
    ),
    doc("old film", about=work("Harbour", "1965 film")),
    doc("new film", about=work("Harbour", "2001 film")),
    doc("review", work("Harbour"), org("TMS"), org("Wyke")),
    doc("novel", about=work("It")),
    doc("song", about=work("Salt Road")),
    doc("town", about=place("Eastmere, Norland")),
]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return catalog_of(tmp_path_factory.mktemp("catalog"), DOCS)


@pytest.mark.parametrize(
    ("asked", "name"),
    [
        ("the tarn marine systems corp.", TARN.text),
        ("Tarn Marine Systems", TARN.text),
        ("tms", TARN.text),
        ("Pellam", "Pellam, Inc."),
        ("Pellam's", "Pellam, Inc."),
        ("Wyke, L.L.C.", "Wyke LLC"),
        ("Brask Holt GmbH", "Brask Holt"),
        ("Ines Okoro", "Inès T. Okoro"),
        ("Okoro, Inès Tove", "Inès T. Okoro"),
        ("Eastmere", "Eastmere, Norland"),
    ],
)
def test_names_are_matched_forgivingly(catalog, asked, name):
    entity = catalog.entity(asked)
    assert entity.name == name
    assert catalog.lookup(entity.id) == catalog.get([entity.id, "no such id"]) == [entity]


@pytest.mark.parametrize("asked", ["Pellam LLC", "Inès B. Okoro", "Nobody", "", "'; --"])
def test_a_name_that_contradicts_is_unknown(catalog, asked):
    assert catalog.entity(asked) is None


@pytest.mark.parametrize("asked", ["Wyke", "Harbour"])
def test_an_ambiguous_name_lists_its_candidates(catalog, asked):
    with pytest.raises(AmbiguousEntityError) as raised:
        catalog.entity(asked)
    assert len(raised.value.candidates) == 3


def test_a_qualifier_picks_a_scope(catalog):
    assert catalog.entity("Harbour (1965 film)").aliases == catalog.entity("Harbour (1965)").aliases
    assert catalog.entity("Harbour (1965)") != catalog.entity("Harbour (2001 film)")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Is INES OKORO Tarn Marine Systems Corp.'s CFO, or TMS’s?", ["INES OKORO", "Tarn Marine Systems Corp", "TMS"]),
        ("The harbour at Eastmere is not in Harbour (1965 film).", ["Eastmere", "Harbour (1965 film)"]),
        ("It is odd. Who wrote It?", ["It"]),
        ("Who sang Grey Salt Road?", ["Salt Road"]),
        ("", []),
    ],
)
def test_spot(catalog, text, expected):
    assert [text[spot.start : spot.end] for spot in catalog.spot(text)] == expected


def test_spot_gives_all_namesakes_with_titles_first(catalog):
    [spot] = catalog.spot("Who directed Harbour?")
    assert [catalog.chunk_counts(entity.id) for entity in spot.entities] == [(0, 1), (0, 1), (1, 0)]


def test_facts_and_claims(catalog):
    facts = catalog.facts()
    assert sorted(facts.modality) == ["asserted", "planned"]
    assert list(facts.page) == [1, 1]
    assert list(catalog.facts(as_of="2021").subject) == ["Inès T. Okoro"]
    assert list(catalog.facts(as_of="2019").columns) == list(facts.columns)
    assert catalog.facts(as_of="2019").empty
    [claim] = catalog.claims([catalog.entity("Pellam").id], ["planned", "negated"])
    assert (claim["subject"], claim["relation"]) == (TARN.text, "ACQUIRED")


def test_explain_gives_the_rule_and_its_source(catalog):
    rows = catalog.explain(catalog.entity("TMS").id).set_index(["name", "document_id"])
    assert rows.loc[("TMS", "report"), "rule"] == "defined alias"
    assert rows.loc[("TMS", "report"), "quote"] in DOCS[0][1].text
    assert tuple(rows.loc[("TMS", "review"), ["rule", "joined_to"]]) == ("alias defined elsewhere", TARN.text)
    with pytest.raises(HoptrailError, match="No entity"):
        catalog.explain("no such id")


def test_an_empty_or_missing_graph(tmp_path):
    empty = catalog_of(tmp_path, [])
    assert (empty.spot("Tarn"), empty.lookup("Tarn"), len(empty.entities()), len(empty.facts("2020"))) == ([], [], 0, 0)
    with pytest.raises(GraphError, match="cannot be read"):
        Catalog(tmp_path / "missing")
