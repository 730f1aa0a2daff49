"""A review or a batch that is run again pays for nothing twice."""

import pytest
from claude_api import Fault
from claude_script import AUDITOR, QUESTION

from hoptrail import ClaudeError, ClaudeOptions, Document, KnowledgeBase
from hoptrail.models.chat.options import OPUS

LAW = "What is the governing law?"
LAWS = {"a": "Ireland", "b": "Malta", "c": "Norway"}
DOWN = Fault(400, "invalid_request_error")


def contract(name, law):
    return Document(id=name, text=f"The governing law is that of {law}")


def reviewer(request):
    (source,) = request.sources
    cited = [{"source": source["source"], "quote": source["text"]}]
    cell = {"citations": cited, "answer": [source["text"].split()[-1]], "confidence": 0.9}
    return {"cells": [cell | {"column": int(number)} for number in request.data["columns"]]}


@pytest.fixture
def paid(tmp_path, api):
    api.script["reviewer"] = reviewer
    with KnowledgeBase(tmp_path / "kb", reasoner="claude") as kb:
        kb.ingest(contract(*pair) for pair in LAWS.items())
        yield kb


def laws(kb, **options):
    return {cell.document_id: cell.short for cell in kb.review(LAW, **{"progress": False} | options).cells}


def test_one_call_fills_a_documents_cells_and_a_new_column_pays_only_for_itself(paid, api):
    review = paid.review([LAW, "Whose courts decide?"], progress=False)
    assert [cell.short for cell in review.cells[::2]] == list(LAWS.values()) and review.usage.calls == 3
    paid.review([LAW, "Where is it performed?"], progress=False)
    assert api.requests[-1].data["columns"] == {"1": "Where is it performed?"}


@pytest.mark.parametrize(
    ("forged", "status"),
    [
        ({"answer": ["Peru"]}, "partial"),
        ({"answer": ["30 days"]}, "partial"),
        ({"confidence": 0.2}, "partial"),
        ({"citations": [{"source": "0", "quote": "The governing law"}]}, "not_found"),
        ({"citations": [], "answer": ["yes"]}, "not_found"),
    ],
)
def test_a_cell_that_its_quotes_do_not_bear_out_is_not_answered(paid, api, forged, status):
    api.script["reviewer"] = lambda request: {"cells": [one | forged for one in reviewer(request)["cells"]]}
    assert {(cell.status, cell.short) for cell in paid.review(LAW, progress=False).cells} == {(status, None)}


def test_a_review_that_fails_keeps_its_cells(paid, api):
    api.queued["reviewer"] += [reviewer, DOWN]
    with pytest.raises(ClaudeError):
        laws(paid)
    assert laws(paid, dollars=0) == {"a": "Ireland", "b": None, "c": None}
    with KnowledgeBase(paid.path, reasoner="claude") as again:
        review = again.review(LAW, progress=False)
    assert [cell.short for cell in review.cells] == list(LAWS.values()) and all(c.citations for c in review.cells)
    assert review.usage.calls == 2 and paid.runs().dollars.sum() == pytest.approx(api.dollars)


def test_an_interrupted_review_goes_on_and_a_cell_lasts_as_long_as_its_document(paid, api):
    def interrupt(share, label):
        if label == "c":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        laws(paid, progress=interrupt)
    assert laws(paid) == laws(paid) == LAWS and len(api.requests) == 3

    paid.ingest(contract("a", "Peru"))
    paid.remove("b")
    state_db = (paid.path / "desk.sqlite").read_bytes()
    assert b"Ireland" not in state_db and b"Malta" not in state_db
    assert laws(paid) == {"a": "Peru", "c": "Norway"} and len(api.requests) == 4
    assert laws(paid, fresh=True) and len(api.requests) == 6
    with KnowledgeBase(paid.path, reasoner="claude", claude=ClaudeOptions(synthesiser=OPUS)) as other:
        assert other.review(LAW, progress=False).usage.calls == 2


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
