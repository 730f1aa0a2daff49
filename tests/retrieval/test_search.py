import datetime

import pytest

from hoptrail import Document, HoptrailError, KnowledgeBase

MODES = ["hybrid", "vector", "text"]
ODD_ID = 'o\'brien\\ "x" OR 1=1 --'


@pytest.fixture(scope="module")
def leases(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("leases") / "kb") as kb:
        kb.ingest(
            [
                Document(id="a", text="The tenant pays rent monthly.", metadata={"deal": "oak", "year": 2019}),
                Document(id="b", text="Rent is due each quarter.", metadata={"deal": "elm", "date": "2021-06-01"}),
                Document(id=ODD_ID, text="Rent rises yearly.", metadata={"deal": "o'ak", "tags": ["x", "y"]}),
            ]
        )
        yield kb


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rerank", [False, True])
def test_each_mode_finds_the_passage(demo, mode, rerank):
    passages = demo.search("maker of sonar arrays", k=3, mode=mode, rerank=rerank)
    assert passages[0].document_id == "demo_corpus/brightwater_profile.html"
    assert [one.score for one in passages] == sorted((one.score for one in passages), reverse=True)


def test_vectors_find_a_paraphrase_that_shares_no_word(demo):
    assert demo.search("underwater echo detection", mode="text") == []
    assert "sonar" in demo.search("underwater echo detection", mode="vector")[0].text


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "query", ['"sonar arrays', "sonar AND (arrays", "text:sonar* -arrays~2 \\ ' ;", '"arrays sonar"']
)
def test_punctuation_is_only_text(demo, mode, query):
    assert "sonar" in demo.search(query, mode=mode)[0].text


@pytest.mark.parametrize("query", ["?!", "the of", "\x00\ud800", "§"])
def test_a_query_with_no_words_matches_no_text(demo, query):
    assert demo.search(query, mode="text") == []


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"deal": "oak"}, {"a"}),
        ({"deal": ["oak", "elm"]}, {"a", "b"}),
        ({"deal": "o'ak"}, {ODD_ID}),
        ({"id": ODD_ID}, {ODD_ID}),
        ({"tags": "y"}, {ODD_ID}),
        ({"year": "2019"}, {"a"}),
        ({"date": "2021"}, {"b"}),
        ({"date": {">=": datetime.date(2021, 1, 1), "<=": "2021"}}, {"b"}),
        ({"deal": {"!=": "oak"}}, {"b", ODD_ID}),
        ({"deal": "ash"}, set()),
    ],
)
@pytest.mark.parametrize("mode", MODES)
def test_where_limits_the_documents(leases, where, expected, mode):
    assert {one.document_id for one in leases.search("rent", where=where, mode=mode)} == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": " "}, "must be some text"),
        ({"query": "x" * 5000}, "may have 4000"),
        ({"k": 0}, "at least 1"),
        ({"mode": "fuzzy"}, "Unknown search mode"),
        ({"where": {"dael": "oak"}}, "No document has the field 'dael'"),
        ({"where": {"year": {"~": 1}}}, "Unknown comparison"),
        ({"where": "deal = 'oak'"}, "must map fields"),
    ],
)
def test_bad_arguments_are_named(leases, options, message):
    with pytest.raises(HoptrailError, match=message):
        leases.search(**{"query": "rent"} | options)


@pytest.mark.parametrize("mode", MODES)
def test_an_empty_knowledge_base_finds_nothing(kb, mode):
    assert kb.search("rent", mode=mode, rerank=True) == []
