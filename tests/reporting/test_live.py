"""The live view, through a real kernel."""

import subprocess
import sys

import pytest
from lxml import html
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

SETUP = """
import signal, threading
from hoptrail import Answer, Event, Hop
from hoptrail.reporting.live import follow

def events(before_answer=lambda: None):
    yield Event(kind="plan", message="two steps")
    for verdict in ("keep", "prune"):
        hop = Hop(goal=f"goal to {verdict}", tool="search", query="q", verdict=verdict, score=0.5, reason="r")
        yield Event(kind="hop", message="", hop=hop)
    yield Event(kind="partial", message="half of it", gaps=["the rest"])
    yield Event(kind="draft", message="first words")
    before_answer()
    yield Event(kind="answer", message="", answer=Answer(question="Who?", status="answered", text="Ann", reasoner="x"))

def ask(*arguments):
    return list(follow("Who?", events(*arguments)))[-1].answer
"""


class Watcher(NotebookClient):
    """Notes each drawing as it arrives."""

    def process_message(self, message, cell, index):
        if drawing := message["content"].get("data", {}).get("text/html"):
            self.drawings.append(html.fromstring(drawing))
        return super().process_message(message, cell, index)


@pytest.fixture(scope="module")
def run(kernel_options):
    client = Watcher(new_notebook(), timeout=120, allow_errors=True, **kernel_options)

    def run(code):
        """Every drawing that the cell made, and the outputs that it is left with."""
        client.drawings, cell = [], new_code_cell(code)
        client.nb.cells.append(cell)
        client.execute_cell(cell, len(client.nb.cells) - 1)
        return client.drawings, cell.outputs

    with client.setup_kernel():
        assert run(SETUP)[1] == []
        yield run


def hops(drawing):
    return len(drawing.find_class("ht-hop"))


def test_hops_and_drafts_appear_as_they_come_and_give_way_to_the_answer(run):
    drawings, (view, answer) = run("ask()")
    assert [hops(drawing) for drawing in drawings[:-1]] == [0, 0, 1, 2, 2, 2]
    for words in ("So far: half of it", "Still open: the rest", "Draft, not yet checked: first words"):
        assert words in drawings[-2].text_content()
    assert not any(view.data.values())
    assert "Ann" in answer.data["text/html"]


def test_a_real_question_is_drawn(run, demo):
    opening = f"from hoptrail import KnowledgeBase\nwith KnowledgeBase({str(demo.path)!r}) as kb:"
    drawings, (view,) = run(f"{opening} kb.ask('Who audits the parent of Brightwater Sensors?')")
    assert [hops(drawing) for drawing in drawings[-2:]] == [1, 2]
    assert not any(view.data.values())


@pytest.mark.parametrize(
    ("code", "state", "error"),
    [
        ("ask(lambda: signal.raise_signal(signal.SIGINT))", "interrupted", "KeyboardInterrupt"),
        (
            "for event in follow('Who?', events()):\n if event.kind == 'draft': raise KeyboardInterrupt",
            "interrupted",
            "KeyboardInterrupt",
        ),
        ("ask(lambda: 1 / 0)", "failed", "ZeroDivisionError"),
    ],
    ids=["while working", "between events", "by an error"],
)
def test_a_stopped_cell_keeps_the_trail_so_far(run, code, state, error):
    _, outputs = run(code)
    view = html.fromstring(outputs[0].data["text/html"])
    assert (hops(view), view.find_class("ht-badge")[0].text) == (2, state)
    assert outputs[-1].ename == error


def test_many_questions_in_a_cell_share_one_display(run):
    assert len(run("for _ in range(3): ask()")[1]) == 1


def test_a_worker_thread_draws_nothing(run):
    drawings, (done,) = run(
        "got = []\nt = threading.Thread(target=lambda: got.append(ask()))\nt.start(); t.join(); len(got)"
    )
    assert (drawings, done.data["text/plain"]) == ([], "1")


def test_outside_a_kernel_events_pass_through_and_nothing_is_imported():
    check = (
        "import sys; from hoptrail.reporting.live import follow; events = iter([]);"
        "assert follow('Who?', events) is events; assert not {'IPython', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_large_result_does_not_swell_the_notebook(run):
    finding = "Finding(id='1', check='c', severity='low', message='word ' * 50)"
    _, (output,) = run(f"from hoptrail.core.findings import Audit, Finding\nAudit(open=[{finding}] * 2000)")
    assert output.data["text/plain"].endswith("more characters)")
    assert len(output.data["text/html"]) + len(output.data["text/plain"]) < 50_000
