import datetime

import pytest
from graph_corpus import doc, fact, org, person, place, projection_of

from hoptrail.core.errors import HoptrailError
from hoptrail.graph.timeline import holds_at, parse_date, role_keys

TARN, WYKE, LUMEN = org("Tarn plc"), org("Wyke Ltd"), org("Lumen Inc.")
ANN, BEN = person("Ann Roe"), person("Ben Quill")


def edges(*dated):
    """The edges from (date, fact, ...) documents, each with the names of its ends."""
    projection = projection_of([doc(f"d{at}", *facts, date=date) for at, (date, *facts) in enumerate(dated)])
    names = {row["id"]: row["name"] for row in projection.entities.to_pylist()}
    return [
        edge | {"subject": names[edge["subject_id"]], "object": names[edge["object_id"]]}
        for edge in projection.edges.to_pylist()
    ]


def at(found, date, column):
    return sorted(edge[column] for edge in found if holds_at(edge, date))


def officer(who, role, **fields):
    return fact(who, "OFFICER_OF", TARN, role=role, **fields)


def stake(percent, **fields):
    return fact(TARN, "OWNS", WYKE, percent=percent, **fields)


def test_repeats_and_barer_statements_support_one_claim():
    [edge] = edges(("2018", stake(60.0)), ("2019", stake(None, confidence=1.0)), ("2020", stake(60.0)))
    assert (edge["percent"], edge["first_seen"], edge["last_seen"], len(edge["quotes"])) == (60.0, "2018", "2020", 3)
    assert "60" in edge["quote"]
    [edge] = edges(
        ("2018", officer(ANN, "CFO")),
        ("2019", officer(ANN, "Senior Vice President and Chief Financial Officer", valid_from="2016")),
        ("2020", officer(ANN, None), officer(ANN, "CFO", valid_from="2016-05")),
    )
    assert (edge["valid_from"], len(edge["quotes"])) == ("2016-05", 4)


def test_a_symmetric_relation_is_one_claim():
    assert len(edges(("2018", fact(TARN, "COMPETES_WITH", WYKE), fact(WYKE, "COMPETES_WITH", TARN)))) == 1


def test_a_changed_stake_ends_the_old_one_which_may_return():
    found = edges(("2015", stake(60.0)), ("2018", stake(70.0)), ("2021", stake(60.0)))
    assert [at(found, year, "percent") for year in ("2014", "2016", "2019", "2022")] == [[], [60.0], [70.0], [60.0]]
    assert len(found) == 3


def test_an_exclusive_relation_is_replaced_but_not_by_the_same_place():
    towns = [("2015", "Eastmere"), ("2016", "Eastmere, Norland"), ("2017", "Norland"), ("2020", "Westmere, Norland")]
    found = edges(*((year, fact(TARN, "HEADQUARTERED_IN", place(town))) for year, town in towns))
    assert at(found, "2019", "object") == ["Eastmere", "Eastmere, Norland", "Norland"]
    assert at(found, "2021", "object") == ["Norland", "Westmere, Norland"]


def test_a_parents_parent_is_no_rival():
    found = edges(
        ("2015", fact(LUMEN, "SUBSIDIARY_OF", WYKE), fact(WYKE, "SUBSIDIARY_OF", TARN)),
        ("2018", fact(LUMEN, "SUBSIDIARY_OF", TARN)),
    )
    assert all(edge["valid_to"] is None for edge in found)


def test_a_new_holder_ends_the_old_on_the_day():
    found = edges(
        ("2015-02-01", officer(ANN, "CEO")),
        ("2018-06-20", officer(ANN, "CEO"), officer(BEN, "Chief Executive Officer", valid_from="2018-07-01")),
    )
    assert [at(found, date, "subject") for date in ("2018-06-30", "2018-07-01", "2018")] == [
        [ANN.text],
        [BEN.text],
        [ANN.text, BEN.text],
    ]


@pytest.mark.parametrize("role", ["Co-CEO", "CEO, Marine Division", "CEO of Tarn Cloud", "Deputy CEO", "CFO", None])
def test_other_offices_end_nothing(role):
    assert len(at(edges(("2015", officer(ANN, "CEO")), ("2018", officer(BEN, role))), "2020", "id")) == 2


def test_losing_one_office_keeps_the_other():
    found = edges(("2015", officer(ANN, "Chairman and CEO")), ("2018", officer(BEN, "CEO")))
    assert at(found, "2016", "role") == ["Chairman and CEO"]
    assert at(found, "2020", "role") == ["CEO", "Chairman"]


def test_a_promotion_is_not_dated_back():
    found = edges(("2010", officer(ANN, "President")), ("2018", officer(ANN, "President and CEO")))
    assert at(found, "2012", "role") == ["President"]


@pytest.mark.parametrize("dates", [("2018", "2018"), ("2018", "2018-06"), (None, "2018"), ("2018", None)])
def test_same_date_and_undated_rivals_end_nothing(dates):
    found = edges((dates[0], fact(TARN, "AUDITED_BY", WYKE)), (dates[1], fact(TARN, "AUDITED_BY", LUMEN)))
    assert len(at(found, "2020", "id")) == 2


def test_leaving_one_board_does_not_end_another_seat():
    found = edges(
        ("2015", fact(ANN, "DIRECTOR_OF", TARN), fact(ANN, "DIRECTOR_OF", WYKE), officer(ANN, "CFO")),
        ("2019", fact(ANN, "DIRECTOR_OF", TARN, modality="terminated", valid_to="2018-03")),
        ("2019", officer(ANN, "Treasurer", modality="terminated"), fact(ANN, "DIRECTOR_OF", LUMEN, modality="planned")),
    )
    assert at(found, "2017", "relation") == ["DIRECTOR_OF", "DIRECTOR_OF", "OFFICER_OF"]
    assert at(found, "2020", "object") == [TARN.text, WYKE.text]


@pytest.mark.parametrize("later", ["Lead Independent Director", "Chair"])
def test_a_later_title_does_not_hide_an_earlier_seat_on_the_board(later):
    seats = [
        (year, fact(ANN, "DIRECTOR_OF", TARN, role=role)) for year, role in (("2016", "Director"), ("2023", later))
    ]
    found = edges(*seats)
    assert at(found, "2017", "role") == ["Director"]
    assert later in at(found, "2023", "role")


def test_two_spells_in_a_post_are_two_edges():
    spells = [officer(ANN, "CFO", valid_from="2001", valid_to="2005"), officer(ANN, "CFO", valid_from="2012")]
    found = edges(("2015", *spells), ("2003", officer(ANN, "CFO")))
    assert [len(at(found, year, "id")) for year in ("2002", "2008", "2020")] == [1, 0, 1]
    assert sorted(len(edge["quotes"]) for edge in found) == [1, 2]


@pytest.mark.parametrize(
    ("claim", "inside", "outside"),
    [
        ({"valid_from": "2016-05", "valid_to": "2018"}, ["2016", "2016-05-01", "2018-12-31"], ["2016-04", "2019"]),
        ({"first_seen": "2016-05-09", "valid_to": float("nan")}, ["2016-05", "2999"], ["2016-05-08"]),
        ({"first_seen": "2022", "valid_to": "2018-01-01"}, ["2017"], ["2018", "2022"]),
        ({}, ["1900", "2999"], []),
        ({"modality": "planned"}, [], ["2016"]),
    ],
)
def test_holds_at(claim, inside, outside):
    assert [date for date in inside + outside if holds_at(claim, date)] == inside


def test_parse_date():
    values = [" 2016 ", "2016-05", datetime.date(2016, 5, 9), datetime.datetime(2016, 5, 9, 12, 30)]
    assert list(map(parse_date, values)) == ["2016", "2016-05", "2016-05-09", "2016-05-09"]
    for value in ("last May", "2016-13", "2015-02-29", "", None):
        with pytest.raises(HoptrailError, match="is not a date"):
            parse_date(value)


@pytest.mark.parametrize(
    ("role", "keys"),
    [
        ("Executive Vice President, Chief Financial Officer & Treasurer", {"evp", "cfo", "treasurer"}),
        ("Interim C.F.O. (Principal Financial Officer)", {"cfo"}),
        ("Chairman of the Board of Directors and chief executive", {"chair", "ceo"}),
        ("Vice Chair", {"vice chair"}),
        ("Chair of the Audit Committee", {"chair audit committee"}),
        ("President and CEO, Marine Division", {"president marine division", "ceo marine division"}),
        ("Senior Vice President, Research and Development", {"svp research development"}),
        ("General Counsel and Corporate Secretary of the Company", {"general counsel", "secretary"}),
        ("", set()),
    ],
)
def test_role_keys(role, keys):
    assert role_keys(role) == keys


def test_a_seat_on_the_board_outlasts_an_office():
    seat = fact(ANN, "DIRECTOR_OF", TARN, role="CEO and Director")
    found = edges(("2015", seat, officer(ANN, "CEO and Director")), ("2018", officer(BEN, "CEO")))
    assert at([edge for edge in found if edge["subject"] == ANN.text], "2020", "relation") == ["DIRECTOR_OF"]


def test_a_former_chair_who_stays_on_the_board_is_not_chair_again():
    def seat(who, role):
        return fact(who, "DIRECTOR_OF", TARN, role=role)

    found = edges(("2015", seat(ANN, "Chair")), ("2018", seat(BEN, "Chairman")), ("2020", seat(ANN, "Director")))
    assert at(found, "2021", "role") == ["Chairman", "Director"]


def test_an_undated_ending_ends_only_what_was_said_before():
    former = officer(ANN, "CFO", modality="terminated")
    assert [edge["valid_to"] for edge in edges(("2015", officer(ANN, "CFO")), ("2018", former))] == ["2018"]
    [edge] = edges(("2015", officer(ANN, "CFO")), ("2018", former, officer(ANN, "CFO")))
    assert edge["valid_to"] is None


def test_a_country_does_not_replace_its_state():
    state, country = (fact(TARN, "HEADQUARTERED_IN", place(name)) for name in ("Vermont", "the United States"))
    assert len(at(edges(("2015", state), ("2018", country)), "2020", "id")) == 2
