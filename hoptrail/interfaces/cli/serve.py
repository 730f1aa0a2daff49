"""Commands that serve a knowledge base to other programs."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from hoptrail.agent.external.mcp import NEEDS_EXTRA
from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces.cli.options import Context, Kb, Models, Prices, Reasoner, model_options, open_kb

LOOPBACK, PORT = "127.0.0.1", 8765

app = typer.Typer()


@app.command()
def mcp(
    kb: Kb,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[str, typer.Option(help="Any but loopback needs HOPTRAIL_MCP_TOKEN.")] = LOOPBACK,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = PORT,
    log: Annotated[bool, typer.Option("--log", help="Keep the questions in the run log.")] = False,
    reasoner: Reasoner = None,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
) -> None:
    """Serve a knowledge base to MCP clients, read-only."""
    if not http and (host, port) != (LOOPBACK, PORT):
        raise HoptrailError("--host and --port need --http.")
    try:
        from hoptrail.interfaces.mcp.http import TOKEN_VARIABLE, check_exposure, serve
    except ImportError as error:
        raise HoptrailError(NEEDS_EXTRA) from error
    token = os.environ.get(TOKEN_VARIABLE)
    if http:
        check_exposure(host, token)
    from hoptrail.interfaces.mcp.server import build_server

    with open_kb(kb, reasoner=reasoner, models=model_options(model, price, context), log=log) as base:
        server = build_server(base)
        serve(server, host, port, token) if http else server.run()
