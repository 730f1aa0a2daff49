import pytest

from hoptrail.core.facts import OPEN_RELATION, Name, Relation
from hoptrail.extraction.local import LocalExtractor
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY

CASES = {
    "Acme Ltd is a subsidiary of Globex Corp. It is audited by Smith & Co.": (
        "Acme Ltd SUBSIDIARY_OF Globex Corp.",
        "Acme Ltd AUDITED_BY Smith & Co.",
    ),
    "Acme, a Delaware corporation, is a wholly owned subsidiary of Globex.": (
        "Acme INCORPORATED_IN Delaware",
        "Acme SUBSIDIARY_OF Globex 100%",
    ),
    "Globex is the parent company of Acme.": ("Acme SUBSIDIARY_OF Globex",),
    "Globex's subsidiaries include Initech BV and Hooli Oy.": (
        "Initech BV SUBSIDIARY_OF Globex",
        "Hooli Oy SUBSIDIARY_OF Globex",
    ),
    "Globex holds a 25% stake in Acme and 10% of Hooli.": ("Globex OWNS Acme 25%", "Globex OWNS Hooli 10%"),
    "Tessaly S.A. is 80% owned by Orbix and 20% by Marlow Capital.": (
        "Orbix OWNS Tessaly S.A. 80%",
        "Marlow Capital OWNS Tessaly S.A. 20%",
    ),
    "Globex sold its 30% stake in Acme to Hooli in June 2022.": (
        "Globex OWNS Acme 30% ..2022-06 (terminated)",
        "Hooli OWNS Acme 30% 2022-06..",
    ),
    "Globex does not own Hooli.": ("Globex OWNS Hooli (negated)",),
    "Globex no longer owns Acme.": ("Globex OWNS Acme (terminated)",),
    "Acme was acquired by Globex in 2020.": ("Globex ACQUIRED Acme 2020..",),
    "Zorblat bought Quenby Foods for $3 million on 14 February 2019.": ("Zorblat ACQUIRED Quenby Foods 2019-02-14..",),
    "Globex agreed to acquire Kramerica GmbH.": ("Globex ACQUIRED Kramerica GmbH (planned)",),
    "Globex's proposed acquisition of Acme was abandoned.": ("Globex ACQUIRED Acme (terminated)",),
    "Globex spun off Hooli in 2019.": ("Globex SPUN_OFF Hooli 2019..",),
    "Jane Roe is the CFO of Initech.": ("Jane Roe OFFICER_OF Initech as CFO",),
    "Jane Roe was the CFO of Initech.": ("Jane Roe OFFICER_OF Initech as CFO (terminated)",),
    "Jane Roe was the CFO of Initech from 2015 to 2019. She is now a director of Hooli.": (
        "Jane Roe OFFICER_OF Initech as CFO 2015..2019",
        "Jane Roe DIRECTOR_OF Hooli as director",
    ),
    "Roe resigned from the board of Acme on 3 May 2022.": ("Roe DIRECTOR_OF Acme ..2022-05-03 (terminated)",),
    "Roe succeeded Doe as CEO of Acme in March 2021.": (
        "Roe OFFICER_OF Acme as CEO 2021-03..",
        "Doe OFFICER_OF Acme as CEO ..2021-03 (terminated)",
    ),
    "Acme Ltd makes anvils. Roe succeeded Doe as CEO.": (
        "Roe OFFICER_OF Acme Ltd as CEO",
        "Doe OFFICER_OF Acme Ltd as CEO (terminated)",
    ),
    "Mary Major will become CEO of Hooli on 1 January 2027.": (
        "Mary Major OFFICER_OF Hooli as CEO 2027-01-01.. (planned)",
    ),
    "Brown LLP replaced Smith & Co. as auditor of Acme in 2021.": (
        "Acme AUDITED_BY Brown LLP 2021..",
        "Acme AUDITED_BY Smith & Co. ..2021 (terminated)",
    ),
    "Brightwater plc is headquartered in Leeds and was incorporated in England and Wales.": (
        "Brightwater plc HEADQUARTERED_IN Leeds",
        "Brightwater plc INCORPORATED_IN England and Wales",
    ),
    "Roadrunner Ltd was renamed Acme Ltd in 2010.": ("Acme Ltd FORMERLY_KNOWN_AS Roadrunner Ltd 2010..",),
    "Acme Ltd, a supplier to Globex, buys steel from Ferrum AG.": (
        "Acme Ltd SUPPLIER_OF Globex",
        "Ferrum AG SUPPLIER_OF Acme Ltd",
    ),
    "If Globex acquires Acme, prices will rise.": (),
    "Globex may acquire Acme.": (),
    "Does Globex own Acme?": (),
    "The CEO of Globex owns Acme.": (),
    "A subsidiary of Globex acquired Acme.": (),
    "Globex acquired Acme's warehouse.": (),
    "Odile Marchand is a French director.": (),
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_a_plain_text_gives_exactly_its_facts(read, text, expected):
    assert read(text).claims == set(expected)


def test_other_relations_keep_the_words_of_the_text(read):
    facts = read("Harbour Lights is a 1965 film directed by Odile Marchand.").facts
    assert [(fact.subject.text, fact.relation, fact.predicate, fact.object.text) for fact in facts] == [
        ("Harbour Lights", OPEN_RELATION, "directed by", "Odile Marchand")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Acme licenses technology to Globex.",
        "Acme has licensed its technology to Globex.",
        "Technology is licensed by Acme to Globex.",
        "Technology was licensed to Globex by Acme.",
        "Globex is a licensee of Acme.",
        "Acme's licensee, Globex, makes anvils.",
    ],
)
def test_a_users_relation_is_found_in_any_wording(read, text):
    licence = Relation(name="LICENSES_TO", phrases=("licenses technology to",), inverse_phrases=("is a licensee of",))
    assert read(text, extra=[licence]).claims == {"Acme LICENSES_TO Globex"}


def test_the_version_follows_the_ontology():
    extended = [*DEFAULT_ONTOLOGY, Relation(name="INSURES", phrases=("insures",))]
    assert LocalExtractor(DEFAULT_ONTOLOGY).version == LocalExtractor(list(DEFAULT_ONTOLOGY)).version
    assert LocalExtractor(DEFAULT_ONTOLOGY).version != LocalExtractor(extended).version


def test_a_passage_is_about_its_title_under_every_name_it_uses(read):
    text = 'Odile Claire Marchand (born 1931) is a French actress. Marchand starred in "Rain on the Quay".'
    result = read(text, title="Odile Marchand (actress)")
    person = Name(text="Odile Marchand", type="person", scope="actress")
    assert result.extractions[0].about == [person]
    assert result.prepared.chunks[0].context == "Odile Marchand (actress)"
    assert result.prepared.manifest.date is None
    uses = {(mention.surface, mention.via) for mention in result.mentions if mention.name == person}
    assert uses == {("Odile Claire Marchand", "alias"), ("Marchand", "reference")}
    assert "Rain on the Quay" in {mention.name.text for mention in result.mentions}


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Odile Marchand (born 1931) is a French actress.", "Odile Marchand"),
        ("Nobody came to tea is a 1965 film.", "Nobody came to tea"),
        ("The film is a remake.", ""),
    ],
)
def test_an_untitled_passage_is_about_its_opening_name(read, text, subject):
    assert read(text).prepared.manifest.subject == subject


def test_a_chunk_gives_the_same_result_in_any_batch(read):
    first, second = read("Globex owns 60% of Acme."), read("Jane Roe is the CFO of Initech.")
    chunks = second.prepared.chunks + first.prepared.chunks
    together = LocalExtractor(DEFAULT_ONTOLOGY).extract(chunks, second.prepared.scopes + first.prepared.scopes)
    assert together == second.extractions + first.extractions
