import random

import pytest
from graph_corpus import alias, catalog_of, doc, fact, org, person, place, projection_of, work

from hoptrail.core.facts import DOCUMENT_SCOPE, Mention, Name

TARN = org("Tarn Marine Systems, Inc.")


def groups(*docs):
    """The entities, each as its display name and the set of (document, written name) that it gathers."""
    projection = projection_of(docs)
    names = {row["id"]: row["name"] for row in projection.entities.to_pylist()}
    return {
        (row["document_id"], row["name"]): (row["entity_id"], names[row["entity_id"]])
        for row in projection.names.to_pylist()
    }


def resolved(a, b, *, employer=False):
    """The display name if `a` in one document and `b` in another are one entity, else None."""
    first, second = ([fact(name, "OFFICER_OF", TARN)] if employer else [name] for name in (a, b))
    found = groups(doc("a", *first), doc("b", *second))
    return found["a", a.text][1] if found["a", a.text] == found["b", b.text] else None


@pytest.mark.parametrize(
    ("full", "other"),
    [
        (org("Wyke Corporation"), org("WYKE CORP.")),
        (org("Wyke Corporation"), org("Wyke")),
        (org("Wyke Corporation"), Name(text="WYKE CORPORATION", type="person")),
        (org("Brask Holt L.P."), org("BraskHolt")),
        (org("Brask & Holt Company Limited"), org("THE BRASK AND HOLT CO., LTD.")),
        (org("Brask Holt Company Limited"), org("Brask Holt Company")),
        (org("Société Verdane S.A."), org("Societe Verdane")),
        (org("Verdane S.p.A."), org("VERDANE SPA")),
        (org("Wyke Bank, N.A."), org("WYKE BANK, NATIONAL ASSOCIATION")),
        (person("Mara T. Quill"), person("Mara Quill")),
        (person("Mara T. Quill"), person("Quill Mara T.")),
        (person("Mara Quill"), person("Quill, Mara")),
        (person("Mara Quill"), person("Dr. Mara Quill, Ph.D.")),
        (org("Wyke Corporation", identifier="cik:0042"), org("WYKE INDS", identifier="CIK:42")),
    ],
    ids=lambda name: name.text,
)
def test_spellings_of_one_name_merge_under_the_best(full, other):
    assert resolved(full, other) == resolved(other, full) == full.text


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (org("Wyke Ltd"), org("Wyke LLC")),
        (org("Wyke Holdco I"), org("Wyke Holdco II")),
        (org("Fund 1-1 LP"), org("Fund 11 LP")),
        (org("Wyke Corporation"), org("Wyke Oil Corporation")),
        (org("Wyke Inc.", identifier="cik:1"), org("Wyke Inc.", identifier="cik:2")),
        (org("Lakeside Spa"), org("Lakeside")),
        (org("Norland Inc."), place("Norland")),
        (place("Eastmere, NV"), org("Eastmere")),
        (place("East Mere"), place("Eastmere")),
        (org("Wyke PC"), org("Wyke")),
        (org("Shipping Company"), org("Shipping")),
        (person("Owen Tove I"), person("Tove Owen")),
        (org("Mara Quill Company"), person("Mara Quill")),
        (org("Customer A", scope=DOCUMENT_SCOPE), org("Customer A", scope=DOCUMENT_SCOPE)),
        (work("Harbour", "1965 film"), work("Harbour", "2001 film")),
        (work("The Harbour"), work("Harbour")),
        (person("Mara T. Quill"), person("Mara J. Quill")),
        (person("Owen Quill Jr."), person("Owen Quill, Sr.")),
        (person("Owen Quill Jr."), person("Owen Quill")),
        (person("Paul Quill"), person("Paula Quill")),
        (person("Mario Quill"), person("Maria Quill")),
        (person("Larry Quill"), person("Harry Quill")),
    ],
    ids=lambda name: name.text,
)
def test_look_alikes_stay_apart_even_at_one_company(a, b):
    assert resolved(a, b, employer=True) is None


@pytest.mark.parametrize(
    ("full", "other"),
    [
        ("Robert A. Quill", "Bob A. Quill"),
        ("Gregory Quill", "GREG QUILL"),
        ("Phillip Quill", "Philip Quill"),
        ("Mara Quill", "M. Quill"),
        ("Mara Quill", "QUILL MARA"),
        ("Mara Tove Quill", "Mara Quill"),
        ("Mara Quill", "Quill Mara Tove"),
    ],
)
def test_weaker_likenesses_need_a_shared_organisation(full, other):
    assert resolved(person(full), person(other)) is None
    assert resolved(person(full), person(other), employer=True) == full


def test_two_titles_are_two_people():
    found = groups(doc("a", about=person("Mara Quill")), doc("b", about=person("Mara T. Quill")))
    assert len(set(found.values())) == 2


def test_no_chain_joins_two_that_must_stay_apart():
    names = [org("Wyke Ltd"), org("Wyke"), org("Wyke LLC"), *map(person, ["Al B. Roe", "Al Roe", "Al C. Roe"])]
    assert len(set(groups(*(doc(name.text, name) for name in names)).values())) == 6


def test_no_chain_through_a_reordered_name():
    found = groups(doc("a", *map(person, ["Mara J. Quill", "Mara Quill", "QUILL MARA TOVE"])))
    assert found["a", "Mara J. Quill"] == found["a", "Mara Quill"] != found["a", "QUILL MARA TOVE"]


def test_a_bare_name_goes_by_its_document_and_then_to_the_filer():
    found = groups(
        doc("report", org("Wyke LLC"), org("Wyke"), filer=org("Wyke Inc.")),
        doc("lease", org("Wyke LLC"), org("Wyke")),
        doc("news", org("Wyke")),
    )
    assert [found[each, "Wyke"][1] for each in ("report", "lease", "news")] == ["Wyke Inc.", "Wyke LLC", "Wyke Inc."]


def test_a_defined_alias_beats_a_matching_suffix():
    found = groups(doc("report", alias(TARN, "TMS")), doc("list", org("TMS Corporation")), doc("news", org("TMS")))
    assert found["news", "TMS"][1] == TARN.text
    assert found["list", "TMS Corporation"][1] == "TMS Corporation"


def test_an_alias_defined_in_two_ways_stays_local():
    other = org("Teal Mining Services Ltd")
    found = groups(
        doc("a", alias(TARN, "TMS"), org("TMS")), doc("b", alias(other, "TMS"), org("TMS")), doc("c", org("TMS"))
    )
    assert [found[each, "TMS"][1] for each in "abc"] == [TARN.text, other.text, "TMS"]


def test_labels_and_references_do_not_leave_their_document():
    parent = Mention(name=TARN, surface="Parent", via="reference")
    found = groups(doc("a", parent, alias(TARN, "Purchaser")), doc("b", org("Parent"), org("Purchaser")))
    assert ("a", "Parent") not in found
    assert [found["b", name][1] for name in ("Parent", "Purchaser")] == ["Parent", "Purchaser"]


def test_an_undefined_acronym_needs_its_name_nearby():
    found = groups(doc("a", TARN, org("TMS")), doc("b", org("TMS")))
    assert [found[each, "TMS"][1] for each in "ab"] == [TARN.text, "TMS"]


def test_an_owner_is_never_merged_with_what_it_owns():
    found = groups(doc("a", fact(org("Wyke GmbH"), "SUBSIDIARY_OF", org("Wyke"))))
    assert found["a", "Wyke"] != found["a", "Wyke GmbH"]


def test_renames_merge_under_the_current_name(tmp_path):
    first, second, third = org("Wyke Radio Corporation"), org("Wyke Holdings LLC"), org("Lumen Inc.")
    catalog = catalog_of(
        tmp_path,
        [
            doc("old", date="1990", filer=first),
            doc("middle", fact(second, "FORMERLY_KNOWN_AS", first), date="2000"),
            doc("new", fact(third, "FORMERLY_KNOWN_AS", second), date="2010"),
        ],
    )
    assert dict(catalog.entities()[["name", "type"]].values) == {
        third.text: "organization",
        first.text: "former name",
        second.text: "former name",
    }
    facts = catalog.facts()
    assert set(zip(facts.subject, facts.object, strict=True)) == {(third.text, first.text), (third.text, second.text)}
    explained = catalog.explain(catalog.entity(first.text).id).set_index(["name", "document_id"])
    assert explained.loc[(first.text, "middle"), "rule"] == "former name"
    assert "formerly known as" in explained.loc[(first.text, "middle"), "quote"]


@pytest.mark.parametrize(
    "other",
    [
        doc("b", date="2015", filer=org("Wyke Inc.")),
        doc("b", fact(org("Wyke Inc."), "SUBSIDIARY_OF", org("Lumen Inc."))),
        doc("b", fact(org("Pellam Inc."), "FORMERLY_KNOWN_AS", org("Wyke Inc."))),
    ],
)
def test_a_former_name_that_another_now_bears_is_not_merged(other):
    found = groups(doc("a", fact(org("Lumen Inc."), "FORMERLY_KNOWN_AS", org("Wyke Inc.")), date="2010"), other)
    assert found["a", "Lumen Inc."] != found["b", "Wyke Inc."]


def test_a_planned_rename_merges_nothing():
    found = groups(doc("a", fact(org("Lumen Inc."), "FORMERLY_KNOWN_AS", org("Wyke Inc."), modality="planned")))
    assert len(set(found.values())) == 2


def random_documents(chance):
    companies = [TARN, *map(org, ["Tarn Marine Systems", "TMS", "Wyke", "WYKE LTD", "Wyke Ltd", "Wyke LLC", "Lumen"])]
    companies += [org("Lumen Inc.", identifier="cik:1"), org("Lumen Inc.", identifier="cik:2")]
    people = list(map(person, ["Robert Roe", "Bob Roe", "Robert A. Roe", "Robert C. Roe", "ROE ROBERT", "Mara Quill"]))

    def item():
        a, b = chance.sample(companies, 2)
        when = {chance.choice(["valid_from", "valid_to"]): chance.choice([None, None, "2012", "2016-05"])}
        role, modality = chance.choice([None, "CEO", "Chair and CEO"]), chance.choice(["asserted"] * 3 + ["terminated"])
        return chance.choice(
            [
                alias(a, "TMS"),
                fact(a, "OWNS", b, percent=chance.choice([None, 60.0, 70.0]), **when),
                fact(a, chance.choice(["AUDITED_BY", "COMPETES_WITH", "FORMERLY_KNOWN_AS"]), b),
                fact(chance.choice(people), "OFFICER_OF", a, role=role, modality=modality, **when),
            ]
        )

    dates = [None, "2010", "2014-02", "2016-05-09", "2020"]
    return [
        doc(f"d{at}", item(), item(), item(), date=chance.choice(dates), filer=chance.choice([None, *companies]))
        for at in range(chance.randrange(1, 14))
    ]


def test_the_order_of_documents_never_matters():
    for seed in range(150):
        chance = random.Random(seed)
        docs = random_documents(chance)
        projection = projection_of(docs)
        assert projection_of(chance.sample(docs, len(docs))) == projection, seed
        for ids in (projection.entities["id"].to_pylist(), projection.edges["id"].to_pylist()):
            assert len(ids) == len(set(ids)), seed


def test_ids_stand_while_other_documents_come_and_go():
    first = doc("m", fact(TARN, "OWNS", org("Wyke Ltd"), percent=60.0), date="2020")
    other = doc("a", fact(org("TARN MARINE SYSTEMS"), "OWNS", org("Wyke Limited"), percent=60.0), date="2018")
    alone, together = projection_of([first]), projection_of([first, other])
    assert alone.entities["id"] == together.entities["id"]
    assert alone.edges["id"] == together.edges["id"]
