"""A script that plays every role well on one two-hop question of the demo. It sees only what hoptrail sends it."""

import json
import threading
from types import SimpleNamespace

import pytest
from claude_api import KEY, Api, calls

QUESTION = "Who audits the parent of Brightwater Sensors?"
AUDITOR = "Pemberton & Vale LLP"
AUDIT_QUERY = (
    "MATCH (:Entity {name: 'Harrowgate Holdings, Inc.'})-[r:AUDITED_BY]->(a:Entity) RETURN a.name, r.quote, r.chunk_ids"
)
PARENT = "neighbours", {"name": "Brightwater Sensors", "relations": ["SUBSIDIARY_OF"]}
ROW = "Brightwater Sensors, Inc. | Delaware | 100%"
FACTS = {
    "wholly owned subsidiary of Harrowgate Holdings, Inc.": "Harrowgate Holdings, Inc. is Brightwater's parent.",
    "The Company is audited by Pemberton & Vale LLP": "Pemberton & Vale LLP audits Harrowgate Holdings, Inc.",
}


def cite(request, quote):
    """The citation of a quote among all that the model has been shown, or None."""
    holders = (item["source"] for item in reversed(request.sources) if quote in item.get("text", item.get("quote")))
    return next(({"source": source, "quote": quote} for source in holders), None)


def grade(request, quote=None, finding="", reason="as scripted"):
    """The call that grades the last hop: kept if it has the quote, and else pruned."""
    cited = quote and cite(request, quote)
    given = {"verdict": "keep", "citations": [cited], "finding": finding, "score": 0.9} if cited else {}
    return "grade", {"grades": [{"hop": request.results[-1]["hop"], "verdict": "prune", "reason": reason} | given]}


def draft(claims, answer, confidence=0.9, **more):
    listed = [{"text": words, "citations": [cited]} for words, cited in claims]
    return {"claims": listed, "answer": answer, "confidence": confidence} | more


def answer_with(quote, short=None):
    """A step that answers with this quote, if it has been shown."""

    def step(request):
        cited = cite(request, quote)
        return calls(("answer", draft([(quote, cited)], [short or quote]) if cited else draft([], [])))

    return step


def in_turn(*uses, then=None):
    """A model that makes these calls one by one, prunes what they give, and ends with `then` or with no answer."""

    def step(request):
        if (done := len(request.results)) < len(uses):
            return calls(*([grade(request)] if done else []), uses[done])
        return then(request) if then else calls(("answer", draft([], [])))

    return step


def claims_of(request):
    quotes = {ROW: next(iter(FACTS.values()))} | FACTS
    return list({finding: cited for quote, finding in quotes.items() if (cited := cite(request, quote))}.items())


def researcher(request):
    claims, asked = claims_of(request), json.dumps([one for one in request.body["messages"] if one["role"] != "user"])
    if len(claims) == 2:
        return calls(("answer", draft(claims, [AUDITOR])))
    graded = [grade(request, *((claims[0][1]["quote"], claims[0][0]) if claims else ()))] if request.results else []
    if claims and "cypher" in request.tools and "AUDITED_BY]" not in asked:
        with_gap = [(name, given | {"gap": "Its auditor."}) for name, given in graded]
        return calls(*with_gap, ("cypher", {"query": AUDIT_QUERY}))
    if not claims and "neighbours" in request.tools and json.dumps(PARENT[1]) not in asked:
        return calls(*graded, PARENT)
    return calls(("answer", draft(claims, [])))


def checker(request):
    numbers = [claim["claim"] for claim in request.data["claims"]]
    rulings = [{"claim": number, "reason": "stated", "supported": True} for number in numbers]
    return {"rulings": rulings, "answer_rests_on": numbers, "reason": "it follows", "answer_follows": True}


SCRIPT = {
    "researcher": researcher,
    "checker": checker,
    "extractor": {"context": "", "entities": [], "facts": []},
    "registrar": {"reason": "no telling", "ruling": "unsure"},
}


@pytest.fixture
def clock(monkeypatch):
    """A budget's seconds pass only when a test adds to `clock.now`, so a slow machine spends none of them."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr("hoptrail.models.chat.meter.time", clock)
    monkeypatch.setattr("hoptrail.agent.llm.external_tools.CONNECTING_SHARE", 10)
    return clock


@pytest.fixture
def api(monkeypatch, clock):
    """The loopback API, which the SDK finds by its environment variables. No request may break the API's rules."""
    with Api(SCRIPT) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        monkeypatch.setattr("hoptrail.models.chat.model.FIRST_WAIT", 0.001)
        yield server
        server.shutdown()
    assert not server.refused
