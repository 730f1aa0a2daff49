"""Commands that serve a knowledge base to browsers and other programs."""

from __future__ import annotations

from typing import Annotated

import typer

from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces.cli.options import (
    BUDGET,
    Context,
    Kb,
    Models,
    Prices,
    Reasoner,
    Seconds,
    budget_of,
    model_options,
    open_kb,
)

LOOPBACK, PORT, WEB_PORT = "127.0.0.1", 8765, 8764
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]

app = typer.Typer()


@app.command("serve")
def serve_web(
    kb: Kb,
    host: Annotated[str, typer.Option(help="With any but loopback, other machines can reach it.")] = LOOPBACK,
    port: Port = WEB_PORT,
    allow_host: Annotated[list[str] | None, typer.Option(help="A host name to answer to. Repeatable.")] = None,
    reasoner: Reasoner = None,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    dollars: Annotated[float, typer.Option(help="The most to spend on one question.")] = BUDGET.dollars,
    seconds: Seconds = None,
) -> None:
    """Serve the web app and its JSON API. A knowledge base that does not exist is made."""
    from hoptrail.interfaces.web.app import serve

    budget = budget_of(dollars=dollars, seconds=seconds)
    with open_kb(kb, create=True, reasoner=reasoner, models=model_options(model, price, context)) as base:
        serve(base, host, port, budget, allow_host or ())


@app.command()
def mcp(
    kb: Kb,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[str, typer.Option(help="Any but loopback needs HOPTRAIL_MCP_TOKEN.")] = LOOPBACK,
    port: Port = PORT,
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
        from hoptrail.agent.external.mcp import NEEDS_EXTRA

        raise HoptrailError(NEEDS_EXTRA) from error
    from hoptrail.interfaces.listening import token_in

    token = token_in(TOKEN_VARIABLE) if http else None
    if http:
        check_exposure(host, token)
    from hoptrail.interfaces.mcp.server import build_server

    with open_kb(kb, reasoner=reasoner, models=model_options(model, price, context), log=log) as base:
        server = build_server(base)
        serve(server, host, port, token) if http else server.run()
