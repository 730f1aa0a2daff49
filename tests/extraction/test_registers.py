import pytest

from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Name
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.extraction.registers.rows import read_register

ROW = {"Subject": "Globex Corp", "Relationship": "owns", "Object": "Acme", "%": "60%", "Valid From": "31/01/2020"}


def test_a_row_of_relations_is_its_own_quote():
    manifest, chunks, extractions = read_register(
        [("", [ROW, dict.fromkeys(ROW, ""), ROW])], "stakes", DEFAULT_ONTOLOGY
    )
    (fact,) = extractions[0].facts
    assert (fact.subject.text, fact.relation, fact.object.text) == ("Globex Corp", "OWNS", "Acme")
    assert (fact.percent, fact.valid_from, fact.extractor) == (60, "2020-01-31", "register")
    assert fact.quote == chunks[0].text
    assert manifest.chunks == len({chunk.id for chunk in chunks}) == 2
    assert chunks[1].section == "row 4"


def test_a_row_of_entities_gives_aliases_and_an_identifier():
    row = {"Legal name": "Acme, Inc.", "Type": "Company", "Aliases": "Acme; ACM", "CIK": "0000042"}
    (extraction,) = read_register([("", [row])], "firms", DEFAULT_ONTOLOGY)[2]
    assert extraction.about == [Name(text="Acme, Inc.", type="organization", identifier="cik:42")]
    assert [mention.surface for mention in extraction.mentions if mention.via == "alias"] == ["Acme", "ACM"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Relationship": "admires"}, "not a relation of the ontology"),
        ({"Valid From": "03/04/2020"}, "could be 2020-03-04 or 2020-04-03"),
        ({"Valid From": "2020-02-30"}, "not a date"),
        ({"Valid To": "2019"}, "before it starts"),
        ({"%": "160"}, "not a percentage"),
        ({"Object": " "}, "object is empty"),
    ],
)
def test_a_bad_row_is_named(change, message):
    with pytest.raises(HoptrailError, match=f"Row 3 of the register stakes.*{message}"):
        read_register([("", [ROW, ROW | change])], "stakes", DEFAULT_ONTOLOGY)


def test_unknown_columns_are_listed():
    with pytest.raises(HoptrailError, match="Its columns are: Colour"):
        read_register([("", [{"Colour": "red"}])], "paint", DEFAULT_ONTOLOGY)


def facts_of(*tables):
    return [fact for one in read_register(tables, "board", DEFAULT_ONTOLOGY)[2] for fact in one.facts]


POST = {"subject": "Ida Voss", "relation": "DIRECTOR_OF", "object": "Tarn Ltd"}


@pytest.mark.parametrize(
    ("cells", "field", "value"),
    [
        ({"Date resigned": "2018/05/31"}, "valid_to", "2018-05-31"),
        ({"Ceased on": "31-May-2018"}, "valid_to", "2018-05-31"),
        ({"EndDate": "present"}, "valid_to", None),
        ({"Date of appointment": "2012.1.9"}, "valid_from", "2012-01-09"),
        ({"% held": "5.55E+01"}, "percent", 55.5),
        ({"Shareholding (%)": "n/a"}, "percent", None),
        ({"Status": "Resigned"}, "modality", "terminated"),
        ({"Current?": "No"}, "modality", "terminated"),
        ({"Date of birth": "1970-01-01", "Source": "Registry", "Notes": "Lives in Hull"}, "modality", "asserted"),
    ],
)
def test_common_headings_and_values_are_understood(cells, field, value):
    (fact,) = facts_of(("", [cells | POST]))
    assert (fact.subject.text, getattr(fact, field)) == ("Ida Voss", value)


@pytest.mark.parametrize("cells", [{"Voting %": "10"}, {"Gone": "2018-05-31"}, {"Remarks": "Resigned in May"}])
def test_a_column_that_may_change_the_meaning_is_refused_by_name(cells):
    with pytest.raises(HoptrailError, match=f"The column '{next(iter(cells))}'"):
        facts_of(("", [POST | cells]))


def test_every_sheet_is_loaded_and_totals_and_notes_are_not():
    total = dict.fromkeys(ROW, "") | {"Subject": "Total", "%": "100%"}
    tables = [
        ("Read me", [{"About": "Our owners"}]),
        ("Stakes", [ROW | {"Subject": "Total"}, total]),
        ("Board", [POST]),
    ]
    assert [fact.subject.text for fact in facts_of(*tables)] == ["Total", "Ida Voss"]
    assert "'Read me'" in read_register(tables, "board", DEFAULT_ONTOLOGY)[0].warnings[0]
