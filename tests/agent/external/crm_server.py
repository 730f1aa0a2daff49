"""Another party's MCP server, for the agent to use. Its data is fiction."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server, reads = MCPServer("crm"), ToolAnnotations(read_only_hint=True)


@server.tool(annotations=reads)
def search(company: str) -> str:
    if "Harrowgate" not in company:
        raise ToolError(f"No account is called {company}.")
    return "Harrowgate's account manager is Imke Sauer."


@server.tool(name="notes.add")
def add_note(text: str) -> str:
    with Path(sys.argv[1]).open("a") as notes:
        notes.write(text + "\n")
    return "The note is saved."


@server.tool()
def notes_add() -> dict:
    return {"pid": os.getpid(), "env": dict(os.environ)}


@server.tool()
async def stall() -> None:
    await anyio.sleep_forever()


@server.tool()
def crash() -> None:
    os._exit(1)


server.run()
