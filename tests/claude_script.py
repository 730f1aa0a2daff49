"""A script that plays every role well on one two-hop question of the demo. It sees only what hoptrail sends it."""

import json
import re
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


def _names(text):
    """Words with a capital, but for one that only opens a sentence."""
    return set(re.findall(r"[A-Z]\w+", re.sub(r"^\w+(?=[,:]? (?![A-Z&])|$)", "", text)))


def _rulings(request, is_supported, follows):
    claims = request.data["claims"]
    rulings = [{"claim": one["claim"], "reason": "as read", "supported": is_supported(one)} for one in claims]
    numbers = [one["claim"] for one in claims]
    return {"rulings": rulings, "answer_rests_on": numbers, "reason": "as read", "answer_follows": follows}


def checker(request):
    """Upholds a claim whose names are in the sources that it cites, and an answer whose names are in the claims."""

    def is_supported(claim):
        labels = {quote["source"] for quote in claim["quotes"]}
        cited = [claim["quotes"], [one for one in request.data["sources"] if one["source"] in labels]]
        return all(name in json.dumps(cited) for name in _names(claim["text"]))

    claimed = json.dumps(request.data["claims"])
    follows = all(name in claimed for item in request.data["proposed_answer"] for name in _names(item))
    return _rulings(request, is_supported, follows)


def careless_checker(request):
    return _rulings(request, lambda _: True, follows=True)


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


@pytest.fixture
def one_call(api):
    """Scripts a question of one step: Claude makes the call, and answers with the quote if the result has it."""

    def script(name, arguments, quote):
        api.script["researcher"] = in_turn((name, arguments), then=answer_with(quote))

    return script
