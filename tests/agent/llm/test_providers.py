import asyncio
import json
import threading

import pytest
from claude_api import Fault, calls, text
from claude_script import AUDITOR, QUESTION, SCRIPT, answer_with, cite, draft, in_turn
from provider_api import KEY, OLLAMA
from typer.testing import CliRunner

from hoptrail import Budget, Document, HoptrailError, KnowledgeBase, ModelError, ModelOptions, Price, WebSearch
from hoptrail.interfaces.cli.main import app

AUDITED = "The Company is audited by Pemberton & Vale LLP"
BEDROCK = "bedrock:amazon.nova-pro-v1:0"


def llama(context):
    return {
        "/v1/models": {"data": [{"id": "m.gguf", "owned_by": "llamacpp"}]},
        "/props": {"default_generation_settings": {"n_ctx": context}},
    }


def ask(demo, reasoner, budget=None, **options):
    with KnowledgeBase(demo.path, reasoner=reasoner, **options) as kb:
        return kb.ask(QUESTION, budget=budget)


@pytest.mark.parametrize(
    ("reasoner", "path", "is_priced"),
    [
        ("openai:unheard-of", "/v1/chat/completions", False),
        ("openai:gpt-4o-mini", "/v1/chat/completions", True),
        ("ollama:qwen3:8b", "/v1/chat/completions", False),
        ("azure:gpt-4o-mini", "/openai/deployments/gpt-4o-mini/chat/completions", True),
        (BEDROCK, "/model/amazon.nova-pro-v1%3A0/converse", True),
    ],
)
def test_each_provider_answers_a_two_hop_question_in_four_calls(demo, server, reasoner, path, is_priced):
    answer = ask(demo, reasoner)
    assert (answer.status, answer.short, answer.reasoner, answer.usage.calls) == ("answered", AUDITOR, reasoner, 4)
    assert server.paths[-1].startswith(path) and answer.usage.input_tokens == sum(server.sizes)
    assert answer.usage.dollars > 0 if is_priced else answer.usage.dollars is None


def test_a_model_with_no_known_price_runs_under_a_cap_on_tokens(demo, server, tmp_path):
    server.queued["researcher"] += [in_turn(*[("search", {"query": "Harrowgate"})] * 3)] * 3
    answer = ask(demo, "openai:m", Budget(dollars=0.016))
    server.queued.clear()
    assert answer.status == "budget_spent" and "16,000 tokens, for a model with no known price" in answer.gaps[-1]
    assert 0 < answer.usage.tokens <= 16_000 and "dollars unknown" in answer._repr_html_()
    assert ask(demo, "openai:m", Budget(dollars=0, tokens=90_000)).short == AUDITOR
    assert ask(demo, "openai:m", models=ModelOptions(prices={"m": Price(input=1, output=1)})).usage.dollars > 0
    with KnowledgeBase(demo.path, reasoner="openai:m") as kb:
        table = kb.ask_all([QUESTION, "And?", "And then?"], dollars=0.03, progress=False)
        assert table.status.tolist()[::2] == ["answered", "budget_spent"] and kb.runs().dollars.isna().any()
        (tmp_path / "q.jsonl").write_text(json.dumps({"question": QUESTION, "answer": AUDITOR}))
        assert kb.evaluate(tmp_path / "q.jsonl").dollars.isna().all()


@pytest.mark.parametrize(("reasoner", "pages"), [("openai:m", llama(32768)), ("ollama:m", OLLAMA)])
def test_a_server_that_runs_the_model_itself_is_free_and_allowed_under_local_only(kb, server, reasoner, pages):
    server.pages = pages
    server.script["researcher"] = answer_with("Acme Ltd is audited by Vale LLP", "Vale LLP")
    with KnowledgeBase(kb.path, reasoner=reasoner, extractor=reasoner, local_only=True) as local:
        assert local.ingest(Document(id="a", text="Acme Ltd is audited by Vale LLP.")).usage.calls == 1
        answer = local.ask("Who audits Acme?", budget=Budget(dollars=0))
    assert (answer.short, answer.usage.dollars) == ("Vale LLP", 0)


@pytest.mark.parametrize(
    "reasoner",
    ["ollama:gpt-oss:120b-cloud", "openai:glm:cloud", "ollama:copied", "openai:copied", "azure:gpt-4o", BEDROCK],
)
def test_local_only_refuses_a_model_that_is_hosted_or_forwarded(kb, server, reasoner):
    server.pages = OLLAMA | {"/api/show": {"remote_host": "https://example.test"}}
    with KnowledgeBase(kb.path, reasoner=reasoner, extractor=reasoner, local_only=True) as local:
        for attempt in (lambda: local.ask("Who?"), lambda: local.ingest(Document(id="a", text="A."))):
            with pytest.raises(HoptrailError, match="local-only"):
                attempt()
    assert not server.requests


def test_local_only_covers_every_role_and_no_proxy_sees_a_local_prompt(kb, server, monkeypatch):
    with pytest.raises(HoptrailError, match="sent to azure:big"):
        ask(kb, "openai:m", models=ModelOptions(expert="azure:big"), local_only=True)
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, server.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    ask(kb, "openai:m")
    assert server.requests and all(path.startswith("/") for path in server.paths)  # a proxy is sent the whole URL


def test_keys_alone_send_nothing(demo, server):
    assert ask(demo, None).short == AUDITOR and not server.paths


def test_a_long_conversation_stays_within_the_context(demo, server):
    server.pages = llama(9000)
    server.script["researcher"] = in_turn(*[("search", {"query": "Harrowgate", "k": 20})] * 6)
    answer = ask(demo, "openai:m")
    assert len(answer.trail) >= 6 and max(server.sizes) < 9000 - 400
    assert "dropped" in str(server.requests[-1].turns) and server.requests[-1].sources


def test_a_context_that_is_too_small_is_an_error_before_anything_is_sent(demo, server):
    server.pages = llama(2048)
    with pytest.raises(ModelError, match=r"which has 2,048.*--ctx-size"):
        ask(demo, "openai:m")
    assert not server.requests


@pytest.mark.parametrize("cuts_at", [400, 2048])
def test_a_server_that_cuts_a_prompt_in_silence_is_an_error(demo, server, cuts_at):
    server.cuts_at = cuts_at
    with pytest.raises(ModelError, match=f"read only {cuts_at:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        ask(demo, "ollama:m")


def test_a_model_that_calls_no_tools_answers_from_a_search(demo, server):
    def model(request):
        if "problem" in request.turns[-1] and not request.tools:
            return draft([(AUDITED, cite(request, AUDITED))], [AUDITOR])
        return text("It is probably Zed LLP.")

    server.script["researcher"] = model
    assert ask(demo, "openai:m").short == AUDITOR


def test_calls_that_a_server_leaves_in_the_text_are_taken(demo, server):
    def model(request):
        uses = [{"name": one["name"], "arguments": one["input"]} for one in SCRIPT["researcher"](request).blocks]
        return text("".join(f"<tool_call>\n{json.dumps(one)}\n</tool_call>" for one in uses))

    server.script["researcher"] = model
    answer = ask(demo, "openai:m")
    assert (answer.short, answer.usage.calls) == (AUDITOR, 4)


def test_faults_are_retried_or_named_and_never_show_the_key(demo, server, monkeypatch):
    server.queued["researcher"] += [Fault(429), Fault(503)]
    assert ask(demo, "openai:m").usage.calls == 4
    for fault, cause in ((Fault(401), "refused the key"), (Fault(404), "404"), (Fault(500), "after 5 tries")):
        server.script["researcher"] = fault
        with pytest.raises(ModelError, match=cause) as caught:
            ask(demo, "openai:m")
        assert KEY not in str(caught.value)
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT")
    with pytest.raises(ModelError, match="needs AZURE_OPENAI_ENDPOINT"):
        ask(demo, "azure:m")
    server.shutdown()
    server.server_close()
    with pytest.raises(ModelError, match="cannot be reached at 127"):
        ask(demo, "ollama:m")


@pytest.mark.parametrize("choice", ["gpt-4o", "openai:", "gemini:pro"])
def test_an_unknown_choice_lists_the_providers(demo, choice):
    for option in ("reasoner", "extractor"):
        with pytest.raises(HoptrailError, match=f"Unknown {option}.*anthropic, openai, azure, bedrock, ollama"):
            KnowledgeBase(demo.path, **{option: choice})


def test_an_extractors_facts_carry_its_name_and_outlast_a_local_ingest(kb, server):
    said = "Every loan that Acme Ltd has came from one place: Birch Bank plc."
    fact = {"quote": said, "subject": "Birch Bank plc", "relation": "LENDER_TO", "object": "Acme Ltd"}
    fact |= {"predicate": "lends", "modality": "asserted"} | dict.fromkeys(
        ["percent", "role", "valid_from", "valid_to"]
    )
    server.script["extractor"] = {"context": "", "entities": [], "facts": [fact]}
    with KnowledgeBase(kb.path, extractor="openai:m") as paid:
        assert paid.ingest(Document(id="a", text=said), dry_run=True).usage.dollars is None and not server.requests
        paid.ingest(Document(id="a", text=said))
        with pytest.raises(HoptrailError, match="Anthropic's own"):
            paid.upgrade(batch=True)
    kb.ingest(Document(id="a", text=said, metadata={"deal": "x"}))
    assert kb.facts().query("relation == 'LENDER_TO'").extractor.tolist() == ["openai:m"]


def test_web_search_is_a_gap_with_another_provider(demo, server):
    assert "Anthropic's own" in ask(demo, "openai:m", tools=[WebSearch()]).gaps[0]


def test_the_command_line_and_the_environment_choose_a_model(demo, server, monkeypatch):
    printed = CliRunner().invoke(app, ["ask", str(demo.path), QUESTION, "--reasoner", "openai:m"]).stdout
    assert printed.startswith(AUDITOR) and "dollars unknown" in printed
    monkeypatch.setenv("HOPTRAIL_REASONER", "ollama:m")
    assert ask(demo, None).reasoner == "ollama:m"


def test_a_model_on_this_machine_gets_longer_unless_the_seconds_are_given(demo, server, clock):
    def slow(request):
        clock.now += 100
        return SCRIPT["researcher"](request)

    server.script["researcher"] = slow
    assert ask(demo, "openai:m").short == AUDITOR
    assert ask(demo, "openai:m", Budget(seconds=60)).status == "budget_spent"


def test_cancelling_aask_stops_the_run_in_mid_call(kb, server):
    kb.ingest(Document(id="a", text="Acme Ltd makes nails."))
    asked, over = threading.Event(), threading.Event()
    server.script["researcher"] = lambda request: (asked.set(), over.wait(), calls(("schema", {})))[-1]

    async def cancel(paid):
        task = asyncio.create_task(paid.aask(QUESTION))
        await asyncio.to_thread(asked.wait)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    try:
        with KnowledgeBase(kb.path, reasoner="openai:m") as paid:
            asyncio.run(cancel(paid))
            for thread in threading.enumerate():
                if thread.name.startswith("hoptrail-ask"):
                    thread.join()
            assert paid.runs().status.tolist() == ["interrupted"] and len(server.requests) == 1
    finally:
        over.set()


def test_astream_gives_the_events_and_ask_works_inside_a_running_loop(demo, server):
    async def both(kb):
        return [event.kind async for event in kb.astream(QUESTION)], kb.ask(QUESTION)

    with KnowledgeBase(demo.path, reasoner="openai:m") as kb:
        kinds, answer = asyncio.run(both(kb))
        other = threading.Thread(target=kb.ask, args=("Who else?",))
        other.start()
        other.join()
        assert kb.last_answer is answer
    assert (kinds[0], kinds.count("hop"), kinds[-1], answer.short) == ("plan", 2, "answer", AUDITOR)
