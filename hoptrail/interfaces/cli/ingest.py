"""Commands that change a knowledge base."""

from __future__ import annotations

import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import (
    AsJson,
    Batch,
    Context,
    Dollars,
    DryRun,
    Graph,
    Kb,
    Models,
    Prices,
    kb_exists,
    model_options,
    open_kb,
    pairs,
)
from hoptrail.models.chat.options import JOB_DOLLARS

app = typer.Typer()


@app.command()
def ingest(
    kb: Kb,
    paths: Annotated[list[Path], typer.Argument(help="Files and folders.")],
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove documents whose files have left these folders.")
    ] = False,
    register: Annotated[
        bool, typer.Option("--register", help="The files are tables of entities or relations.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep in step with the folders, pruning too, until Ctrl-C.")
    ] = False,
    meta: Annotated[list[str] | None, typer.Option(help="Metadata for every document, as NAME=VALUE.")] = None,
    workers: Annotated[int | None, typer.Option(help="How many processes to use.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Ray cluster: HOST:PORT, or 'auto'.")
    ] = None,
    embedder: Annotated[str | None, typer.Option(help="The embedding model of a new knowledge base.")] = None,
    extractor: Annotated[str, typer.Option(help="'local', or on top of it 'claude' or PROVIDER:MODEL.")] = "local",
    dollars: Dollars = JOB_DOLLARS,
    batch: Batch = False,
    dry_run: DryRun = False,
    local_only: Annotated[
        bool | None, typer.Option(help="Refuse ever to send it off this machine. It is remembered.")
    ] = None,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    graph: Graph = None,
    as_json: AsJson = False,
) -> None:
    """Add or update documents. The exit status is 1 only if something failed and nothing went in."""
    if missing := [path for path in paths if not path.exists()]:
        raise HoptrailError(f"There is no file or folder {str(missing[0])!r}.")
    metadata = pairs(meta, "--meta")
    if dry_run + register + watch > 1 or (watch and batch):
        raise HoptrailError("Give only one of --dry-run, --register and --watch; and --batch does not go with --watch.")
    options: dict[str, Any] = {"extractor": extractor, "models": model_options(model, price, context)}
    if not dry_run:
        options |= {"graph": graph, "embedder": embedder, "local_only": local_only}
    with ExitStack() as stack:
        if dry_run and not kb_exists(kb):
            kb = stack.enter_context(TemporaryDirectory())
        base = stack.enter_context(open_kb(kb, create=True, **options))
        if watch:
            with suppress(KeyboardInterrupt):
                for report in base.watch(paths, metadata=metadata, workers=workers, ray=ray, dollars=dollars):
                    print(report.model_dump_json(ensure_ascii=True)) if as_json else terminal.print_report(report)
                    sys.stdout.flush()
            return
        if register:
            reports = [base.load_register(path) for path in paths]
        else:
            reports = [
                base.ingest(
                    paths,
                    prune=prune,
                    metadata=metadata,
                    workers=workers,
                    ray=ray,
                    dollars=dollars,
                    batch=batch,
                    dry_run=dry_run,
                )
            ]
    for report in reports:
        terminal.print_json(report) if as_json else terminal.print_report(report, is_estimate=dry_run)
        if report.failed and not (report.added or report.updated or report.unchanged):
            raise HoptrailError(f"Nothing could be read. {report.failed[0].source}: {report.failed[0].reason}")


@app.command()
def upgrade(
    kb: Kb,
    extractor: Annotated[
        str, typer.Option(help="'claude' or PROVIDER:MODEL, which is sent the stored text.")
    ] = "local",
    dollars: Dollars = JOB_DOLLARS,
    batch: Batch = False,
    dry_run: DryRun = False,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    as_json: AsJson = False,
) -> None:
    """Read again what an older version stored and, with --extractor, have a model read what it has not."""
    with open_kb(kb, extractor=extractor, models=model_options(model, price, context)) as base:
        report = base.upgrade(dollars=dollars, batch=batch, dry_run=dry_run)
    terminal.print_json(report) if as_json else terminal.print_report(report, is_estimate=dry_run)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def ray_start(context: typer.Context) -> None:
    """Start a Ray node that sends no usage report. It takes the options of `ray start`, such as --head."""
    from hoptrail.ingestion.workers.ray.node import start_node

    start_node(context.args)


@app.command()
def remove(kb: Kb, document_ids: list[str], as_json: AsJson = False) -> None:
    """Remove documents, and erase their text."""
    with open_kb(kb) as base:
        removed = base.remove(document_ids)
    terminal.print_json({"removed": removed}) if as_json else print(f"{len(removed)} removed")


@app.command()
def check(
    kb: Kb,
    repair: Annotated[bool, typer.Option("--repair", help="First rebuild the graph and the indexes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Verify every quote against its chunk, and the graph against the record."""
    with open_kb(kb) as base:
        faults = base.check(repair=repair)
    if as_json:
        terminal.print_json(faults)
    else:
        terminal.print_notices("fault", faults) if faults else print("No faults.")
    if faults:
        raise typer.Exit(1)
