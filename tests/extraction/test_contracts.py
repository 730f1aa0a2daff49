"""Parties, capacities and signatures of agreements, and stakes in ownership forms. All names are fiction."""

import pytest


def test_a_first_party_that_ends_in_and_co_does_not_hide_the_list(read):
    claims = read(
        "MERGER AGREEMENT",
        'This Agreement is made on May 2, 2031 among Harle & Co., a Delaware corporation (the "Company"), '
        'Vesk Mining SE, a company organized under the laws of France ("Parent"), and Brill Sub, Inc. ("Sub").',
    ).claims
    assert len([claim for claim in claims if " PARTY_TO " in claim]) == 3


def test_each_party_of_a_preamble_keeps_its_own_description(read):
    claims = read(
        "MASTER SERVICES AGREEMENT",
        "THIS AGREEMENT is made as of June 21, 2019 by and between Arden Gas and Electric Company, a Kentucky "
        "Corporation with its principal place of business at 1 Mill Road, Louisville, Kentucky 40202 (hereinafter "
        '"AGE"), '
        "and Brill Sub, Inc., a Delaware corporation and a wholly owned subsidiary of AGE, having its principal office "
        'at 18 Karman Avenue, Irvine, California 92612, hereinafter referred to as "Contractor."',
    ).claims
    assert claims == {
        "Arden Gas and Electric Company PARTY_TO Master Services Agreement 2019-06-21..",
        "Arden Gas and Electric Company INCORPORATED_IN Kentucky",
        "Arden Gas and Electric Company HEADQUARTERED_IN Louisville, Kentucky",
        "Brill Sub, Inc. PARTY_TO Master Services Agreement 2019-06-21..",
        "Brill Sub, Inc. INCORPORATED_IN Delaware",
        "Brill Sub, Inc. HEADQUARTERED_IN Irvine, California",
        "Brill Sub, Inc. SUBSIDIARY_OF Arden Gas and Electric Company 100%",
    }


def test_a_credit_agreement_gives_its_lenders_and_a_signing_director_no_seat(read):
    claims = read(
        "CREDIT AGREEMENT",
        "This Credit Agreement is dated as of May 1, 2020, among Cobble Tools, Inc., as Borrower, Harbor Bank and "
        "Trust, Inc., as Administrative Agent and Lender, and Dunn Agency LLC, as Arranger.",
        "THIRD BANK, N.A.,\nas a Lender\nBy: /s/ Jo Pike\nName: Jo Pike\nTitle: Executive Director",
    ).claims
    assert {one for one in claims if "PARTY_TO" not in one} == {
        "Harbor Bank and Trust, Inc. LENDER_TO Cobble Tools, Inc.",
        "THIRD BANK, N.A. LENDER_TO Cobble Tools, Inc.",
        "Jo Pike OFFICER_OF THIRD BANK, N.A. as Executive Director",
    }


@pytest.mark.parametrize(
    "promise", ["Elm Ltd will supply gear parts to Fen plc.", "Fen plc shall purchase the Products from Elm Ltd."]
)
def test_what_a_contract_binds_a_party_to_is_no_plan(read, promise):
    opening = "This Supply Agreement is entered into as of January 1, 2022 between Elm Ltd and Fen plc."
    assert "Elm Ltd SUPPLIER_OF Fen plc" in read("SUPPLY AGREEMENT", opening, promise).claims


def test_signatures_side_by_side_and_notices_go_to_their_own_company(read):
    claims = read(
        "LICENSE AGREEMENT",
        "This License Agreement is made as of May 1, 2020 between Gale, Inc. and Hart LLC.",
        "If to Hart: Hart LLC 24 North Street Pittsfield, MA 01202 Attn: Una Wirth, General Counsel",
        "GALE, INC. HART LLC",
        "By: /s/ Ray Orme By: /s/ Tess Vane Name: Ray Orme Name: Tess Vane Title: President Title: Treasurer",
    ).claims
    assert {one for one in claims if "OFFICER_OF" in one} == {
        "Ray Orme OFFICER_OF Gale, Inc. as President",
        "Tess Vane OFFICER_OF Hart LLC as Treasurer",
        "Una Wirth OFFICER_OF Hart LLC as General Counsel",
    }


def test_the_notes_of_an_ownership_form_say_who_holds_directly(read):
    def cover(name):
        return f"Reporting person name: {name}\nPercent of class: 8.2"

    claims = read(
        cover("Iris Fund II, L.P."),
        cover("Iris Partners, LLC"),
        "The shares are held of record by Iris Fund II, L.P. Iris Partners, LLC may be deemed to own them.",
        form="SCHEDULE 13G",
        company="Jolt Medical, Inc.",
    ).claims
    assert {"Iris Fund II, L.P. OWNS Jolt Medical, Inc. 8.2% as direct"} <= claims
    assert {"Iris Partners, LLC OWNS Jolt Medical, Inc. 8.2% as indirect"} <= claims


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        ("Kite Ltd owns 90% of Lark Ltd.", "Kite Ltd OWNS Lark Ltd 90%"),
        ("Kite Ltd owns 5-10% of Lark Ltd.", "Kite Ltd OWNS Lark Ltd as 5-10%"),
        ("Kite Ltd holds 25% or more of Lark Ltd.", "Kite Ltd OWNS Lark Ltd as 25% or more"),
        ("Kite Ltd owns 60% of the Class B shares of Lark Ltd.", "Kite Ltd OWNS Lark Ltd as 60% of the Class B shares"),
        ("Kite Ltd is audited by Ash, Birch, Cole & Dunn LLP.", "Kite Ltd AUDITED_BY Ash, Birch, Cole & Dunn LLP"),
    ],
)
def test_names_and_stakes_are_whole(read, sentence, claim):
    assert read(sentence).claims == {claim}


def test_an_acquisition_through_a_subsidiary_is_the_filers(report):
    sentence = "On May 7, 2019, the Company, through a wholly owned subsidiary, acquired Moor Homes, Inc."
    assert report(sentence).claims == {"Initrode Systems, Inc. ACQUIRED Moor Homes, Inc. 2019-05-07.."}
