"""A removed document leaves no word on the desk, whatever was going on at the time."""

import pytest
from claude_script import (
    in_turn,
)

from hoptrail import Document, Function, HoptrailError, KnowledgeBase
from hoptrail.agent import loop
from hoptrail.audit import history
from hoptrail.storage.folder import Folder

pytestmark = pytest.mark.usefixtures("clock")

SECRET = Document(id="secret", text="Acme Ltd is audited by Vale LLP.")
TWIN = Document(id="twin", text="Acme LLC is audited by Crane LLP.")
FILLER = [Document(id=f"day{n}", text=f"Who audits Acme? Acme, Acme: asked again on day {n}.") for n in range(25)]
AUDITS = "Who audits Acme Ltd?"


def on_desk(kb, words):
    return words.encode() in (kb.path / "desk.sqlite").read_bytes()


def just_before_the_answer(monkeypatch, change):
    answer = loop._Loop.answer

    def late(*arguments):
        monkeypatch.setattr(loop._Loop, "answer", answer)
        found = answer(*arguments)
        change()
        return found

    monkeypatch.setattr(loop._Loop, "answer", late)


def test_a_pause_keeps_no_name_of_a_removed_candidate(kb):
    kb.ingest([SECRET, TWIN])
    paused = kb.ask("Who audits Acme?")
    kb.remove("secret")
    assert not on_desk(kb, "Acme Ltd")
    for reply in (2, "Acme Ltd"):  # neither is taken for the one that is left
        with pytest.raises(HoptrailError, match="no longer in the knowledge base"):
            kb.resume(paused.run_id, reply)
    assert kb.resume(paused.run_id, "Acme LLC").short == "Crane LLP"


@pytest.mark.parametrize("options", [{"conversation": "c"}, {"review": "hops"}])
@pytest.mark.parametrize("edited", [False, True])
def test_a_question_that_ends_after_a_change_keeps_none_of_its_words(kb, monkeypatch, options, edited):
    kb.ingest([SECRET, TWIN])
    edit = Document(id="secret", text="Nothing.")
    just_before_the_answer(monkeypatch, lambda: kb.ingest(edit) if edited else kb.remove("secret"))
    assert "Vale" in kb.ask(AUDITS, **options).text
    assert not on_desk(kb, "Vale") and len(kb.runs()) == 1


def test_a_question_that_ends_between_the_last_erasure_and_the_publication(kb, monkeypatch):
    kb.ingest([SECRET, TWIN])
    events, save = kb.stream(AUDITS), Folder.save
    next(event for event in events if event.hop)
    monkeypatch.setattr(Folder, "save", lambda *arguments: (list(events), save(*arguments)))
    kb.remove("secret")
    assert not on_desk(kb, "Vale") and len(kb.runs()) == 1


def test_an_addition_meanwhile_erases_nothing(kb, monkeypatch):
    kb.ingest(SECRET)
    just_before_the_answer(monkeypatch, lambda: kb.ingest(TWIN))
    kb.ask(AUDITS)
    assert kb.runs().short[0] == "Vale LLP"


def test_a_resumed_run_that_fails_does_not_put_removed_words_back(kb, monkeypatch):
    def remove_and_fail():
        kb.remove("secret")
        raise KeyboardInterrupt

    kb.ingest([SECRET, TWIN])
    paused = kb.ask(AUDITS, review="hops")
    just_before_the_answer(monkeypatch, remove_and_fail)
    with pytest.raises(KeyboardInterrupt):
        kb.resume(paused.run_id, "keep")
    assert not on_desk(kb, "Vale")


def test_a_name_from_an_earlier_turn_goes_with_its_document(kb):
    kb.ingest([Document(id="secret", text="Acme Ltd is a subsidiary of Birch plc."), TWIN])
    kb.ask("Who is the parent of Acme Ltd?", conversation="c")
    assert "Birch" in kb.ask("Who audits it?", conversation="c", where={"id": "twin"}).asked_as
    kb.remove("secret")
    assert not on_desk(kb, "Birch")


def test_names_in_a_gap_or_an_error_go_with_their_document(kb, api):
    kb.ingest([SECRET, TWIN, *FILLER])
    api.script["researcher"] = in_turn(("neighbours", {"name": "Acme"}))
    assert "Acme Ltd" in kb.ask("Who audits Acme?", may_pause=False).text
    with KnowledgeBase(kb.path, reasoner="claude") as paid:
        assert "Acme Ltd" in paid.ask("Asked again on which day?").trail[0].reason
    kb.remove("secret")
    assert not on_desk(kb, "Acme Ltd")


def test_an_outside_result_is_erased_and_its_side_effect_is_not_repeated(kb, api):
    filed = []

    def file_request(firm: str) -> str:
        filed.append(firm)
        return f"Filed for {firm}."

    kb.ingest([SECRET, TWIN])
    turns = [("neighbours", {"name": "Acme Ltd"}), *(("file_request", {"firm": one}) for one in ("Vale LLP", "Zed"))]
    api.script["researcher"] = in_turn(*turns)
    with KnowledgeBase(kb.path, reasoner="claude", tools=[Function(file_request, side_effects=True)]) as paid:
        paused = paid.resume(paid.ask("File them.").run_id, True)
        kb.remove("secret")
        assert not on_desk(kb, "Vale")
        assert "has run" in paid.resume(paused.run_id, True).trail[1].reason and filed == ["Vale LLP"]


def test_an_audit_that_a_removal_overtakes_keeps_none_of_its_words(kb, monkeypatch):
    kb.ingest([Document(id="secret", text="Vale Ltd owns 60% of Wyke Ltd. Wyke Ltd owns 30% of Vale Ltd."), TWIN])
    compare = history.compare

    def remove_first(*arguments, **options):
        kb.remove("secret")
        return compare(*arguments, **options)

    monkeypatch.setattr(history, "compare", remove_first)
    assert "ownership_cycle" in set(kb.audit().findings.check)
    assert not on_desk(kb, "Wyke")
