"""A review or a batch that is run again pays for nothing twice."""

import pytest
from claude_api import Fault
from claude_script import AUDITOR, QUESTION, answer_with

from hoptrail import ClaudeError, ClaudeOptions, Document, KnowledgeBase
from hoptrail.models.chat.options import OPUS

LAW = "What is the governing law?"
LAWS = {"a": "Ireland", "b": "Malta", "c": "Norway"}
DOWN = Fault(400, "invalid_request_error")


def contract(name, law):
    return Document(id=name, text=f"The governing law is that of {law}")


def writer(request):
    (source,) = request.sources
    return answer_with(source["text"], source["text"].split()[-1])(request)


@pytest.fixture
def paid(tmp_path, api):
    api.script["researcher"] = writer
    with KnowledgeBase(tmp_path / "kb", reasoner="claude") as kb:
        kb.ingest(contract(*pair) for pair in LAWS.items())
        yield kb


def laws(kb, **options):
    return {cell.document_id: cell.short for cell in kb.review(LAW, **{"progress": False} | options).cells}


def test_a_review_that_fails_keeps_its_cells_and_the_calls_of_the_cell_in_hand(paid, api):
    api.queued["checker"] += [api.script["checker"], DOWN]
    with pytest.raises(ClaudeError):
        laws(paid)
    assert laws(paid, dollars=0) == {"a": "Ireland", "b": None, "c": None}
    with KnowledgeBase(paid.path, reasoner="claude") as again:
        review = again.review(LAW, progress=False)
    assert [cell.short for cell in review.cells] == list(LAWS.values()) and all(c.citations for c in review.cells)
    assert (review.usage.calls, len(api.asked("researcher"))) == (3, 3)
    assert paid.runs().dollars.sum() == pytest.approx(api.dollars)


def test_an_interrupted_review_goes_on_and_a_cell_lasts_as_long_as_its_document(paid, api):
    def interrupt(share, label):
        if label == "c":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        laws(paid, progress=interrupt)
    assert laws(paid) == laws(paid) == LAWS and len(api.requests) == 6

    paid.ingest(contract("a", "Peru"))
    paid.remove("b")
    state_db = (paid.path / "desk.sqlite").read_bytes()
    assert b"Ireland" not in state_db and b"Malta" not in state_db
    assert laws(paid) == {"a": "Peru", "c": "Norway"} and len(api.requests) == 8
    assert laws(paid, fresh=True) and len(api.requests) == 12
    with KnowledgeBase(paid.path, reasoner="claude", claude=ClaudeOptions(checker=OPUS)) as other:
        assert set(other.review(LAW, progress=False).usage.roles) == {"checker"}


def test_a_review_with_nowhere_to_keep_its_cells_says_so(paid):
    (paid.path / "desk.sqlite").write_text("not a database, but long enough to be taken for a damaged one" * 9)
    with pytest.warns(UserWarning, match="would be paid for again"):
        assert laws(paid) == LAWS


def test_a_batch_keeps_the_calls_of_the_question_in_hand(claude, api, tmp_path):
    api.queued["checker"].append(DOWN)
    with pytest.raises(ClaudeError):
        claude.ask_all([QUESTION], out=tmp_path / "out.jsonl", progress=False)
    (answer,) = claude.ask_all([QUESTION], out=tmp_path / "out.jsonl", progress=False)["answer"]
    assert (answer.short, answer.usage.calls) == (AUDITOR, 1)
