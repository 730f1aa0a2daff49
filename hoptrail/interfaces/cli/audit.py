"""Commands that audit a knowledge base."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, get_args

import typer

from hoptrail.core.errors import HoptrailError
from hoptrail.core.findings import Audit, Severity
from hoptrail.core.links import Ownership
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import AsJson, AsOf, Conditions, Graph, Kb, open_kb

app = typer.Typer()

FOUND = 3  # the exit status for findings; 1 is an error and 2 a mistake in the command
_MOST_SHOWN = 3  # quotes of each finding
_LONGEST_SHOWN = 300  # characters of each quote
Out = Annotated[Path | None, typer.Option(help="Also write it to this file, in the format that its suffix names.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="The ids of findings.")]


@app.command()
def audit(
    kb: Kb,
    check: Annotated[
        list[Path] | None, typer.Option(help="A .cypher or .py file of your own checks. Repeatable.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run only the check with this name. Repeatable.")] = None,
    fail_on: Annotated[
        Severity | None, typer.Option(help=f"Exit with status {FOUND} if an open finding is at least this grave.")
    ] = None,
    as_of: AsOf = None,
    where: Conditions = None,
    remember: Annotated[bool, typer.Option(help="Keep this run for the next to compare with.")] = True,
    out: Out = None,
    graph: Graph = None,
    as_json: AsJson = False,
) -> None:
    """Check the graph for cycles, conflicts, interlocks, changes and more."""
    conditions = terminal.parse_conditions(where)
    with open_kb(kb, graph=graph) as base:
        result = base.audit(checks=check or [], only=only or None, as_of=as_of, where=conditions, remember=remember)
    if as_json:
        # As in Python, the open findings are under "findings", each with its quotes.
        findings = [dict(finding, quotes=finding.quotes) for finding in result.open]
        terminal.print_json({"findings": findings, **result.model_dump(exclude={"open"})})
    else:
        _print_audit(result)
    if out:
        result.save(out)
    levels = get_args(Severity)
    if fail_on and any(levels.index(finding.severity) >= levels.index(fail_on) for finding in result.open):
        raise typer.Exit(FOUND)
    if fail_on and result.unfinished:  # a job that waits for the all-clear must not get it
        raise HoptrailError(result.unfinished)


@app.command()
def dismiss(kb: Kb, ids: Ids, reason: Annotated[str, typer.Option(help="Why they need no action.")]) -> None:
    """Set findings aside in later audits."""
    with open_kb(kb) as base:
        base.dismiss(ids, reason=reason)
    print(f"Dismissed {len(set(ids))}.")


@app.command()
def reopen(kb: Kb, ids: Ids) -> None:
    """Take back the dismissal of findings."""
    with open_kb(kb) as base:
        base.reopen(ids)
    print(f"Reopened {len(set(ids))}.")


@app.command()
def owners(
    kb: Kb, name: str, as_of: AsOf = None, out: Out = None, graph: Graph = None, as_json: AsJson = False
) -> None:
    """List everyone who owns an entity, directly or through others."""
    with open_kb(kb, graph=graph) as base:
        result = base.ownership(name, as_of=as_of)
    terminal.print_table(result.table, True) if as_json else _print_ownership(result)
    if out:
        result.save(out)


def _print_audit(result: Audit) -> None:
    for finding in result.open:
        terminal.print_wrapped(
            f"{finding.severity.upper()}  {finding.check}  {finding.id}{'  (new)' if finding.is_new else ''}"
        )
        terminal.print_wrapped(finding.message, "  ")
        for citation in finding.citations[:_MOST_SHOWN]:
            quote = " ".join(citation.quote.split())
            shown = quote if len(quote) <= _LONGEST_SHOWN else f"{quote[:_LONGEST_SHOWN]}..."
            terminal.print_wrapped(f'{citation.location}: "{shown}"', "    ", "      ")
        if len(finding.citations) > _MOST_SHOWN:
            terminal.print_wrapped(
                f"and {len(finding.citations) - _MOST_SHOWN} more, which --json and --out give", "    "
            )
        print()
    for finding in result.dismissed:
        terminal.print_wrapped(f"Dismissed {finding.id}: {finding.message} Reason: {finding.dismissal}", hanging="  ")
    for finding in result.resolved:
        terminal.print_wrapped(f"Resolved {finding.id} ({finding.check}): {finding.message}", hanging="  ")
    new = sum(finding.is_new for finding in result.open)
    print(
        f"Findings: {len(result.open)} open ({new} new), {len(result.dismissed)} dismissed, "
        f"{len(result.resolved)} resolved. Checks: {len(result.checks)}. Documents: {result.documents}."
    )
    if result.unfinished:
        terminal.print_wrapped(result.unfinished)


def _print_ownership(result: Ownership) -> None:
    terminal.print_wrapped(f"Owners of {result.entity.name}" + (f" as of {result.as_of}" if result.as_of else ""))
    margin = " " * 11
    for owner in result.owners:
        size = "unstated" if owner.percent is None else f"{owner.percent:.6g}%"
        terminal.print_wrapped(f"{size:>9}  {owner.owner}{' (direct)' if owner.is_direct else ''}")
        for chain in owner.chains:
            if len(chain) > 2:
                terminal.print_wrapped(" > ".join(chain), margin + "  ")
        if owner.note:
            terminal.print_wrapped(owner.note, margin + "  ")
    if result.unexplained:
        terminal.print_wrapped(f"{result.unexplained:>8.6g}%  unexplained")
