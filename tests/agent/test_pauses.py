import json
import subprocess
import sys

import pytest
from claude_api import Fault, calls
from claude_script import (
    AUDITOR,
    QUESTION,
    answer_with,
    in_turn,
    researcher,
)

from hoptrail import Budget, ClaudeError, Document, Function, HoptrailError, KnowledgeBase

pytestmark = pytest.mark.usefixtures("clock")

TWINS = [
    Document(id="ltd", text="Acme Ltd is audited by Vale LLP."),
    Document(id="llc", text="Acme LLC is audited by Crane LLP."),
]


def test_an_ambiguous_name_pauses_and_is_resumed_in_another_process(kb):
    kb.ingest(TWINS)
    paused = kb.ask("Who audits Acme?", budget=Budget(seconds=3600))  # the other process has a real clock
    assert (paused.status, paused.short, paused.pause.kind) == ("paused", None, "entity")
    assert [entity.name for entity in paused.pause.candidates] == [
        "Acme LLC",
        "Acme Ltd",
    ] and "2. Acme Ltd" in paused.text
    assert kb.ask("Who audits Acme?", may_pause=False).status == "not_found"
    with pytest.raises(HoptrailError, match="does not pick one"):
        kb.resume(paused.run_id, "Acme GmbH")

    command = [sys.executable, "-m", "hoptrail", "resume", str(kb.path), paused.run_id, "acme ltd", "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (answer["short"], answer["run_id"], answer["warnings"]) == ("Vale LLP", paused.run_id, [])
    with pytest.raises(HoptrailError, match="resumed already"):
        kb.resume(paused.run_id, 2)


def test_a_change_during_a_pause_is_noticed(kb):
    kb.ingest(TWINS)
    paused = kb.ask("Who audits Acme?", where={"id": ["ltd", "llc"]})
    kb.ingest(Document(id="ltd", text="Acme Ltd is audited by Birch LLP."))
    answer = kb.resume(paused.run_id, 2)
    assert answer.short == "Birch LLP" and "changed while this was paused" in answer.text


def test_removal_erases_what_a_paused_run_holds(kb):
    kb.ingest(TWINS)
    paused = kb.ask("Who audits Acme Ltd?", review="hops")
    kb.remove("ltd")
    assert b"Vale" not in (kb.path / "desk.sqlite").read_bytes()
    assert kb.resume(paused.run_id, "keep").short is None


def test_a_plan_is_approved_refused_or_replaced(demo):
    def reply(said):
        paused = demo.ask(QUESTION, review="plan")
        assert (paused.pause.kind, paused.trail) == ("plan", []) and "Brightwater" in paused.pause.subject
        return demo.resume(paused.run_id, said)

    assert reply("Yes").short == AUDITOR
    assert (refused := reply(False)).gaps == ["The plan was not approved."] and not refused.trail
    assert demo.resume(reply("Who audits Ostrander?").run_id, True).short == "Whitlock Grange LLP"
    with pytest.raises(HoptrailError, match="Invalid `review`"):
        demo.ask(QUESTION, review="all")


def test_a_person_prunes_a_hop(demo):
    paused = demo.ask("Who audits Ostrander Marine Corporation?", review="hops")
    assert paused.pause.hop.finding == "Whitlock Grange LLP"
    answer = demo.resume(paused.run_id, "prune")
    assert (answer.trail[0].verdict, answer.trail[0].reason) == ("prune", "pruned by a person")
    assert answer.short is None and "Whitlock" not in answer.text


def test_a_person_redirects_a_hop(demo):
    answer = demo.resume(demo.ask(QUESTION, review="hops").run_id, "Who competes with Harrowgate Holdings?")
    while answer.pause:
        answer = demo.resume(answer.run_id, "keep")
    assert answer.short == "Whitlock Grange LLP" and "redirected by a person" in answer.trail[0].reason


def test_claude_is_not_paid_again_for_what_came_before_a_pause(claude, api, demo):
    answer, pauses = claude.ask(QUESTION, review="hops"), 0
    with pytest.raises(HoptrailError, match="began with reasoner='claude'"):
        demo.resume(answer.run_id, True)
    while answer.pause:
        answer, pauses = claude.resume(answer.run_id, True), pauses + 1
    assert (answer.short, pauses, len(api.requests), answer.usage.calls) == (AUDITOR, 2, 4, 4)
    assert answer.usage.dollars == pytest.approx(api.dollars) and [hop.usage.calls for hop in answer.trail] == [1, 1]


def test_claude_takes_advice_on_its_plan_and_a_redirection(claude, api):
    claude.resume(claude.ask(QUESTION, review="plan").run_id, "Use the 2024 report only.")
    assert api.asked("researcher")[1].data["user_directs"] == "Use the 2024 report only."
    paused = claude.ask(QUESTION, review="hops")
    api.script["researcher"] = lambda request: (
        researcher(request) if request.results else calls(("search", {"query": request.data["user_asks_instead"]}))
    )
    answer = claude.resume(paused.run_id, "Who bought Brightwater?")
    assert [hop.goal for hop in answer.trail[:2]] == [paused.pause.subject, "Who bought Brightwater?"]


def test_claude_pauses_on_an_ambiguous_name(kb, api):
    kb.ingest(TWINS)
    api.script["researcher"] = in_turn(("neighbours", {"name": "Acme"}), then=answer_with("is audited by"))
    with KnowledgeBase(kb.path, reasoner="claude") as paid:
        paused = paid.ask("Who audits Acme?")
        assert paid.resume(paused.run_id, "Acme LLC").trail[0].evidence[0].document_id == "llc"


@pytest.mark.parametrize("approved", [True, False])
def test_a_side_effect_waits_for_approval_and_happens_once(demo, api, approved):
    filed = []

    def file_request(company: str) -> str:
        filed.append(company)
        return "Filed."

    api.queued["researcher"].append(calls(*[("file_request", {"company": "Brightwater"})] * 2))
    with KnowledgeBase(demo.path, reasoner="claude", tools=[Function(file_request, side_effects=True)]) as kb:
        paused = kb.ask(QUESTION)
        assert paused.pause.kind == "approval" and '{"company": "Brightwater"}' in paused.text and not filed
        with pytest.raises(HoptrailError, match="does not answer"):
            kb.resume(paused.run_id, "perhaps")
        if approved:
            api.queued["researcher"].append(Fault(400, "invalid_request_error"))
            with pytest.raises(ClaudeError):
                kb.resume(paused.run_id, True)
        answer = kb.resume(paused.run_id, approved)
    assert filed == ["Brightwater"] * approved and ("no person has approved" in answer.trail[0].reason) != approved


def test_a_resume_that_fails_before_its_first_hop_loses_nothing(demo):
    paused = demo.ask(QUESTION, review="plan")
    with KnowledgeBase(demo.path) as closed:
        pass
    with pytest.raises(HoptrailError, match="is closed"):
        closed.resume(paused.run_id, True)
    with pytest.raises(HoptrailError, match="No run"):
        demo.resume(paused, True)
    assert demo.resume(paused.run_id, True).short == AUDITOR


def test_after_a_failed_resume_the_new_reply_counts_and_so_does_the_spending(claude, api, monkeypatch):
    paused = claude.ask(QUESTION, review="plan")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hoptrail.retrieval.snapshot.Snapshot.cypher", lambda *_, **__: 1 / 0)
        claude.resume(paused.run_id, True)
    answer = claude.resume(paused.run_id, False)
    assert answer.gaps == ["The plan was not approved."] and answer.usage.dollars == pytest.approx(api.dollars)


def test_a_pause_late_in_the_budget_keeps_the_hops_that_were_paid_for(claude, api, monkeypatch):
    answer = claude.resume(claude.ask(QUESTION, review="hops").run_id, True)
    monkeypatch.setattr(
        "hoptrail.agent.llm.research.KEPT_FOR_THE_ANSWER", 1 - 0.999 * answer.usage.dollars / Budget().dollars
    )
    answer = claude.resume(answer.run_id, True)
    assert (answer.short, len(api.requests)) == (AUDITOR, 4)


def test_a_person_prunes_an_outside_result(demo, api):
    def register(company: str) -> str:
        return "It is owned by Zed plc."

    api.script["researcher"] = in_turn(("register", {"company": "Brightwater"}), then=answer_with("Zed plc"))
    with KnowledgeBase(demo.path, reasoner="claude", tools=[register]) as kb:
        answer = kb.resume(kb.ask(QUESTION, review="hops").run_id, "prune")
    assert (answer.status, answer.citations) == ("not_found", [])


def test_a_person_prunes_what_was_read_whole(claude, api):
    paused = claude.ask(QUESTION, whole=True, review="hops")
    answer = claude.resume(paused.run_id, "prune")
    struck = {one.chunk_id for one in paused.pause.hop.evidence}
    assert struck.isdisjoint(one.chunk_id for one in answer.trail[-1].evidence)
