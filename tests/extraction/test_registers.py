import pytest

from hoptrail.errors import HoptrailError
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.extraction.registers import read_register
from hoptrail.types import Name

ROW = {"Subject": "Globex Corp", "Relationship": "owns", "Object": "Acme", "%": "60%", "Valid From": "31/01/2020"}


def test_a_row_of_relations_is_its_own_quote():
    manifest, chunks, extractions = read_register([ROW, dict.fromkeys(ROW, ""), ROW], "stakes", DEFAULT_ONTOLOGY)
    (fact,) = extractions[0].facts
    assert (fact.subject.text, fact.relation, fact.object.text) == ("Globex Corp", "OWNS", "Acme")
    assert (fact.percent, fact.valid_from, fact.extractor) == (60, "2020-01-31", "register")
    assert fact.quote == chunks[0].text
    assert manifest.chunks == len({chunk.id for chunk in chunks}) == 2
    assert chunks[1].section == "row 4"


def test_a_row_of_entities_gives_aliases_and_an_identifier():
    row = {"Legal name": "Acme, Inc.", "Type": "Company", "Aliases": "Acme; ACM", "CIK": "0000042"}
    (extraction,) = read_register([row], "firms", DEFAULT_ONTOLOGY)[2]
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
        read_register([ROW, ROW | change], "stakes", DEFAULT_ONTOLOGY)


def test_unknown_columns_are_listed():
    with pytest.raises(HoptrailError, match="Its columns are: Colour"):
        read_register([{"Colour": "red"}], "paint", DEFAULT_ONTOLOGY)
