"""Arguments and options that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from hoptrail.core.errors import HoptrailError
from hoptrail.core.usage import Budget
from hoptrail.interfaces import terminal
from hoptrail.models.chat.options import ModelOptions, Price, Role
from hoptrail.reporting import export

if TYPE_CHECKING:
    import pandas as pd

    from hoptrail.api.knowledge_base import KnowledgeBase

BUDGET = Budget()
Kb = Annotated[str, typer.Argument(metavar="KB", help="The knowledge base's folder, or s3://bucket/prefix.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Graph = Annotated[str | None, typer.Option(help="A Neo4j URI, or 'embedded'. It is remembered.")]
Reasoner = Annotated[str | None, typer.Option(help="'local', 'claude' or PROVIDER:MODEL, such as ollama:qwen3:8b.")]
Models = Annotated[list[str] | None, typer.Option("--model", help="Another model for a role, as ROLE=MODEL.")]
Prices = Annotated[list[str] | None, typer.Option("--price", help="Dollars per million tokens, as MODEL=IN/OUT.")]
Context = Annotated[int | None, typer.Option("--context", help="The model's context in tokens, if it does not say.")]
Seconds = Annotated[float | None, typer.Option(help="The most time for a question: 60, or 1800 for a local model.")]
Dollars = Annotated[float, typer.Option(help="The most to spend on a model.")]
Batch = Annotated[bool, typer.Option("--batch", help="Use Anthropic's Batches API: half the price, up to a day.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would change and what it would cost.")]
AsOf = Annotated[str | None, typer.Option(help="Use the facts that held on this date.")]
Conversation = Annotated[str | None, typer.Option(help="A name under which questions follow each other up.")]
Conditions = Annotated[
    list[str] | None, typer.Option("--where", help="Only documents with FIELD=VALUE; also != < <= > >=. Repeatable.")
]
Out = Annotated[Path | None, typer.Option(help="Also write it here: .html, .xlsx, .csv, .md, .docx or .json.")]


def show(result: object, table: pd.DataFrame, as_json: bool, out: Path | None) -> None:
    """`table` is what a terminal shows of `result`."""
    if not as_json:
        terminal.print_records(table)
    elif hasattr(result, "to_json"):
        terminal.print_table(result, as_json)  # type: ignore[arg-type]
    else:
        terminal.print_json(result)
    if out:
        export(result, out)


def open_kb(path: str | Path, *, create: bool = False, **options: Any) -> KnowledgeBase:
    from hoptrail.api.knowledge_base import KnowledgeBase

    return KnowledgeBase(path, create=create, **options)


def kb_exists(path: str) -> bool:
    from hoptrail.api.connection import open_folder

    return open_folder(path).settings() is not None


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    parts = [item.partition("=") for item in given or []]
    if bad := [name for name, equals, _ in parts if not equals or not name]:
        raise HoptrailError(f"{option} takes NAME=VALUE, not {bad[0]!r}.")
    return {name: value for name, _, value in parts}


def model_options(models: list[str] | None, prices: list[str] | None, context: int | None) -> ModelOptions:
    roles: dict[str, Any] = pairs(models, "--model")
    if unknown := roles.keys() - set(get_args(Role)):
        raise HoptrailError(f"There is no role {min(unknown)!r}. The roles are: {', '.join(get_args(Role))}.")
    rates = {model: rate.partition("/") for model, rate in pairs(prices, "--price").items()}
    priced = {model: Price(input=a, output=b) for model, (a, _, b) in rates.items()}
    return ModelOptions(**roles, prices=priced, context_tokens=context)


def budget_of(**given: float | None) -> Budget:
    """What is left out stays unset, since a model on this machine has other defaults."""
    return Budget(**{name: value for name, value in given.items() if value is not None})
