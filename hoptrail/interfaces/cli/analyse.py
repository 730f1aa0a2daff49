"""An analyst's commands: batches, reviews, paths, profiles, screening, themes, exports."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hoptrail.api import playbooks
from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import (
    AsJson,
    AsOf,
    Conditions,
    Context,
    Dollars,
    Kb,
    Models,
    Out,
    Prices,
    Reasoner,
    model_options,
    open_kb,
    show,
)
from hoptrail.models.chat.options import JOB_DOLLARS
from hoptrail.reporting import export

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command()
def batch(
    kb: Kb,
    questions: Annotated[Path, typer.Argument(help="One a line; or CSV, XLSX or JSONL with a 'question'.")],
    answers: Annotated[
        Path | None, typer.Option(help="Where answers are kept as they come. By default, beside the questions.")
    ] = None,
    where: Conditions = None,
    as_of: AsOf = None,
    reasoner: Reasoner = None,
    dollars: Dollars = JOB_DOLLARS,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Ask a file of questions. Run it again to go on where it stopped."""
    kept = answers or questions.with_name(f"{questions.stem}.answers.jsonl")
    with open_kb(kb, reasoner=reasoner, models=model_options(model, price, context)) as base:
        table = base.ask_all(questions, out=kept, where=terminal.parse_conditions(where), as_of=as_of, dollars=dollars)
    show(list(table["answer"]), table[["question", "status", "short", "locations", "gaps"]], as_json, out)


@app.command()
def review(
    kb: Kb,
    questions: Annotated[list[str] | None, typer.Argument(help="Questions, or a file of them.")] = None,
    playbook: Annotated[str | None, typer.Option(help="Add the columns for commercial, nda, credit or merger.")] = None,
    where: Conditions = None,
    reasoner: Reasoner = None,
    dollars: Dollars = JOB_DOLLARS,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Pay again for the cells that a model has filled.")] = False,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Put each question to each document, with a quote in every filled cell."""
    from hoptrail.extraction.readers.lists import read_list

    asked = [
        *(playbooks.playbook(playbook) if playbook else ()),
        *(one for given in questions or () for one in read_list(given, "question")),
    ]
    if not asked:
        raise HoptrailError("Give some questions, a file of them, or --playbook.")
    with open_kb(kb, reasoner=reasoner, models=model_options(model, price, context)) as base:
        result = base.review(asked, where=terminal.parse_conditions(where), dollars=dollars, fresh=fresh)
    show(result, result.table, as_json, out)
    if not as_json:
        terminal.print_wrapped(f"{result.summary}\n{result.unfinished}".strip())
        terminal.print_notices("unreadable", result.unreadable)


@app.command()
def paths(
    kb: Kb, source: str, target: str, as_of: AsOf = None, max_hops: int = 6, out: Out = None, as_json: AsJson = False
) -> None:
    """Show the shortest chains of facts between two entities."""
    with open_kb(kb) as base:
        result = base.paths(source, target, as_of=as_of, max_hops=max_hops)
    show(result, result.table.drop(columns=["modality"]), as_json, out)
    if result.has_more and not as_json:
        print("There are more paths as short.")


@app.command()
def profile(kb: Kb, name: str, as_of: AsOf = None, out: Out = None, as_json: AsJson = False) -> None:
    """Show an entity's facts."""
    with open_kb(kb) as base:
        result = base.profile(name, as_of=as_of)
    show(result, result.table, as_json, out)


@app.command()
def timeline(kb: Kb, name: str, out: Out = None, as_json: AsJson = False) -> None:
    """Show what happened to an entity, in order of date."""
    with open_kb(kb) as base:
        table = base.timeline(name)
    show(table, table, as_json, out)


@app.command()
def screen(
    kb: Kb,
    names: Annotated[list[str], typer.Argument(help="Names, or a file of them.")],
    threshold: Annotated[float, typer.Option(help="The least likeness, out of 100.")] = 88,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Look for a list of names in the graph."""
    with open_kb(kb) as base:
        table = base.screen(names[0] if len(names) == 1 else names, threshold=threshold)
    show(table, table.drop(columns=["entity_id", "documents"]), as_json, out)


@app.command()
def verify(
    kb: Kb, answer: Annotated[Path, typer.Argument(help="As `ask --json` prints it.")], as_json: AsJson = False
) -> None:
    """Say whether a saved answer's sources still stand. The exit status is 1 if one does not."""
    with open_kb(kb) as base:
        result = base.verify(answer)
    show(result, result.table, as_json, None)
    if not result.stands:
        raise typer.Exit(1)


@app.command("export")
def export_graph(
    kb: Kb,
    path: Annotated[Path, typer.Argument(help=".graphml for the graph; .xlsx, .csv or .html for its facts.")],
    as_of: AsOf = None,
) -> None:
    """Write the graph, or its facts with their quotes, to a file."""
    with open_kb(kb) as base:
        export(base.to_networkx(as_of=as_of) if path.suffix.lower() == ".graphml" else base.facts(as_of=as_of), path)
