import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from claude_api import calls
from claude_script import AUDITOR, QUESTION, draft, grade, in_turn
from typer.testing import CliRunner

from hoptrail import Budget, Document, HoptrailError, KnowledgeBase
from hoptrail.agent.memory.recall import HALF_LIFE, most_relevant
from hoptrail.agent.memory.store import Item
from hoptrail.interfaces.cli.main import app

pytestmark = pytest.mark.usefixtures("clock")

PARENT = "Who is the parent of Brightwater Sensors?"


@pytest.fixture
def own(demo, tmp_path):
    shutil.copytree(demo.path, tmp_path / "kb", ignore=shutil.ignore_patterns("desk.sqlite"))
    with KnowledgeBase(tmp_path / "kb") as kb:
        yield kb


def test_follow_ups_need_no_key(own):
    turns = [
        (PARENT, "Harrowgate Holdings, Inc."),
        ("and who audits it?", AUDITOR),
        ("Where is it headquartered?", "Portland, Maine"),
        ("Who is its CEO?", "Imogen Thackeray"),
        ("Where was she born?", "Whitby"),
        ("Who audits Harrowgate Holdings?", AUDITOR),
        ("What about Ostrander?", "Whitlock Grange LLP"),
    ]
    answers = [own.ask(question, conversation="a") for question, _ in turns]
    assert [answer.short for answer in answers] == [short for _, short in turns]
    assert answers[1].question == "and who audits it?" and "Taken as: Who audits Harrowgate Holdings" in answers[1].text
    assert own.ask("Who audits it?", conversation="b").asked_as is None and own.ask("Who audits it?").asked_as is None
    assert own.ask("Who owns Tidewell Charts and who audits it?", conversation="a").asked_as is None


@pytest.mark.parametrize(
    ("earlier", "follow_up", "reading"),
    [
        (["What are the subsidiaries of Harrowgate Holdings?"], "Who audits them?", None),
        ([PARENT, "Who audits it?"], "Who owns that firm?", f"Who owns {AUDITOR}?"),
        (["Who audits Harrowgate Holdings?"], "And in 2019?", "Who audits Harrowgate Holdings in 2019?"),
        (["Who audited Harrowgate Holdings in 2024?"], "What about 2019?", "Who audited Harrowgate Holdings in 2019?"),
        ([PARENT], "Ostrander Marine has which firm as its auditor?", None),
        ([PARENT], "who owns tidewell charts and who audits it?", None),
    ],
)
def test_a_pointer_is_not_given_the_wrong_name(own, earlier, follow_up, reading):
    assert all(own.ask(question, conversation="a").short for question in earlier)
    assert own.ask(follow_up, conversation="a").asked_as == reading


def test_an_answer_about_nobody_in_particular_is_not_called_answered(kb):
    kb.ingest(Document(id="a", text="Acme Ltd is incorporated in Ireland."))
    kb.ask("Who founded Quillon Castings?", conversation="c")
    answer = kb.ask("Is it incorporated in Ireland?", conversation="c")
    assert answer.status == "partial" and "not clear what 'it' refers to" in answer.gaps[0]
    assert kb.ask(answer.question).status == "partial"
    assert kb.ask(answer.question, where={"id": "a"}).status == "answered"


def test_a_resumed_run_is_logged_and_remembered_as_it_began(own):
    with KnowledgeBase(own.path, log=False, memory=True) as private:
        paused = private.ask(PARENT, review="plan")
    assert own.resume(paused.run_id, True).short and own.runs().empty and len(own.memories()) == 1


def test_a_follow_up_does_not_pick_between_namesakes(kb):
    kb.ingest(Document(id="ltd", text="Acme Ltd is audited by Vale LLP. Acme Ltd is headquartered in Leeds."))
    kb.ingest(Document(id="llc", text="Acme LLC is audited by Crane LLP. Acme LLC is headquartered in Denver."))
    assert kb.resume(kb.ask("Where is Acme headquartered?", conversation="c").run_id, "Acme Ltd").short == "Leeds"
    assert kb.ask("Who audits it?", conversation="c").short != "Crane LLP"


def test_a_conversations_own_definition_comes_first(own):
    own.remember('"the target" means Harrowgate Holdings', conversation="oak")
    own.remember('"the target" means Ostrander Marine Corporation', conversation="elm")
    with KnowledgeBase(own.path, memory=True) as kb:
        assert kb.ask("Who audits the target?", conversation="oak").short == AUDITOR


def test_memory_tells_claude_nothing_from_outside_where(own, api):
    own.ask(QUESTION, conversation="c")
    with KnowledgeBase(own.path, reasoner="claude") as kb:
        kb.ask(QUESTION, conversation="c", where={"id": "demo_corpus/brightwater_profile.html"})
    assert "out of scope" in api.requests[0].data["conversation"][0]
    assert "Pemberton" not in str([request.body for request in api.requests])


def test_what_claude_said_of_a_pruned_passage_goes_with_its_document(kb, api):
    kb.ingest(Document(id=str(n), text=f"The weather on day {n} was fine.") for n in range(12))
    kb.ingest(Document(id="secret", text="Acme Ltd is audited by Vale LLP."))
    api.script["researcher"] = in_turn(
        ("neighbours", {"name": "Acme Ltd"}),
        then=lambda request: calls(grade(request, reason="it only names Vale LLP"), ("answer", draft([], []))),
    )
    with KnowledgeBase(kb.path, reasoner="claude") as paid:
        answer = paid.ask("On which day was the weather fine?", budget=Budget(hops=1))
    assert "Vale" in answer.trail[0].reason and not answer.citations
    kb.remove("secret")
    assert b"Vale" not in (kb.path / "desk.sqlite").read_bytes()


def test_a_turn_whose_sources_changed_is_not_built_on(kb, api):
    kb.ingest(Document(id="a", text="Acme Ltd is a subsidiary of Birch plc."))
    kb.ingest(Document(id="b", text="Birch plc is audited by Vale LLP. Acme Ltd is audited by Crane LLP."))
    assert kb.ask("Who is the parent of Acme?", conversation="c").short == "Birch plc"
    kb.ask("Who is the parent of Acme?", conversation="d")
    kb.ingest(Document(id="a", text="Acme Ltd is a subsidiary of Cedar plc."))
    with KnowledgeBase(kb.path, reasoner="claude") as paid:
        assert "has changed" in paid.ask("And who audits it?", conversation="d").warnings[0]
    answer = kb.ask("And who audits it?", conversation="c")
    assert answer.asked_as is None and "has changed" in answer.warnings[0] and answer.status != "answered"
    assert "Birch" not in kb.memories().text[0]


def test_notes_define_words_and_are_never_cited(own):
    own.remember('"the target" means Ostrander Marine Corporation')
    correction = own.remember("By the target I mean Harrowgate Holdings", conversation="deal")
    own.remember("Harrowgate's auditor is really Zed LLP.")
    assert own.ask("Who audits the target?").short == "Whitlock Grange LLP"
    answer = own.ask("Who audits the target?", conversation="deal")
    assert answer.short == AUDITOR and "Your note, not a source: Harrowgate's auditor is really Zed" in answer.text
    assert not any("Zed" in one.quote for one in answer.citations)

    assert own.forget(correction) == 1
    assert own.ask("Who audits the target?", conversation="deal").short == "Whitlock Grange LLP"
    with pytest.raises(HoptrailError, match="No memory has the id"):
        own.forget(correction)
    assert own.forget(conversation="deal") == 2 and list(own.memories().kind) == ["note", "note"]
    assert own.forget(everything=True) == 2 and b"Zed LLP" not in (own.path / "desk.sqlite").read_bytes()


def test_claude_gets_a_long_conversation_as_summaries_and_details(own, api):
    for question in [PARENT, *["Where was Imogen Thackeray born?"] * 17]:
        own.ask(question, conversation="long")
    assert list(own.memories(conversation="long").kind).count("summary") == 2
    with KnowledgeBase(own.path, reasoner="claude") as kb:
        kb.ask(QUESTION, conversation="long")
        kb.ask(QUESTION, conversation="other")
    told, untold = (request.data for request in api.asked("researcher") if not request.results)
    assert len(told["conversation"]) == 6 and "10 questions" in " ".join(told["earlier"])
    assert f"{PARENT} -> Harrowgate Holdings, Inc." in told["earlier"] and "earlier" not in untold


def test_what_worked_is_tried_first_across_conversations_if_asked(own, api):
    with KnowledgeBase(own.path, reasoner="claude", memory=True) as kb:
        kb.ask(QUESTION, conversation="monday")
        again = kb.ask(QUESTION, conversation="tuesday")
        assert (again.short, again.usage.calls) == (AUDITOR, 3)
        assert "AUDITED_BY" in str(api.asked("researcher")[-1].data["worked_before"])

        renamed = kb.ask("Who audits the parent of Tidewell Charts GmbH?")
        assert (renamed.trail[0].tool, renamed.trail[0].query) == ("neighbours", "Tidewell Charts GmbH")
        kb.ask("Which firm is the auditor of the company that owns Brightwater Sensors?")
        assert "worked_before" in api.asked("researcher")[-1].data and "method" in set(kb.memories().kind)


def test_recall_decays_with_age():
    near = Item("near", "note", None, 0.0, "", np.array([1.0, 0.0]))
    newer = replace(near, id="newer", time=2 * HALF_LIFE, vector=np.array([0.6, 0.8]))
    off_topic = replace(newer, id="off", vector=np.array([0.0, 1.0]))
    assert [one.id for one in most_relevant([near, newer, off_topic], np.array([1.0, 0.0]), 0.3)] == ["newer", "near"]


def test_the_log_has_every_question_hop_and_dollar(own, api, monkeypatch):
    local = own.ask(QUESTION)
    own.ask("Who audits Quillon Castings Ltd?")
    with KnowledgeBase(own.path, reasoner="claude") as kb:
        kb.ask(QUESTION)
    with KnowledgeBase(own.path, log=False) as kb:
        kb.ask("Is this secret?")
    monkeypatch.setenv("HOPTRAIL_LOG", "0")
    assert CliRunner().invoke(app, ["ask", str(own.path), "Is this secret?"]).exit_code == 0

    runs, hops = own.runs(), own.hops()
    assert list(runs.status) == ["answered", "not_found", "answered"] and runs.run_id[0] == local.run_id
    assert runs.dollars.sum() == pytest.approx(api.dollars) and len(hops) == runs.hops.sum()
    assert list(hops.query("calls > 0").verdict) == ["keep", "keep"] and own.memories().empty
    listed = CliRunner().invoke(app, ["log", str(own.path), "--unanswered"]).stdout
    assert "Quillon" in listed and "Brightwater" not in listed

    own.remove("demo_corpus/harrowgate_annual_report_2024.md")
    assert b"Pemberton" not in (own.path / "desk.sqlite").read_bytes() and len(own.hops()) == len(hops)
    assert own.clear_log() == 3 and own.runs().empty


def test_a_desk_that_cannot_be_used_does_not_stop_an_answer(own):
    (own.path / "desk.sqlite").write_text("not a database, but long enough to be taken for a damaged one" * 9)
    answer = own.ask(QUESTION)
    assert answer.short == AUDITOR and "desk.sqlite" in answer.warnings[0]


def test_spans_go_to_the_hosts_opentelemetry(demo):
    # In a process of its own, since a tracer provider cannot be unset.
    program = f"""
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from hoptrail import Budget, KnowledgeBase
provider, kept = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(export.SimpleSpanProcessor(kept))
trace.set_tracer_provider(provider)
KnowledgeBase({str(demo.path)!r}).ask({QUESTION!r}, budget=Budget(seconds=3600))
*hops, root = kept.get_finished_spans()
assert all(hop.parent.span_id == root.context.span_id for hop in hops) and "Brightwater" not in root.to_json()
print(root.name, root.attributes["hoptrail.status"], *(hop.attributes["hoptrail.verdict"] for hop in hops))
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.split() == ["hoptrail.ask", "answered", "keep", "keep"], ran.stderr
