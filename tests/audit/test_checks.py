"""Each check against a planted case and a clean twin. All names are fiction."""

import pytest

from hoptrail import Document, KnowledgeBase
from hoptrail.audit.checks import BUILT_IN

# (check, a name in its finding, planted documents, their clean twins). Documents are a year apart.
PROSE = [
    (
        "ownership_cycle",
        "Birch Marine Ltd",
        ["Alder Holdings Ltd owns 60% of Birch Marine Ltd. Birch Marine Ltd owns 30% of Alder Holdings Ltd."],
        ["Alder Holdings Ltd owns 60% of Birch Marine Ltd. Birch Marine Ltd owns 30% of Cedar Freight Ltd."],
    ),
    (
        "stakes_over_100",
        "Elm Foods Inc.",
        ["Dunmore Capital LLC owns 60% of Elm Foods Inc. Fenwick Partners LP holds a 60% stake in Elm Foods Inc."],
        ["Dunmore Capital LLC owns 60% of Elm Foods Inc. Fenwick Partners LP indirectly owns 60% of Elm Foods Inc."],
    ),
    (
        "conflicting_facts",
        "Garnet Mills Inc.",
        ["Garnet Mills Inc. is incorporated in Delaware.", "Garnet Mills Inc. is incorporated in Nevada."],
        ["Garnet Mills Inc. is incorporated in Delaware.", "Garnet Mills Inc. is a Delaware corporation."],
    ),
    (
        "conflicting_facts",
        "Wren Dyes Ltd",
        ["Umber Paints Inc. owns Wren Dyes Ltd.", "Umber Paints Inc. does not own Wren Dyes Ltd."],
        ["Umber Paints Inc. owns Wren Dyes Ltd.", "Umber Paints Inc. does not own Vale Inks Ltd."],
    ),
    (
        "board_interlock",
        "Priya Nair",
        ["Priya Nair is a director of Hale Optics Inc. Priya Nair also sits on the board of Iris Lenses Inc."],
        [
            "Priya Nair is a director of Hale Optics Inc. Priya Nair also sits on the board of Iris Lenses Inc. "
            "Iris Lenses Inc. is a subsidiary of Hale Optics Inc."
        ],
    ),
    (
        "both_sides",
        "Carl Ibsen",
        [
            "Carl Ibsen is a director of Ketch Glass Inc. Carl Ibsen is the Chief Executive Officer of Juno Sand Ltd.",
            "On June 1, 2022, Ketch Glass Inc. acquired Juno Sand Ltd.",
        ],
        [
            "Carl Ibsen is a director of Ketch Glass Inc. Dana Moss is the Chief Executive Officer of Juno Sand Ltd.",
            "On June 1, 2022, Ketch Glass Inc. acquired Juno Sand Ltd.",
        ],
    ),
    (
        "officer_change",
        "Nora Quist",
        [f"{name} is the Chief Financial Officer of Larch Tools Inc." for name in ("Nora Quist", "Omar Reyes")],
        ["Nora Quist is the Chief Financial Officer of Larch Tools Inc.", "Nora Quist is the CFO of Larch Tools Inc."],
    ),
    (
        "officer_change",
        "Tessa Wold",
        ["On April 3, 2021, Tessa Wold resigned as Chief Executive Officer of Moor Cement Inc."],
        ["Tessa Wold was Chief Executive Officer of Moor Cement Inc. from 2001 to 2005."],
    ),
    (
        "auditor_change",
        "Nettle Teas Inc.",
        [f"Nettle Teas Inc. is audited by {firm}." for firm in ("Pell & Rowe LLP", "Stroud Vane LLP")],
        ["Nettle Teas Inc. is audited by Pell & Rowe LLP."] * 2,
    ),
    (
        "subsidiary_change",
        "Kestrel Rail Ltd",
        [
            f"The subsidiaries of Kestrel Group plc are Kestrel Air Ltd, Kestrel {kind} Ltd and Kestrel Sea Ltd."
            for kind in ("Rail", "Road")
        ],
        [
            "The subsidiaries of Kestrel Group plc are Kestrel Air Ltd, Kestrel Rail Ltd and Kestrel Sea Ltd.",
            "Kestrel Air Ltd is a subsidiary of Kestrel Group plc.",
        ],
    ),
    (
        "concentration",
        "Norcott Stores Inc.",
        ["Norcott Stores Inc. accounted for 38% of Opal Games Inc.'s revenue."],
        ["Norcott Stores Inc. accounted for 4% of Opal Games Inc.'s revenue."],
    ),
    (
        "duplicate_entity",
        "Pemberton Castings Ltd",
        ["Pemberton Castings Ltd supplies Rook Pumps Inc.", "Pembreton Castings Ltd supplies Sable Valves Inc."],
        ["Pemberton Castings Ltd supplies Rook Pumps Inc.", "Pemberton Coatings Ltd supplies Sable Valves Inc."],
    ),
    (
        "weak_fact",
        "Yarrow Steel Ltd",
        ["According to unconfirmed reports, Yarrow Steel Ltd owns 40% of Zephyr Wire Ltd."],
        ["Yarrow Steel Ltd owns 40% of Zephyr Wire Ltd."],
    ),
]

REGISTER = """
Ash Ltd,OWNS,Thirds Ltd,40
Bay Ltd,OWNS,Thirds Ltd,40
Cob Ltd,OWNS,Thirds Ltd,40
Top Ltd,OWNS,Mid Ltd,100
Mid Ltd,OWNS,Chained Ltd,70
Top Ltd,OWNS,Chained Ltd,70
Chained Ltd,SUBSIDIARY_OF,Mid Ltd,70
Ash Ltd,OWNS,Sold Ltd,80,,2010,2019-05-01
Bay Ltd,OWNS,Sold Ltd,80,,2019-05-01
Ash Ltd,OWNS,Overlap Ltd,80,,2010,2019
Bay Ltd,OWNS,Overlap Ltd,80,,2015
Fund LP,OWNS,Managed Ltd,60
Steer LLC,GENERAL_PARTNER_OF,Fund LP
Steer LLC,OWNS,Managed Ltd,60
Mary Okafor,OFFICER_OF,Steer LLC,,Managing Member
Mary Okafor,OWNS,Managed Ltd,60
Ash Ltd,OWNS,Disputed Ltd,30
Ash Ltd,OWNS,Disputed Ltd,45
Was Ltd,OWNS,Is Ltd,100,,2001,2005
Is Ltd,OWNS,Was Ltd,100,,2006
Ash Ltd,CUSTOMER_OF,Leaning Ltd,55
Ivan Petrov,DIRECTOR_OF,Lender Ltd
Ivan Petrov,DIRECTOR_OF,Borrower Ltd
Lender Ltd,LENDER_TO,Borrower Ltd
Lena Berg,DIRECTOR_OF,Buyer Ltd,,,2021
Lena Berg,OFFICER_OF,Bought Ltd,,Vice President,2010,2020
Buyer Ltd,ACQUIRED,Bought Ltd,,,2020-03-01
Ash Ltd,AUDITED_BY,Pell LLP,,,2010,2020
Ash Ltd,AUDITED_BY,Vane LLP,,,2020
"""


def _audit(folder, side):
    documents = [
        Document(id=f"{number}-{year}", text=text, metadata={"date": f"{year}-07-01"})
        for number, case in enumerate(PROSE)
        for year, text in enumerate(case[side], 2021)
    ]
    with KnowledgeBase(folder / "test.kb") as kb:
        kb.ingest(documents)
        return kb.audit(), {document.id: document.text for document in documents}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return _audit(tmp_path_factory.mktemp("planted"), 2)


@pytest.mark.parametrize(("check", "name"), [case[:2] for case in PROSE])
def test_a_check_finds_what_prose_plants(planted, check, name):
    audit, texts = planted
    [finding] = [one for one in audit.open if one.check == check and any(name in each for each in one.entities)]
    assert finding.citations
    assert all(one.quote in texts[one.document_id] and one.document_hash for one in finding.citations)


def test_every_check_has_a_planted_case():
    # The rest are planted in test_disclosures.py and tests/analysis/test_figures.py.
    disclosures = {"restatement", "material_weakness", "going_concern", "material_litigation"}
    elsewhere = disclosures | {"change_of_control_default", "conflicting_figures"}
    assert {case[0] for case in PROSE} == set(BUILT_IN) - elsewhere


def test_the_clean_twins_give_no_finding(tmp_path):
    assert [finding.message for finding in _audit(tmp_path, 3)[0].open] == []


def test_a_register_gives_just_its_planted_findings(registered):
    assert sorted((one.check, one.entities[0], one.severity) for one in registered.audit().open) == [
        ("auditor_change", "Ash Ltd", "medium"),
        ("board_interlock", "Ivan Petrov", "low"),
        ("both_sides", "Ivan Petrov", "medium"),
        ("concentration", "Leaning Ltd", "high"),
        ("conflicting_facts", "Ash Ltd", "high"),
        ("stakes_over_100", "Overlap Ltd", "medium"),
        ("stakes_over_100", "Thirds Ltd", "high"),
    ]


def test_as_of_sees_only_what_held_or_had_happened(registered):
    def found(date):
        audit = registered.audit(only=["stakes_over_100", "auditor_change"], as_of=date)
        return {finding.entities[0] for finding in audit.open}

    assert found("2012") == {"Thirds Ltd"}
    assert found("2017") == {"Thirds Ltd", "Overlap Ltd"}
    assert found("2019") == {"Thirds Ltd", "Overlap Ltd"}  # a sale within the year is no excess
    assert found("2022") == {"Thirds Ltd", "Ash Ltd"}
