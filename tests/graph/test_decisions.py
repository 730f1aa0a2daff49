import pytest
from graph_corpus import alias, catalog_of, doc, fact, org, person

from hoptrail.core.errors import HoptrailError
from hoptrail.graph.decisions import merge_decision, reject_decision, split_decision

TARN, WYKE, ANN = org("Tarn plc"), org("Wyke Radio Ltd"), person("Ann Roe")


def documents(folder="", *extra):
    return [
        doc(f"{folder}a", fact(ANN, "OFFICER_OF", TARN), org("Tarn"), *extra),
        doc(f"{folder}b", fact(ANN, "DIRECTOR_OF", WYKE), alias(WYKE, "WRL"), org("WYKE RADIO LIMITED"), *extra),
        doc(f"{folder}c", fact(org("Lumen Inc."), "FORMERLY_KNOWN_AS", org("Pellam Inc.")), *extra),
    ]


@pytest.fixture
def after(tmp_path):
    return lambda *decisions, docs=None: catalog_of(tmp_path, docs or documents(), decisions)


def test_a_merge_survives_edits_and_moves_and_is_explained(after):
    merge = merge_decision(after(), "Tarn", "WRL", "one company")
    catalog = after(merge, docs=documents("moved/", org("Brask GmbH")))
    assert catalog.entity("Tarn") == catalog.entity("WRL")
    explained = catalog.explain(catalog.entity("Tarn").id)
    assert set(explained[explained.rule == "merged by a user"].quote) == {"one company"}
    assert after(merge, docs=documents()[:1]).entity("Tarn").aliases == ["Tarn"]


def test_the_later_decision_wins(after):
    merge = merge_decision(after(), "Tarn", "WRL", "")
    split = split_decision(after(merge), WYKE.text, reason="")
    assert after(merge, split).entities().equals(after().entities())
    again = after(merge, split, merge)
    assert again.entity("Tarn") == again.entity("WRL")


def test_a_split_detaches_a_name(after):
    catalog = after(split_decision(after(), "Tarn", reason="the lake"))
    assert catalog.entity("Tarn") != catalog.entity("Tarn plc")


def test_a_split_in_one_document_takes_its_facts_along_and_survives_a_move(after):
    split = split_decision(after(), "Ann Roe", document_id="b", reason="a namesake")
    for docs in (documents(), documents("moved/"), documents("", org("Brask GmbH"))):
        catalog = after(split, docs=docs)
        facts = catalog.facts()
        assert facts[facts.subject == ANN.text].subject_id.nunique() == 2
    namesakes = [entity.id for entity in after(split).lookup("Ann Roe")]
    assert after().entity("Ann Roe").id in namesakes
    assert len(after(split, merge_decision(after(split), *namesakes, "")).lookup("Ann Roe")) == 1


def test_a_rejected_fact_stays_out_and_its_merge_is_undone(after):
    facts = after().facts()
    reject = reject_decision(after(), facts[facts.relation == "FORMERLY_KNOWN_AS"].id.item(), "misread")
    catalog = after(reject, docs=documents("moved/", org("Brask GmbH")))
    assert sorted(catalog.facts().relation) == ["DIRECTOR_OF", "OFFICER_OF"]
    assert catalog.entity("Lumen") != catalog.entity("Pellam")


@pytest.mark.parametrize(
    ("decide", "cause"),
    [
        (lambda catalog: merge_decision(catalog, "Tarn", "Nobody", ""), "No entity"),
        (lambda catalog: merge_decision(catalog, "Tarn", "Tarn plc", ""), "already one entity"),
        (lambda catalog: split_decision(catalog, "Nobody"), "No entity"),
        (lambda catalog: split_decision(catalog, "Ann Roe"), "give document_id"),
        (lambda catalog: split_decision(catalog, "Ann Roe", document_id="c"), "does not write"),
        (lambda catalog: split_decision(catalog, "Ann Roe", document_id="z"), "No document"),
        (lambda catalog: reject_decision(catalog, "0" * 20, ""), "No fact"),
    ],
)
def test_a_decision_that_cannot_be_made_says_why(after, decide, cause):
    with pytest.raises(HoptrailError, match=cause):
        decide(after())
