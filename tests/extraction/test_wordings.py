"""The ways in which a data room words what the audit depends on."""

import pytest

JADE_OWNS = "Jade Ltd OWNS Knoll Ltd 60%"
LARK_UNDER_JADE = "Lark plc SUBSIDIARY_OF Jade Ltd"
THROUGH_LARK = (JADE_OWNS, LARK_UNDER_JADE, "Lark plc OWNS Knoll Ltd")
NEW_AUDITOR = ("Jade Ltd AUDITED_BY Ash LLP (terminated)", "Jade Ltd AUDITED_BY Birch LLP")
YEW_BUYS, YEW_SELLS = ("Yew plc CUSTOMER_OF Jade plc",), ("Yew plc SUPPLIER_OF Jade plc",)
CASES = {
    "Jade Ltd owns 60% of Knoll Ltd through its wholly owned subsidiary Lark plc.": (
        JADE_OWNS,
        f"{LARK_UNDER_JADE} 100%",
        "Lark plc OWNS Knoll Ltd 60%",
    ),
    "Jade Ltd owns 60% of Knoll Ltd indirectly via its subsidiary Lark plc.": THROUGH_LARK,
    "Knoll Ltd is 60% owned by Jade Ltd through its subsidiary Lark plc.": THROUGH_LARK,
    **{
        f"Vine Inc. agreed to acquire Weald {form} Ann Lowe is a director of Vine Inc.": (
            f"Vine Inc. ACQUIRED Weald {form.replace('Ltd.', 'Ltd')} (planned)",
            "Ann Lowe DIRECTOR_OF Vine Inc. as director",
        )
        for form in ("Ltd.", "Co.", "S.A.")
    },
    "Jade Ltd has the following subsidiaries: Lark plc, Wren GmbH (80%) and Tern plc (40%).": (
        LARK_UNDER_JADE,
        "Wren GmbH SUBSIDIARY_OF Jade Ltd 80%",
        "Jade Ltd OWNS Tern plc 40%",
    ),
    "Jade Ltd operates through two wholly owned subsidiaries, Lark plc and Wren GmbH.": (
        f"{LARK_UNDER_JADE} 100%",
        "Wren GmbH SUBSIDIARY_OF Jade Ltd 100%",
    ),
    "According to Yew plc, Jade Ltd has the following subsidiaries: Lark plc, and one associate, Tern plc.": (
        LARK_UNDER_JADE,
    ),
    "Jade Ltd has two subsidiaries, which trade with Yew plc and Lark plc.": (),
    "Lark plc contributed 30% of Jade Ltd's revenue.": (),
    "Ash LLP was replaced by Birch LLP as auditor of Jade Ltd in the spring.": NEW_AUDITOR,
    "Jade Ltd owns 60% of Knoll Ltd, and Yew plc 15% of Lark plc.": (JADE_OWNS, "Yew plc OWNS Lark plc 15%"),
    "Jade Ltd has sold the following subsidiaries: Lark plc and Wren GmbH.": (),
    "Jade Ltd disposed of its subsidiary Lark plc in March 2024.": (f"{LARK_UNDER_JADE} ..2024-03 (terminated)",),
    "Yew plc accounted for 45% of the revenue of Jade plc.": YEW_BUYS,
    "Jade plc derives 65% of its revenue from Yew plc.": YEW_BUYS,
    "About 52% of Jade plc's turnover came from Yew plc.": YEW_BUYS,
    "Jade plc buys 80% of its components from Yew plc.": YEW_SELLS,
    "Jade plc depends on Yew plc for 70% of its raw materials.": YEW_SELLS,
    "Jade plc sources all of its cocoa from a single supplier, Yew plc.": YEW_SELLS,
    "Yew plc has provided a £5 million loan to Jade plc.": ("Yew plc LENDER_TO Jade plc",),
    "Yew plc and Jade plc are direct competitors.": ("Yew plc COMPETES_WITH Jade plc",),
    "Jade Ltd replaced Ash LLP with Birch LLP as its auditor.": NEW_AUDITOR,
    "Jade Ltd changed its auditor from Ash LLP to Birch LLP.": NEW_AUDITOR,
    "Jade Ltd has appointed Birch LLP as auditor in place of Ash LLP.": NEW_AUDITOR,
    "Jade Ltd may replace Ash LLP with Birch LLP as its auditor.": (),
    "Ash LLP has audited Jade Ltd's accounts since 2015.": ("Jade Ltd AUDITED_BY Ash LLP 2015..",),
    "Jade Ltd is the majority shareholder of Knoll Ltd, with a 60% stake.": (JADE_OWNS,),
    "Jade Ltd is the registered holder of 60% of the shares of Knoll Ltd, it says.": (JADE_OWNS,),
    "Knoll Ltd is owned 60% by Jade Ltd and 40% by Yew plc.": (JADE_OWNS, "Yew plc OWNS Knoll Ltd 40%"),
    "Knoll Ltd is a 60:40 joint venture between Jade Ltd and Yew plc.": (JADE_OWNS, "Yew plc OWNS Knoll Ltd 40%"),
    "Jade Ltd owns 60% of Knoll Ltd, and Yew plc owns 15%. The remaining 25% is held by Lark plc.": (
        JADE_OWNS,
        "Yew plc OWNS Knoll Ltd 15%",
        "Lark plc OWNS Knoll Ltd 25%",
    ),
    "Jade Ltd owns 60% of Knoll Ltd today. The remaining 25% is held by Lark plc.": (JADE_OWNS,),
    "Jade Ltd holds the entire issued share capital of Lark plc.": ("Jade Ltd OWNS Lark plc 100%",),
    "Jade Ltd owns half of Lark plc.": ("Jade Ltd OWNS Lark plc 50%",),
    "Jade Ltd owns more than half of Lark plc.": ("Jade Ltd OWNS Lark plc",),
    "Ann Lowe is CEO of the Lark Corporation Marine Division.": (
        "Ann Lowe OFFICER_OF Lark Corporation as CEO of Lark Corporation Marine Division",
    ),
    "Lark plc CEO Ann Lowe did not appear, as Lowe had left for a business trip to Geneva.": (
        "Ann Lowe OFFICER_OF Lark plc as CEO",
    ),
    "Ann Lowe left her role as CFO of Lark plc in May 2024 and was succeeded by Ian Roe.": (
        "Ann Lowe OFFICER_OF Lark plc as CFO ..2024-05 (terminated)",
        "Ian Roe OFFICER_OF Lark plc as CFO",
    ),
    "Ian Roe has been named CEO of Lark plc, succeeding Ann Lowe, who resigned on May 30, 2025.": (
        "Ian Roe OFFICER_OF Lark plc as CEO",
        "Ann Lowe OFFICER_OF Lark plc as CEO ..2025-05-30 (terminated)",
    ),
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_a_wording_gives_exactly_its_facts(read, text, expected):
    assert read(text).claims == set(expected)


@pytest.mark.parametrize("lead_in", ["Jade Ltd has the following subsidiaries:", "The subsidiaries of Jade Ltd are:"])
@pytest.mark.parametrize("marks", ["• •", "- -", "1. 2.", "(a) (b)"])
def test_a_list_of_subsidiaries_ends_with_its_items(read, lead_in, marks):
    first, second = marks.split()
    result = read(lead_in, f"{first} Lark plc", f"{second} Wren GmbH (80%)", "Banks", "• Moss plc")
    assert result.claims == {LARK_UNDER_JADE, "Wren GmbH SUBSIDIARY_OF Jade Ltd 80%"}


def test_a_dated_line_dates_the_document_and_names_nothing(read):
    result = read("# Jade Ltd", "Dated November 4, 2024. Signed March 3, 2025.")
    assert result.prepared.manifest.date == "2024-11-04"
    assert {mention.name.text for mention in result.mentions} == {"Jade Ltd"}


def test_a_role_runs_on_past_a_paragraph_break(report):
    result = report("/s/ ANN LOWE", "Ann Lowe", "Executive Vice President and", "Chief Financial Officer")
    assert {fact.role for fact in result.facts if fact.role} == {"Executive Vice President and Chief Financial Officer"}


def test_a_number_that_alone_tells_two_rows_apart_is_no_footnote(read):
    rows = ["Name|Jurisdiction", "Jade Gas S (2) (5)|Qatar", "Jade Gas S (3) (5)|Qatar", "Jade Oil Ltd (2)|Qatar"]
    result = read("# Subsidiaries of Jade plc", rows)
    listed = {fact.subject.text for fact in result.facts if fact.relation == "SUBSIDIARY_OF"}
    assert listed == {"Jade Gas S (2)", "Jade Gas S (3)", "Jade Oil Ltd"}


def test_a_replacement_of_something_else_ends_no_audit(read):
    claims = read("Jade Ltd replaced Oak plc with Yew plc, and Ash LLP remains its auditor.").claims
    assert not any("Oak" in claim or "Yew" in claim for claim in claims)


def test_a_dash_is_no_part_of_a_listed_name(read):
    assert read("Subsidiaries of Jade Ltd", "- Lark plc").claims == {LARK_UNDER_JADE}
