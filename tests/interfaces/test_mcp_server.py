import asyncio
import json
import os
import socket
import subprocess
import sys
import threading

import httpx2
import pytest
from claude_script import AUDITOR, QUESTION
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from typer.testing import CliRunner

from hoptrail import HoptrailError, McpServer
from hoptrail.agent.tools import TOOLS
from hoptrail.agent.tools.truncation import bounded
from hoptrail.core.passages import Passages
from hoptrail.interfaces.cli.main import app
from hoptrail.interfaces.mcp.http import check_exposure
from hoptrail.interfaces.mcp.server import RESULT_CHARACTERS, build_server

TOKEN = "a-token-for-this-test"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_official_client_uses_every_tool_over_stdio(demo, caplog):
    before = files(demo.path)
    arguments = ["-m", "hoptrail", "mcp", str(demo.path)]

    async def use():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                return result.content[0].text if result.is_error else result.structured_content

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["ask", *TOOLS, "audit"]
            assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
            answer = await call("ask", question=QUESTION)
            assert (answer["status"], answer["short"]) == ("answered", AUDITOR) and len(answer["trail"]) >= 2
            assert any(AUDITOR in one["quote"] for one in answer["citations"])
            assert "sonar" in (await call("search", query="sonar arrays", k=1))["passages"][0]["text"]
            query = "MATCH (e:Entity {name: $name}) RETURN e.name AS name, 2 AS n, 0.5 AS x, null AS nothing"
            assert (await call("cypher", query=query, parameters={"name": AUDITOR}))["rows"] == [
                [AUDITOR, 2, 0.5, None]
            ]
            assert "AUDITED_BY" in {fact["relation"] for fact in (await call("entity", name=AUDITOR))["facts"]}
            assert 60 in [one["percent"] for one in (await call("owners", name="Tidewell Charts GmbH"))["owners"]]
            assert (await call("audit"))["checks"] == demo.audit(remember=False).checks
            report = (await call("documents", about="Harrowgate 2024"))["documents"][0]["id"]
            start = (await call("outline", document_id=report))["sections"][-1]["chunk_id"]
            assert start in [
                one["chunk_id"] for one in (await call("read", document_id=report, around=start))["passages"]
            ]
            assert (await call("search", query="IS AUDITED BY", mode="phrase"))["total"] == 2
            assert (await call("neighbours", name=AUDITOR, relations=["audited_by"]))["facts"][0]["citations"]
            assert len((await call("paths", source="Brightwater Sensors", target=AUDITOR))["paths"][0]) == 2
            assert (await call("calculate", expression="310 / 4"))["value"] == 77.5
            assert "OWNS" in (await call("schema"))["relations"] and (await call("themes"))["themes"]
            assert (await call("investigate", question=QUESTION))["unchecked_guess"] == AUDITOR
            assert "changes the graph" in await call("cypher", query="MATCH (e) DETACH DELETE e")
            assert "No entity" in await call("entity", name="Nobody Ltd")
            assert "date" in await call("ask", question=QUESTION, as_of="soon")
            many = await call("cypher", query="UNWIND range(1, 9000) AS n RETURN n, 'some words'")
            assert f"first {len(many['rows'])} of 9000" in many["cut_short"]

    asyncio.run(use())
    assert files(demo.path) == before
    assert "Failed to parse" not in caplog.text  # what the client logs of anything else on stdout


def test_http_wants_the_token_and_its_own_host(demo):
    command = [sys.executable, "-m", "hoptrail", "mcp", demo.path, "--http", "--port", "0"]
    environment = os.environ | {"HOPTRAIL_MCP_TOKEN": TOKEN}
    bearer = {"Authorization": f"Bearer {TOKEN}"}

    async def use(url, mode):
        async with (
            httpx2.AsyncClient(headers=bearer, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            return (await client.call_tool("entity", {"name": AUDITOR})).structured_content["name"]

    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving")).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert asyncio.run(use(url, "auto")) == asyncio.run(use(url, "legacy")) == AUDITOR
            for headers, status in [
                ({}, 401),
                ({"Authorization": f"Bearer {TOKEN}x"}, 401),
                (bearer | {"Host": "other.example"}, 421),
                (bearer | {"Origin": "http://other.example"}, 403),
            ]:
                assert httpx2.post(url, json={}, headers=headers, trust_env=False, timeout=60).status_code == status
            with pytest.raises(HoptrailError, match="Check `token`"):
                McpServer(url=url, token="wrong").offers()
            source = McpServer(url=url, token=TOKEN, tools=["owners"], prefix="deals_")
            (offer,) = source.offers()
            assert (offer.name, offer.side_effects) == ("deals_owners", False)
            assert "Harrowgate" in offer.run({"name": "Tidewell Charts GmbH"}, 60)
            source.close()
        finally:
            server.terminate()
        assert TOKEN not in server.stderr.read()


def test_a_slow_call_holds_up_no_other(demo, monkeypatch):
    begun, released = threading.Event(), threading.Event()

    def search(*_, **__):
        begun.set()
        assert released.wait(30)
        return Passages()

    async def use():
        async with Client(build_server(demo)) as client:
            slow = asyncio.create_task(client.call_tool("search", {"query": "anything"}))
            await asyncio.to_thread(begun.wait, 30)
            assert not (await client.call_tool("entity", {"name": AUDITOR})).is_error and not slow.done()
            released.set()
            assert not (await slow).is_error

    monkeypatch.setattr("hoptrail.retrieval.snapshot.Snapshot.search", search)
    asyncio.run(use())


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
def test_another_host_needs_a_token(host):
    with pytest.raises(HoptrailError, match="HOPTRAIL_MCP_TOKEN"):
        check_exposure(host, "")
    check_exposure(host, TOKEN)


def test_the_command_refuses_before_it_serves(demo, tmp_path, monkeypatch):
    monkeypatch.delenv("HOPTRAIL_MCP_TOKEN", raising=False)
    missing = tmp_path / "none.kb"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, complaint in [
            ([missing], "no knowledge base"),
            ([missing, "--port", "1"], "need --http"),
            ([missing, "--http", "--host", "0.0.0.0"], "HOPTRAIL_MCP_TOKEN"),
            ([demo.path, "--http", "--port", taken.getsockname()[1]], "another --port"),
        ]:
            assert complaint in str(CliRunner().invoke(app, ["mcp", *map(str, arguments)]).exception)
    assert not missing.exists()


def test_a_large_result_keeps_its_small_fields_and_tells_each_cut():
    result = bounded(
        {"status": "answered", "text": "x" * 80_000, "rows": [["y" * 100]] * 900, "one": ["z" * 90_000]},
        RESULT_CHARACTERS,
    )
    assert result["status"] == "answered" and result["one"] == [] and result["rows"] and result["text"]
    assert all(
        f"{name} has the first {len(result[name])} of" in result["cut_short"] for name in ("text", "rows", "one")
    )
    assert len(json.dumps(result, separators=",:")) < RESULT_CHARACTERS + 300
