"""What each part of the local reasoner is worth: the same questions with one part taken away, or with a fixed k."""

from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import pandas as pd
import sets

from hoptrail.agent import lookups
from hoptrail.agent.local import reading, reasoner, steps
from hoptrail.agent.local.grader import Grader, Graders
from hoptrail.agent.local.plan import Step
from hoptrail.agent.local.syntax import shape, slots_of
from hoptrail.agent.protocol import ToolStep
from hoptrail.evaluation.runner import evaluate
from hoptrail.models.network import Network

# A token costs the reader about this many times what it costs the reranker or the embedder.
READER_COST = 3.2


def no_graph():
    return [
        patch.object(lookups.ChunksOf, "run", lambda *_: lookups.Linked()),
        patch.object(lookups.Edges, "run", lambda *_: []),
    ]


def no_plan():
    return [patch.object(reasoner, "make_plan", lambda words: Step(shape(words), slots_of(words)))]


def no_grading():
    """The reader's margin picks spans and the reranker's logit passages, with no checks."""

    def by(**weights):
        return Grader({"signals": list(weights), "linear": [*weights.values(), 0], "hidden": [], "output": []})

    plain = Graders(
        span=by(margin=3),
        business=by(margin=3),
        business_passage=by(searched=1, rank=1),
        passage=by(first=1, first_rank=1, step_rank=2, step_seen=2, hop2=1, hop2_rank=1, hop3_rank=1),
        answer=by(plan=2, whole=2),
    )
    return [
        patch.object(reasoner, "shipped_graders", lambda: plain),
        patch.object(reading, "objection", lambda *_: None),
    ]


def fixed_k(k):
    """Every sub-question gets one reranked search and has its best k passages read: no retry, no way back."""

    def answer(case, sub_question):
        hits, linked = yield ToolStep(
            sub_question.text, lookups.Search(sub_question.text, max(2 * k, 6), sub_question.entity_ids)
        )
        pool = steps._most_promising(
            case, sub_question, list(({hit.chunk.id: hit for hit in hits} | linked.hits).values())
        )
        pool = pool[: max(2 * k, 6)]
        ranks = dict(
            zip((hit.chunk.id for hit in pool), case.rank([(sub_question.text, hit) for hit in pool]), strict=True)
        )
        best = sorted(pool, key=lambda hit: -ranks[hit.chunk.id] / 3 - steps._promise(case, sub_question, hit))[:k]
        return (yield from steps.judged(case, sub_question, reading.read(case, sub_question, best), may_retry=False))

    def moves(reasoning):
        if isinstance(reasoning.agenda, Step):
            reasoning._planned = yield from steps.solve(reasoning.case, reasoning.agenda)
        elif result := (yield from reasoner.combine(reasoning.case, reasoning.agenda)):
            reasoning._planned = [result]

    return [
        patch.object(steps, "_answer", answer),
        patch.object(steps, "ALTERNATIVES", 1),
        patch.object(reasoner.LocalRun, "moves", moves),
    ]


VARIANTS = {
    "full": list,
    "no graph": no_graph,
    "no plan": no_plan,
    "no grading": no_grading,
    **{f"fixed k={k}": lambda k=k: fixed_k(k) for k in (1, 2, 4, 8)},
}


def measure(kb, cases, variant, memory):
    """Cost is counted in tokens, not seconds, so that a model call which two variants share need run only once."""
    cost, run = Counter(), Network.run

    def counted(network, ids, types):
        cost[network.width] += len(ids)
        key = (id(network), tuple(ids))
        if key not in memory:
            memory[key] = run(network, ids, types)
        return memory[key]

    with ExitStack() as stack:
        for change in [patch.object(Network, "run", counted), *VARIANTS[variant]()]:
            stack.enter_context(change)
        rows = evaluate(kb.ask, lambda *_, **__: [], cases, baselines=())
    tokens = sum(count * (READER_COST if width > 384 else 1) for width, count in cost.items()) / (len(cases) + 1)
    return {"recall@5": rows["recall@5"].mean() * 100, "f1": rows.f1.mean() * 100, "kilotokens": tokens / 1000}


def main():
    parser = sets.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=sets.WIKIPEDIA[:3], choices=sets.SETS)
    parser.add_argument("--questions", type=int, default=40, help="how many held-out ones, evenly spaced")
    options = parser.parse_args()
    for name in options.sets:
        cases = sets.questions(name, options.data, "held-out")
        cases, memory = cases[:: max(len(cases) // options.questions, 1)][: options.questions], {}
        with sets.knowledge_base(name, options.data, options.work) as kb:
            table = pd.DataFrame({variant: measure(kb, cases, variant, memory) for variant in VARIANTS}).T
        print(f"\n## {name}, {len(cases)} questions\n{table.round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
