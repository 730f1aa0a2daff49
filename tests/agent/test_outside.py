import asyncio
import threading
from functools import partial
from typing import Annotated

import pytest
from claude_api import Fault, Raw, calls, text
from claude_script import (
    QUESTION,
    answer_with,
    in_turn,
)
from pydantic import Field

from hoptrail import Budget, Function, HoptrailError, KnowledgeBase, WebSearch
from hoptrail.agent.external.tool import OWN_NAMES, ExternalTool

pytestmark = pytest.mark.usefixtures("clock")

RATING = "Harrowgate is rated BBB+"


async def rating(company: str, year: int = 2024) -> dict:
    """A company's credit rating."""
    await asyncio.sleep(0)
    if company == "?":
        raise ConnectionError("https://example.test/?key=SECRET")
    return {"report": f"{company} is rated BBB+", "year": year}


@pytest.fixture
def rated(api):
    api.script["researcher"] = answer_with(RATING, "BBB+")
    return api


def ask(demo, tools, **options):
    with KnowledgeBase(demo.path, reasoner="claude", tools=tools) as kb:
        return kb.ask("How is Harrowgate rated?", **options)


def test_a_function_is_the_fallback_and_is_cited_with_its_query(demo, rated):
    def model(request):
        if "other sources" in request.turns[-1].get("problem", ""):
            return calls(("rating", {"company": "Harrowgate"}))
        return in_turn(("search", {"query": "rating"}), then=answer_with(RATING, "BBB+"))(request)

    rated.script["researcher"] = model
    answer = ask(demo, [rating])

    assert "A company's credit rating." in str(rated.requests[0].body["tools"])
    assert [(hop.tool, hop.verdict) for hop in answer.trail] == [("search", "prune"), ("rating", "keep")]
    (citation,) = answer.citations
    assert (answer.short, citation.tool, citation.query) == ("BBB+", "rating", "Harrowgate")
    assert demo.verify(answer).sources[0].state == "external" and "rating: Harrowgate" in answer._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"company": 7}, "do not fit"),
        ({"company": "A", "admin": True}, "do not fit"),
        ({}, "do not fit"),
        ({"company": "?"}, "raised ConnectionError"),
    ],
)
def test_bad_arguments_and_failures_go_back_to_the_model(demo, rated, arguments, complaint):
    rated.queued["researcher"] += [calls(("rating", arguments)), calls(("rating", {"company": "Harrowgate"}))]
    answer = ask(demo, [rating])
    assert complaint in answer.trail[0].reason and answer.short == "BBB+" and "SECRET" not in answer.model_dump_json()


def test_any_typed_callable_is_a_tool_and_what_a_partial_binds_is_hidden():
    def lookup(name: str, /, json: Annotated[int, Field(description="How many.")] = 1, *, key: str) -> str:
        """Rates."""
        return f"{name} {json} {len(key)}"

    class Client:
        def __call__(self, _name: str) -> bytes:
            return _name.encode("utf-16")

    (offer,) = Function(partial(lookup, key="SECRET")).offers()
    assert (offer.name, offer.description, offer.run({"name": "Acme"}, 600)) == ("lookup", "Rates.", "Acme 1 6")
    assert list(offer.schema["properties"]) == ["name", "json"] and "How many." in str(offer.schema)
    with pytest.raises(HoptrailError, match="needs a type") as caught:
        Function(partial(lambda name, key: name, key="SECRET"))
    assert "SECRET" not in str(caught.value) + str(offer.schema)
    with pytest.raises(HoptrailError, match="JSON cannot carry"):
        Function(Client()).offers()[0].run({"_name": "Acme"}, 600)


def test_a_function_that_hangs_does_not_outlast_the_budget(demo, rated, clock):
    def slow() -> str:
        over.wait()

    def model(request):
        clock.now = max(clock.now, 59.9)
        return calls(("slow", {}))

    over, rated.script["researcher"] = threading.Event(), model
    try:
        answer = ask(demo, [slow])
    finally:
        over.set()
    assert answer.status == "budget_spent" and "did not finish in the time left" in answer.trail[0].reason


SEARCHED = [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "q"}},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []},
]
AMPLE = Budget(dollars=6)


@pytest.fixture
def searching(rated):
    rated.script["researcher"] = in_turn(("web_search", {"query": "Harrowgate rating"}), then=answer_with(RATING))
    return rated


def test_web_search_is_off_unless_listed_and_cites_pages(demo, searching):
    assert "no such tool" in ask(demo, []).trail[0].reason

    page = {"type": "web_search_result_location", "url": "https://example.test/h", "cited_text": RATING}
    searching.script["searcher"] = Raw([*SEARCHED, {"type": "text", "text": "I hear it is AAA.", "citations": [page]}])
    answer = ask(demo, [WebSearch(allowed_domains=["example.test"])], budget=AMPLE)
    assert (answer.citations[0].location, answer.citations[0].query) == ("https://example.test/h", "Harrowgate rating")
    assert searching.asked("searcher")[0].body["tools"][0]["allowed_domains"] == ["example.test"]
    assert "AAA" not in str(searching.asked("researcher")[-1].turns) and answer.trail[0].usage.dollars > 0.01


@pytest.mark.parametrize("budget", [Budget(), Budget(dollars=6, tokens=500_000)])
def test_a_search_whose_worst_case_is_not_covered_is_not_made(demo, searching, budget):
    answer = ask(demo, [WebSearch()], budget=budget)
    assert not searching.asked("searcher") and "more than the budget has left" in answer.gaps[-1]


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Fault(400, "invalid_request_error"), "invalid_request_error"),
        (Raw(SEARCHED[:1], "pause_turn"), "was paused"),
        (text("", "refusal"), "declined"),
    ],
)
def test_a_search_that_does_not_finish_is_a_gap(demo, searching, reply, why):
    searching.script["searcher"] = reply
    answer = ask(demo, [WebSearch()], budget=AMPLE)
    assert answer.trail[0].verdict == "prune" and "web_search could not be used" in answer.gaps[-1]
    assert why in answer.gaps[-1]


@pytest.mark.parametrize("word", ["anyOf", "oneOf", "allOf"])
def test_a_schema_with_alternatives_at_its_root_is_offered_flat_and_still_binds(demo, rated, word):
    class Source:
        def offers(self):
            named = {"properties": {"company": {"type": "string"}}, "required": ["company"]}
            schema = {"$defs": {"named": named}, word: [{"$ref": "#/$defs/named"}]}
            return [ExternalTool("rating", "Rates.", schema, lambda *_: RATING)]

        def close(self):
            pass

    rated.script["researcher"] = in_turn(("rating", {}), ("rating", {"company": "H"}), then=answer_with(RATING))
    answer = ask(demo, [Source()])
    assert answer.short == RATING and "do not fit" in answer.trail[0].reason
    (offered,) = [one for one in rated.requests[0].body["tools"] if one["name"] == "rating"]
    assert offered["input_schema"]["properties"] == {"company": {"type": "string"}}


def test_a_tool_may_have_the_name_of_one_of_hoptrails(demo, rated):
    rated.queued["researcher"].append(calls(("user_read", {"company": "Harrowgate"})))
    answer = ask(demo, [Function(rating, name="read")])
    assert (answer.short, answer.citations[0].tool) == ("BBB+", "read")
    assert set(rated.requests[0].tools) - {"user_read"} == OWN_NAMES - {"web_search"}


def test_tools_are_checked_and_the_local_reasoner_says_that_it_cannot_use_them(demo, api):
    with KnowledgeBase(demo.path, tools=[rating]) as kb:
        assert "need a model" in kb.ask(QUESTION).text
    for tools, complaint in (([lambda x: x], "needs a type"), ([WebSearch], "instances"), (["sql"], "instances")):
        with pytest.raises(HoptrailError, match=complaint):
            KnowledgeBase(demo.path, tools=tools)
    with pytest.raises(HoptrailError, match="Two tools have one name"):
        ask(demo, [rating, rating])
