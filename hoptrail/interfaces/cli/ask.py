"""Commands that ask a knowledge base."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hoptrail.agent.steering import Review
from hoptrail.core.passages import SearchMode
from hoptrail.interfaces import terminal
from hoptrail.interfaces.cli.options import (
    BUDGET,
    AsJson,
    AsOf,
    Conditions,
    Context,
    Conversation,
    Dollars,
    Graph,
    Kb,
    Models,
    Prices,
    Reasoner,
    Seconds,
    budget_of,
    model_options,
    open_kb,
)
from hoptrail.interfaces.cli.serve import LOOPBACK, WEB_PORT, Port

app = typer.Typer()


@app.command()
def demo(
    keep: Annotated[Path | None, typer.Option(help="Build it in this folder and keep it.")] = None,
    as_json: AsJson = False,
    serve: Annotated[bool, typer.Option("--serve", help="Open it in the web app instead.")] = False,
    port: Port = WEB_PORT,
) -> None:
    """Ingest a small fictional data room and ask it some questions."""
    from hoptrail.interfaces.demo import demo_room, run_demo

    if serve:
        from hoptrail.interfaces.web import app as web

        with demo_room(keep) as kb:
            web.serve(kb, LOOPBACK, port, BUDGET)
        return
    answers = run_demo(keep)
    if as_json:
        terminal.print_json(list(answers))
        return
    for answer in answers:
        terminal.print_answer(answer, with_question=True)


@app.command()
def ask(
    kb: Kb,
    question: str,
    where: Conditions = None,
    as_of: AsOf = None,
    hops: Annotated[int, typer.Option(help="The most hops to take.")] = BUDGET.hops,
    seconds: Seconds = None,
    dollars: Dollars = BUDGET.dollars,
    tokens: Annotated[int | None, typer.Option(help="The most tokens to use, in and out.")] = None,
    conversation: Conversation = None,
    memory: Annotated[bool, typer.Option("--memory", help="Remember and recall across conversations.")] = False,
    review: Annotated[Review | None, typer.Option(help="Pause after the plan, or after each hop that is kept.")] = None,
    log: Annotated[bool | None, typer.Option(help="Keep it in the run log.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Have a model read every document in one prompt.")] = False,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    reasoner: Reasoner = None,
    graph: Graph = None,
    out: Annotated[Path | None, typer.Option(help="Also write it here: .html, .md, .docx or .json.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with its citations and its trail."""
    _preload_models()
    budget = budget_of(hops=hops, seconds=seconds, dollars=dollars, tokens=tokens)
    with open_kb(
        kb, graph=graph, reasoner=reasoner, models=model_options(model, price, context), memory=memory, log=log
    ) as base:
        scope = terminal.parse_conditions(where)
        events = base.stream(
            question, budget=budget, where=scope, as_of=as_of, whole=whole, conversation=conversation, review=review
        )
        answer = terminal.follow(events)
    terminal.print_json(answer) if as_json else terminal.print_answer(answer)
    if out:
        answer.save(out)


@app.command()
def resume(
    kb: Kb,
    run_id: str,
    reply: str,
    reasoner: Reasoner = None,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    as_json: AsJson = False,
) -> None:
    """Reply to a question that has paused, and go on with it."""
    with open_kb(kb, reasoner=reasoner, models=model_options(model, price, context)) as base:
        answer = base.resume(run_id, reply)
    terminal.print_json(answer) if as_json else terminal.print_answer(answer)


@app.command()
def search(
    kb: Kb,
    query: str,
    k: Annotated[int, typer.Option("-k", "--k", help="How many passages.")] = 10,
    mode: SearchMode = "hybrid",
    rerank: Annotated[bool, typer.Option("--rerank", help="Reorder with the cross-encoder.")] = False,
    where: Conditions = None,
    as_json: AsJson = False,
) -> None:
    """Find passages."""
    with open_kb(kb) as base:
        passages = base.search(query, k=k, mode=mode, rerank=rerank, where=terminal.parse_conditions(where))
    terminal.print_json(passages) if as_json else terminal.print_passages(passages)


@app.command("eval")
def evaluate(
    kb: Kb,
    questions: Annotated[Path, typer.Argument(help="JSON lines of question, answer, aliases and supporting_ids.")],
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many questions.")] = None,
    dollars: Annotated[float, typer.Option(help="The most to spend on a model for each question.")] = BUDGET.dollars,
    seconds: Seconds = None,
    model: Models = None,
    price: Prices = None,
    context: Context = None,
    reasoner: Reasoner = None,
    graph: Graph = None,
    as_json: AsJson = False,
) -> None:
    """Score answers and retrieval, beside BM25, vector, hybrid and reranked search."""
    with open_kb(kb, graph=graph, reasoner=reasoner, models=model_options(model, price, context)) as base:
        table = base.evaluate(questions, limit=limit, budget=budget_of(dollars=dollars, seconds=seconds))
    terminal.print_table(table, as_json)


def _preload_models() -> None:
    """ONNX Runtime can load them while Python imports the rest."""
    from hoptrail.models.encoders import DEFAULT_EMBEDDER, DEFAULT_RERANKER
    from hoptrail.models.network import preload
    from hoptrail.models.span_reader import DEFAULT_READER

    preload((DEFAULT_EMBEDDER, "embed"), (DEFAULT_RERANKER, "rank"), (DEFAULT_READER, "read"))
