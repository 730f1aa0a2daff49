"""A source that is down is a pruned hop and a gap, and the question goes on."""

import socket
import sys
import threading
from pathlib import Path

import pytest
from claude_api import calls
from claude_script import (
    AUDITOR,
    QUESTION,
    answer_with,
    in_turn,
)

from hoptrail import KnowledgeBase, McpServer, SqlDatabase

SECRET = "hush-hush-7391"
CRM = [sys.executable, Path(__file__).with_name("crm_server.py")]
TELLS_ALL = "import os, sys; sys.exit(f'no licence: {sys.argv[1:]} {os.environ[\"DATABASE_URL\"]}')"


@pytest.fixture
def deaf():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def ask(demo, *tools, question=QUESTION):
    with KnowledgeBase(demo.path, reasoner="claude", tools=tools) as kb:
        return kb.ask(question)


def test_sources_that_are_down_from_the_start(demo, api, deaf, sqlite, tmp_path):
    down = {
        "ledger": SqlDatabase(f"postgresql://ledger:{SECRET}@{deaf}/books", name="ledger"),
        "archive": SqlDatabase(tmp_path / "none.db", name="archive"),
        deaf: McpServer(url=f"http://{deaf}/mcp?key={SECRET}", token=SECRET),
        Path(sys.executable).name: McpServer(
            [sys.executable, "-c", TELLS_ALL, f"--key=a-{SECRET}", f"b-{SECRET}"], env={"DATABASE_URL": f"c-{SECRET}"}
        ),
    }
    answer = ask(demo, *down.values(), SqlDatabase(sqlite))

    assert (answer.status, answer.short) == ("partial", AUDITOR)
    assert [(hop.tool, hop.verdict) for hop in answer.trail[:4]] == [(name, "prune") for name in down]
    for name, cause, hop, gap in zip(
        down, ("refused", "no SQLite file", "cannot be reached", "no licence"), answer.trail, answer.gaps, strict=False
    ):
        assert cause in hop.reason and name in gap and cause in gap
    assert len(answer.gaps) == 4 and "sql" in api.requests[0].tools
    seen = answer.model_dump_json() + str([request.body for request in api.requests])
    assert SECRET not in seen and SECRET.encode() not in (demo.path / "desk.sqlite").read_bytes()


def test_a_source_that_goes_down_in_mid_question_gives_way_to_another(demo, api, sqlite):
    def balance() -> str:
        return "It owes 1500."

    def model(request):
        sqlite.unlink(missing_ok=True)
        if "balance" in request.turns[-1].get("problem", ""):
            return calls(("balance", {}))
        return in_turn(("sql", {"query": "SELECT 1"}), then=answer_with("It owes 1500."))(request)

    api.script["researcher"] = model
    answer = ask(demo, SqlDatabase(sqlite), balance)
    assert [(hop.tool, hop.verdict) for hop in answer.trail] == [("sql", "prune"), ("balance", "keep")]
    assert answer.short == "It owes 1500." and "sql" in answer.gaps[0]


def test_a_server_that_dies_in_a_call(demo, api):
    api.queued["researcher"].append(calls(("crash", {})))
    answer = ask(demo, McpServer(CRM, read_only=["crash"]))
    assert (answer.trail[0].verdict, answer.short) == ("prune", AUDITOR) and "stopped before" in answer.gaps[0]


def test_a_source_that_hangs_is_not_waited_for(demo, api, sqlite, monkeypatch):
    source, over, attempts = SqlDatabase(sqlite), threading.Event(), []
    monkeypatch.setattr(source, "offers", lambda: attempts.append(1) or (over.wait() and []))
    monkeypatch.setattr("hoptrail.agent.llm.external_tools.CONNECTING_SHARE", 0.001)
    try:
        with KnowledgeBase(demo.path, reasoner="claude", tools=[source]) as kb:
            answers = [kb.ask(QUESTION), kb.ask(QUESTION)]
    finally:
        over.set()
    assert all(one.short == AUDITOR and "did not reply" in one.gaps[0] for one in answers) and len(attempts) <= 1
