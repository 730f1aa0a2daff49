from hoptrail.core.facts import DOCUMENT_SCOPE

FILER = "Initrode Systems, Inc."
FILLER = "Demand for our products varies with the season and with the state of the economy. " * 20
MERGER = (
    "# AGREEMENT AND PLAN OF MERGER",
    "THIS AGREEMENT AND PLAN OF MERGER (this “Agreement”) is made as of April 2, 2021, by and among Globex "
    "Corporation, a Nevada corporation (“Parent”), Anchor Merger Sub Inc., a Delaware corporation and a wholly owned "
    "subsidiary of Parent (“Merger Sub”), and Hooli, Inc., a Delaware corporation (the “Company”).",
    "HOOLI, INC.\nBy: /s/ Gavin Bell\nName: Gavin Bell\nTitle: Chief Executive Officer",
)


def test_the_cover_page_gives_the_filer_its_state_and_its_address(report):
    result = report(
        "Delaware | 12-3456789\n(State or other jurisdiction of incorporation) | (I.R.S. Employer Identification No.)",
        "12 Mill Road, Fair Oaks, CA 95628\n(Address of principal executive offices)",
        "The registrant has duly caused this report to be signed on March 1, 2022.",
    )
    manifest = result.prepared.manifest
    assert (manifest.subject, manifest.kind, manifest.date) == (FILER, "10-K", "2022-03-01")
    assert result.claims == {f"{FILER} INCORPORATED_IN Delaware", f"{FILER} HEADQUARTERED_IN Fair Oaks, California"}


def test_short_forms_resolve_to_the_full_name_in_later_chunks(report):
    result = report("We rely on Formosa Wafer Company Limited (FWC).", FILLER, "We purchase wafers from FWC.")
    assert f"Formosa Wafer Company Limited SUPPLIER_OF {FILER}" in result.claims
    assert {mention.via for mention in result.mentions if mention.surface == "FWC"} == {"alias"}


def test_each_deal_keeps_its_own_date_and_its_price(report):
    result = report(
        "In March 2021 we completed our acquisition of Raviga Ltd for $8 million, and in May 2022 we completed our "
        "acquisition of Endframe, Inc. for $9 million."
    )
    assert result.claims == {f"{FILER} ACQUIRED Raviga Ltd 2021-03..", f"{FILER} ACQUIRED Endframe, Inc. 2022-05.."}
    assert all("$9 million" in fact.quote for fact in result.facts)


def test_a_pending_deal_is_not_asserted_by_a_later_mention(report):
    result = report("We agreed to acquire Raviga Ltd.", FILLER, "Our acquisition of Raviga carries risks.")
    assert {claim for claim in result.claims if "ACQUIRED" in claim} == {f"{FILER} ACQUIRED Raviga Ltd (planned)"}


def test_a_biography_keeps_past_and_present_apart(report):
    result = report(
        "Mary Major has served as our Chief Financial Officer since May 2018. Before that, she was Treasurer of Globex "
        "Corporation from 2008 to 2012. Ms. Major serves on the boards of Umbrella Corp., a drug maker, and Stark "
        "Industries, Inc. She previously served as a director of Oscorp Inc."
    )
    assert result.claims == {
        f"Mary Major OFFICER_OF {FILER} as Chief Financial Officer 2018-05..",
        "Mary Major OFFICER_OF Globex Corporation as Treasurer 2008..2012",
        "Mary Major DIRECTOR_OF Umbrella Corp.",
        "Mary Major DIRECTOR_OF Stark Industries, Inc.",
        "Mary Major DIRECTOR_OF Oscorp Inc. as director (terminated)",
    }
    assert [name.text for name in result.extractions[0].about] == [FILER, "Mary Major"]


def test_bullets_take_their_subject_from_above(report):
    result = report(
        "Our competitors include:",
        "• makers of pumps, such as Hooli, Inc. and Globex Corporation.",
        "# Jane Roe",
        "Director since 2015",
        "• President, Umbrella Corp., a drug maker, 2010 to 2020",
    )
    assert result.claims == {
        f"{FILER} COMPETES_WITH Hooli, Inc.",
        f"{FILER} COMPETES_WITH Globex Corporation",
        f"Jane Roe DIRECTOR_OF {FILER} 2015..",
        "Jane Roe OFFICER_OF Umbrella Corp. as President 2010..2020",
    }


def test_signatures_pair_up_whether_the_post_comes_before_or_after(report):
    rows = ["Signature|Title", "/s/ JANE ROE Jane Roe|President", "*|", "|Chairman of the Board", "Sam Poe|"]
    result = report([*rows, "*|", "|Director", "Ann Lee|"], "/s/ Jane Roe\nJane Roe, Attorney-in-Fact")
    assert result.claims == {
        f"Jane Roe OFFICER_OF {FILER} as President",
        f"Sam Poe DIRECTOR_OF {FILER} as Chairman of the Board",
        f"Ann Lee DIRECTOR_OF {FILER} as Director",
    }


def test_an_audit_report_names_the_auditor_and_its_we_is_not_the_filer(report):
    result = report("/s/ Okafor & Lind LLP", "We have served as the Company’s auditor since 2009.")
    assert result.claims == {f"{FILER} AUDITED_BY Okafor & Lind LLP 2009.."}
    assert "We" not in {mention.surface for mention in result.mentions}


def test_tables_of_shareholders_and_customers(report):
    result = report(
        ["Name of Beneficial Owner|Shares|Percent of Class", "Marlow Capital LLC (1)|1,200|12.4%", "Total|1,200|12.4%"],
        "These customers accounted for 10% or more of our revenue:",
        ["Customer|2022", "Bigbox Stores, Inc.|21%", "Customer A|11%"],
    )
    assert result.claims == {
        f"Marlow Capital LLC OWNS {FILER} 12.4%",
        f"Bigbox Stores, Inc. CUSTOMER_OF {FILER}",
        f"Customer A CUSTOMER_OF {FILER}",
    }
    assert {fact.subject.scope for fact in result.facts if fact.subject.text == "Customer A"} == {DOCUMENT_SCOPE}


def test_a_list_of_subsidiaries_with_stakes_and_footnotes(read):
    rows = ["Name|Owned|Jurisdiction", "Acme Asia Limited (1)|100|Hong Kong", "Steppe Oil LLP|25|Kazakhstan"]
    result = read("# Subsidiaries of Globex Corporation", rows, "(1) Subsidiary of Globex Holdings B.V.")
    assert result.claims == {
        "Acme Asia Limited SUBSIDIARY_OF Globex Corporation 100%",
        "Globex Corporation OWNS Acme Asia Limited 100%",
        "Acme Asia Limited INCORPORATED_IN Hong Kong",
        "Globex Corporation OWNS Steppe Oil LLP 25%",
        "Steppe Oil LLP INCORPORATED_IN Kazakhstan",
        "Acme Asia Limited SUBSIDIARY_OF Globex Holdings B.V.",
    }


def test_an_unnamed_parent_is_inferred_only_from_a_dominant_brand(read):
    def parents(lines):
        facts = read("Exhibit 21", "# Subsidiaries of the Registrant", lines).facts
        return {(fact.object.text, fact.object.scope) for fact in facts if fact.relation == "SUBSIDIARY_OF"}

    assert parents("Zenko Canada Inc. Ontario\nZenko Europe B.V. Netherlands\nZenko Oy Finland") == {("Zenko", "")}
    assert parents("Zenko Canada Inc. Ontario\nHooli Oy Finland") == set()


def test_a_merger_agreement(read):
    result = read(*MERGER)
    agreement = "PARTY_TO Agreement and Plan of Merger 2021-04-02.."
    assert result.claims == {
        f"Globex Corporation {agreement}",
        f"Anchor Merger Sub Inc. {agreement}",
        f"Hooli, Inc. {agreement}",
        "Globex Corporation INCORPORATED_IN Nevada",
        "Anchor Merger Sub Inc. INCORPORATED_IN Delaware",
        "Hooli, Inc. INCORPORATED_IN Delaware",
        "Anchor Merger Sub Inc. SUBSIDIARY_OF Globex Corporation 100%",
        "Gavin Bell OFFICER_OF Hooli, Inc. as Chief Executive Officer",
        "Globex Corporation ACQUIRED Hooli, Inc. (planned)",
    }
    assert {fact.object.scope for fact in result.facts if fact.relation == "PARTY_TO"} == {"2021-04-02"}
    assert {mention.via for mention in result.mentions if mention.surface == "Parent"} == {"reference"}


def test_an_exhibit_has_its_own_company(report):
    result = report(
        FILLER, "The Company owns 40% of Raviga Ltd.", "Exhibit 2.1", *MERGER, "The Company owns Oscorp LLC."
    )
    assert {claim for claim in result.claims if "OWNS" in claim} == {
        f"{FILER} OWNS Raviga Ltd 40%",
        "Hooli, Inc. OWNS Oscorp LLC",
    }


def test_a_form_turns_a_surname_first_name_round(read):
    result = read(
        "Issuer CIK: 0000000042\nIssuer name: Hooli Inc.",
        "Reporting owner CIK: 0000000077\nReporting owner name: Roe Jane A.\nIs director: 1\nIs officer: false",
        form="4",
        company="Hooli Inc.",
        cik="42",
    )
    assert result.claims == {"Jane A. Roe DIRECTOR_OF Hooli Inc."}
    assert (result.facts[0].subject.identifier, result.facts[0].object.identifier) == ("cik:77", "cik:42")
    assert ("Roe Jane A.", "alias") in {(mention.surface, mention.via) for mention in result.mentions}


def test_an_ownership_schedule_gives_each_holder_its_own_stake(read):
    page = "NAME OF REPORTING PERSON\n{}\nPERCENT OF CLASS REPRESENTED BY AMOUNT IN ROW (11)\n{}%"
    result = read(
        "SCHEDULE 13D", "Hooli Inc.", "(Name of Issuer)", page.format("Orbix LLC", 5.1), page.format("Sam Poe", 7)
    )
    assert result.claims == {"Orbix LLC OWNS Hooli Inc. 5.1%", "Sam Poe OWNS Hooli Inc. 7%"}
