import asyncio
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from hoptrail import HoptrailError, KnowledgeBase, McpServer
from hoptrail.agent.external import web
from hoptrail.agent.external.mcp import OWN_NAMES
from hoptrail.agent.tools import TOOLS

AMPLE = 600  # seconds; no test waits for them
CRM = [sys.executable, Path(__file__).with_name("crm_server.py")]
MANAGER = "Harrowgate's account manager is Imke Sauer."


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    for limit in ("START_SECONDS", "_CLOSE_SECONDS"):
        monkeypatch.setattr(f"hoptrail.agent.external.mcp_connection.{limit}", AMPLE)


def test_the_agent_uses_a_server_and_waits_for_approval(demo, api, one_call, tmp_path):
    notes = tmp_path / "notes"
    crm = McpServer([*CRM, notes], tools=["search", "notes.add"])
    with KnowledgeBase(demo.path, reasoner="claude", tools=[crm], log=False) as kb:
        one_call("mcp_search", {"company": "Harrowgate"}, MANAGER)
        answer = kb.ask("Who manages the Harrowgate account?")
        assert answer.status == "answered"
        assert [(one.tool, one.query, one.quote) for one in answer.citations] == [("mcp_search", "Harrowgate", MANAGER)]

        one_call("crash", {}, "anything")
        assert "no such tool" in kb.ask("Use a tool that is not listed").trail[0].reason

        one_call("notes_add", {"text": "Call back"}, "The note is saved.")
        refused = kb.resume(kb.ask("Note that we must call back").run_id, False)
        assert refused.status == "not_found" and not notes.exists()
        answer = kb.ask("Note that we must call back")
        assert (answer.status, answer.pause.kind) == ("paused", "approval") and not notes.exists()
        assert kb.resume(answer.run_id, True).status == "answered"
        assert notes.read_text() == "Call back\n"


def test_a_server_through_its_life(monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "not for the child")
    crm = McpServer(CRM, read_only=["stall"], env={"REGION": "north", "CRM_KEY": "given-on-purpose"})

    async def in_a_running_loop():
        return {offer.name: offer for offer in crm.offers()}

    offers = asyncio.run(in_a_running_loop())
    assert [name for name, offer in offers.items() if not offer.side_effects] == ["mcp_search", "stall"]
    assert len(offers) == 5  # notes.add does not take the place of notes_add
    child = json.loads(offers["notes_add"].run({}, AMPLE))
    assert (child["env"]["REGION"], child["env"]["CRM_KEY"]) == ("north", "***") and "OTHER_SECRET" not in child["env"]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: offers["mcp_search"].run({"company": "Harrowgate"}, AMPLE), range(8))) == {
            MANAGER
        }
    with pytest.raises(HoptrailError, match="No account is called Nobody"):
        offers["mcp_search"].run({"company": "Nobody"}, AMPLE)
    with pytest.raises(HoptrailError, match=r"did not reply in 0\.1 s"):
        offers["stall"].run({}, 0.1)
    with pytest.raises(HoptrailError, match="stopped before it replied"):
        offers["crash"].run({}, AMPLE)
    again = json.loads(offers["notes_add"].run({}, AMPLE))["pid"]
    assert again != child["pid"]
    crm.close()
    assert not psutil.pid_exists(again)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "either `command`"),
        ({"command": "python crm.py"}, "is a list"),
        ({"url": "crm"}, "starts with http"),
        ({"command": [Path(__file__).with_name("no-such-program")]}, "No such file"),
        ({"command": [sys.executable, "-c", "raise SystemExit('no licence')"]}, "no licence"),
        ({"command": CRM, "tools": ["serch"]}, r"no tool 'serch'\. It has: search"),
    ],
)
def test_a_mistake_is_named(options, complaint):
    with pytest.raises(HoptrailError, match=complaint):
        McpServer(**options).offers()


def test_a_server_that_is_down_is_named_without_its_key():
    with socket.socket() as deaf, pytest.raises(HoptrailError, match="cannot be reached") as caught:
        deaf.bind(("127.0.0.1", 0))
        McpServer(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp?key=hush").offers()
    assert "hush" not in str(caught.value)


def test_a_server_that_never_replies_is_ended(monkeypatch, tmp_path):
    monkeypatch.setattr("hoptrail.agent.external.mcp_connection.START_SECONDS", 0.2)
    with pytest.raises(HoptrailError, match="no reply"):
        McpServer([sys.executable, "-c", "import sys; sys.stdin.read()", tmp_path]).offers()
    children = [one for one in psutil.Process().children() if one.status() != psutil.STATUS_ZOMBIE]
    assert not [one for one in children if str(tmp_path) in one.cmdline()]


def test_every_tool_of_hoptrail_keeps_its_name():
    assert {web.NAME, *TOOLS} <= OWN_NAMES


def test_the_extras_are_not_imported_until_they_are_used():
    code = """
import sys, hoptrail, hoptrail.interfaces.cli.main
assert not {"mcp", "psycopg"} & sys.modules.keys()
sys.modules["mcp"] = None
try:
    hoptrail.McpServer(["crm"])
except hoptrail.HoptrailError as error:
    print(error)
sys.argv = ["hoptrail", "mcp", "some.kb"]
hoptrail.interfaces.cli.main.main()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert '".[mcp]"' in done.stdout and '".[mcp]"' in done.stderr
