"""Commands for memory and the run log."""

from __future__ import annotations

from typing import Annotated

import typer

from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import AsJson, Conversation, Kb, open_kb

app = typer.Typer()


@app.command()
def remember(kb: Kb, note: str, conversation: Conversation = None) -> None:
    """Keep a note or a correction for later questions."""
    with open_kb(kb) as base:
        print(base.remember(note, conversation=conversation))


@app.command()
def memories(kb: Kb, conversation: Conversation = None, as_json: AsJson = False) -> None:
    """List what is remembered."""
    with open_kb(kb) as base:
        table = base.memories(conversation=conversation)
    terminal.print_table(table, as_json) if as_json else terminal.print_records(table)


@app.command()
def forget(
    kb: Kb,
    ids: Annotated[list[str] | None, typer.Argument()] = None,
    conversation: Conversation = None,
    everything: Annotated[bool, typer.Option("--all", help="Erase every memory.")] = False,
) -> None:
    """Erase memories."""
    with open_kb(kb) as base:
        print(f"{base.forget(*ids or [], conversation=conversation, everything=everything)} erased")


@app.command()
def log(
    kb: Kb,
    hops: Annotated[bool, typer.Option("--hops", help="A row for each hop.")] = False,
    unanswered: Annotated[bool, typer.Option("--unanswered", help="Only the questions that got no answer.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Erase the log.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show every question that was asked, and what it cost."""
    with open_kb(kb) as base:
        if clear:
            print(f"{base.clear_log()} erased")
            return
        table = (base.hops if hops else base.runs)(unanswered=unanswered)
    brief = ["hop", "tool", "verdict", "dollars", "goal"] if hops else ["time", "status", "hops", "dollars", "question"]
    terminal.print_table(table if as_json else table[["run_id", *brief]], as_json)
