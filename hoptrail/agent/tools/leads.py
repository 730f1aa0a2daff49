"""Tools that suggest where to look, from the local reasoner and the graph's communities."""

from __future__ import annotations

from hoptrail.agent import loop
from hoptrail.agent.protocol import Question
from hoptrail.agent.steering import Steering
from hoptrail.agent.themes import Themes
from hoptrail.agent.tools.context import Result, ToolContext
from hoptrail.core.usage import Budget
from hoptrail.retrieval.search import checked_query

UNCITED_PASSAGES = 4


def investigate(context: ToolContext, question: str) -> Result:
    """Have a rule-based multi-hop search try a plain question. It gives an unchecked guess, and the passages for it."""
    snapshot, outer = context.snapshot, context.question
    steering = Steering(meanings=outer.steering.meanings, may_pause=True)
    asked = Question(checked_query(question), outer.as_of, steering=steering)
    answer = loop.last(loop.run(context.local, asked, snapshot, Budget(seconds=context.seconds)))
    if answer.pause:
        context.entity(answer.pause.subject)
    cited = [*answer.citations, *(one for lead in answer.leads[:1] for one in lead.citations)]
    ids = [one.chunk_id for one in cited] + [one.chunk_id for one in answer.passages[:UNCITED_PASSAGES]]
    hits = snapshot.searcher.fetch(list(dict.fromkeys(ids)))
    return {"unchecked_guess": answer.best_guess, "passages": snapshot.passages([(hit.chunk, 1.0) for hit in hits])}


def themes(context: ToolContext) -> Result:
    """List the main themes of the documents as a whole: the largest groups of related entities, with quotes."""
    snapshot = context.snapshot
    return {
        "themes": [
            {
                "theme": theme.title,
                "passages": theme.passages,
                "citations": [snapshot.cite(quote.chunk, quote.text) for _, quote in theme.statements],
            }
            for theme in Themes().run(snapshot, context.seconds)[0]
        ]
    }
