import json
import threading
from types import SimpleNamespace

import pytest
from claude_api import KEY, Fault, calls, text
from claude_script import (
    AUDITOR,
    PARENT,
    QUESTION,
    researcher,
)

from hoptrail import Budget, ClaudeError, ClaudeOptions, Document, HoptrailError, KnowledgeBase, Price
from hoptrail.models.chat import session
from hoptrail.models.chat.anthropic_api import AnthropicModel
from hoptrail.models.chat.options import HAIKU, PRICES, SONNET


@pytest.mark.parametrize(
    "fault", [Fault(429, "rate_limit_error"), Fault(529, "overloaded_error"), Fault(500, "api_error")]
)
def test_a_passing_fault_is_retried_and_not_billed(claude, api, fault):
    api.queued["researcher"] += [fault, fault]
    answer = claude.ask(QUESTION)
    assert (answer.short, len(api.asked("researcher")), answer.usage.calls) == (AUDITOR, 5, 4)


def test_retry_after_is_obeyed_unless_it_outlasts_the_budget(claude, api, monkeypatch):
    waits = []
    monkeypatch.setattr(session, "time", SimpleNamespace(sleep=waits.append, perf_counter=lambda: 0.0))
    api.queued["researcher"].append(Fault(429, "rate_limit_error", {"retry-after": "7"}))
    assert claude.ask(QUESTION).short == AUDITOR and max(waits) == 7

    api.queued["researcher"].append(Fault(429, "rate_limit_error", {"retry-after": "90"}))
    assert claude.ask(QUESTION).status == "budget_spent" and max(waits) == 7


@pytest.mark.parametrize(
    ("fault", "tries"),
    [
        (Fault(529, "overloaded_error"), 5),
        (Fault(429, "rate_limit_error", code="enforced_spend_limit_reached"), 1),
        (Fault(500, "api_error", {"x-should-retry": "false"}), 1),
        (Fault(400, "invalid_request_error"), 1),
    ],
)
def test_a_lasting_fault_is_an_error_and_not_a_not_found(claude, api, fault, tries):
    api.script["checker"] = fault
    with pytest.raises(ClaudeError, match=fault.type):
        claude.ask(QUESTION)
    assert len(api.asked("checker")) == tries


def test_a_timeout_is_retried_and_counted_at_its_worst(demo, api, monkeypatch):
    def hurried(model, prompt, max_tokens, timeout):  # only the call that hangs has to be quick
        limits.append(timeout)
        return send(model, prompt, max_tokens, 0.05 if len(limits) == 1 else timeout)

    def slow_at_first(request):
        if len(limits) == 1:
            over.wait()
        return researcher(request)

    limits, send, over = [], AnthropicModel.send, threading.Event()
    monkeypatch.setattr(AnthropicModel, "send", hurried)
    api.script["researcher"] = slow_at_first
    try:
        with KnowledgeBase(demo.path, reasoner="claude", claude=ClaudeOptions(timeout=50)) as kb:
            answer = kb.ask(QUESTION)
    finally:
        over.set()
    assert (answer.short, limits[0]) == (AUDITOR, 50) and answer.usage.roles["synthesiser"].output_tokens > 4000


@pytest.mark.parametrize("fault", [Fault(200), Fault(200, "overloaded_error")])
def test_a_broken_stream_starts_again(claude, api, fault):
    api.queued["researcher"] += [researcher, researcher, fault]
    events = list(claude.stream(QUESTION))
    assert any(event.message == "Half a sen" for event in events)
    assert events[-1].answer.short == AUDITOR and "Half" not in events[-1].answer.text


def test_a_reply_that_loops_gets_no_more_room(claude, api):
    api.queued["researcher"].append(text("I will now search the documents for the auditor.\n" * 50, "max_tokens"))
    claude.ask(QUESTION)
    assert {request.body["max_tokens"] for request in api.asked("researcher")} == {4000}


def test_a_cut_reply_gets_more_room_and_a_malformed_one_a_second_try(claude, api):
    api.queued["researcher"].append(text('{"route": "mul', "max_tokens"))
    api.queued["checker"].append(text("Looks fine to me."))
    assert claude.ask(QUESTION).short == AUDITOR
    assert [request.body["max_tokens"] for request in api.asked("researcher")][:2] == [4000, 12_000]
    assert "malformed" in api.asked("checker")[1].data["problem"]


@pytest.mark.parametrize("role", ["researcher", "checker"])
def test_a_refusal_is_a_gap(claude, api, role):
    api.script[role] = text("", "refusal")
    answer = claude.ask(QUESTION)
    assert answer.short is None and "declined" in answer.gaps[0]


def test_a_bad_key_fails_at_once_and_is_not_shown(claude, api, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-wrong")
    with pytest.raises(ClaudeError, match="refused the API key") as caught:
        claude.ask(QUESTION)
    assert len(api.paths) == 1 and "sk-ant" not in str(caught.value)

    with KnowledgeBase(tmp_path / "kb", extractor="claude") as kb, pytest.raises(ClaudeError, match="refused the API"):
        kb.ingest(Document(id="a", text="Acme Ltd makes nails."))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY + "\n")
    with KnowledgeBase(tmp_path / "kb", extractor="claude") as kb:
        assert kb.ingest(Document(id="a", text="Acme Ltd makes nails.")).added == ["a"]
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_missing_key_and_a_dead_address_are_named(demo, api, monkeypatch, tmp_path):
    api.shutdown()
    api.server_close()
    with KnowledgeBase(demo.path, reasoner="claude") as kb, pytest.raises(ClaudeError, match="could not be reached"):
        kb.ask(QUESTION)
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("ANTHROPIC_CONFIG_DIR", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    with KnowledgeBase(demo.path, reasoner="claude") as kb, pytest.raises(ClaudeError, match="needs an API key"):
        kb.ask(QUESTION)


def test_nothing_is_sent_unless_claude_is_chosen(tmp_path, api):
    with KnowledgeBase(tmp_path / "kb", claude=ClaudeOptions(), local_only=True) as kb:
        kb.ingest(Document(id="a", text="Acme Ltd is audited by Vale LLP."))
        assert kb.ask("Who audits Acme?").short == "Vale LLP"
    with KnowledgeBase(tmp_path / "kb", reasoner="claude", extractor="claude") as kb:
        for attempt in (lambda: kb.ask("Who?"), lambda: kb.ingest(Document(id="b", text="B.")), kb.upgrade):
            with pytest.raises(HoptrailError, match="local-only"):
                attempt()
    assert not api.paths
    with KnowledgeBase(tmp_path / "kb", reasoner="claude", local_only=False) as kb:
        assert kb.ask("Who?").usage.calls


def test_a_wrong_model_fails_before_an_ingest_reads_anything(tmp_path, api):
    with KnowledgeBase(tmp_path / "kb", extractor="anthropic:claude-nope") as kb:
        with pytest.raises(ClaudeError, match="not_found_error: model: claude-nope"):
            kb.ingest(Document(id="a", text="Acme Ltd makes nails."))
        assert kb.documents().empty and len(api.paths) == 1


def test_a_price_can_be_given(demo, api):
    free = ClaudeOptions(prices=dict.fromkeys((HAIKU, SONNET), Price(input=0, output=0)))
    with KnowledgeBase(demo.path, reasoner="claude", claude=free) as kb:
        answer = kb.ask(QUESTION, budget=Budget(dollars=0))
    assert (answer.short, answer.usage.dollars) == (AUDITOR, 0)


def test_a_long_prompt_and_a_cached_one_have_their_own_prices():
    assert PRICES[SONNET].of(read=1_000_000) == pytest.approx(0.1)
    assert PRICES[HAIKU].of(100_000) == pytest.approx(0.01)
    assert PRICES[HAIKU].of(1, 1000, read=100_000) == pytest.approx(0.0075, rel=0.01)


@pytest.mark.parametrize("cap", [{"dollars": 0}, {"tokens": 0}, {"hops": 0}, {"seconds": 0}])
def test_an_empty_budget_sends_nothing(claude, api, cap):
    assert claude.ask(QUESTION, budget=Budget(**cap)).status == "budget_spent" and not api.paths


@pytest.mark.parametrize(
    "cap", [{"dollars": d} for d in (0.006, 0.05, 0.12, 0.2)] + [{"tokens": t} for t in (900, 9000, 30_000)]
)
def test_no_cap_is_passed_by_calls_in_parallel(demo, api, cap):
    api.queued["researcher"].append(calls(("split", {"questions": [f"Who owns it, try {n}?" for n in range(8)]})))
    api.spends_all, api.delay = True, 0.02
    with KnowledgeBase(demo.path, reasoner="claude", claude=ClaudeOptions(retriever=SONNET)) as kb:
        answer = kb.ask(QUESTION, budget=Budget(**cap))

    assert answer.status == "budget_spent" and "ran out" in answer.gaps[-1]
    assert api.dollars <= cap.get("dollars", 0.25) and api.tokens <= cap.get("tokens", api.tokens)
    assert answer.usage.dollars == pytest.approx(api.dollars)


def test_the_cap_on_hops_holds_in_parallel_and_what_was_found_is_kept(claude, api):
    api.queued["researcher"].append(calls(*[PARENT] * 6))
    answer = claude.ask(QUESTION, budget=Budget(hops=2))
    assert (answer.status, len(answer.trail)) == ("budget_spent", 2) and answer.citations


def test_a_slow_call_is_cut_off_at_the_cap_on_seconds(claude, api, clock, monkeypatch):
    def timed(model, prompt, max_tokens, timeout):
        try:
            return (yield from send(model, prompt, max_tokens, timeout))
        finally:
            clock.now += timeout

    over, send = threading.Event(), AnthropicModel.send
    api.script["researcher"] = lambda request: over.wait() and text("Late.")
    monkeypatch.setattr(AnthropicModel, "send", timed)
    try:
        answer = claude.ask(QUESTION, budget=Budget(seconds=0.5))
    finally:
        over.set()
    assert answer.status == "budget_spent" and "0.5 seconds" in answer.gaps[-1] and clock.now == 0.5


def test_eval_reports_calls_tokens_and_dollars(demo, api, tmp_path):
    from typer.testing import CliRunner

    from hoptrail.interfaces.cli.main import app

    (tmp_path / "q.jsonl").write_text(json.dumps({"question": QUESTION, "answer": AUDITOR}))
    arguments = ["eval", str(demo.path), str(tmp_path / "q.jsonl"), "--reasoner", "claude", "--json"]
    row = json.loads(CliRunner().invoke(app, arguments).stdout)[-1]
    assert (row["f1"], row["calls"], len(api.requests)) == (100, 4, 4)
