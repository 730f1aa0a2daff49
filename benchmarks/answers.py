"""Retrieval, answers and latency through `kb.ask`, beside the search baselines in the same run."""

import pandas as pd
import sets

from hoptrail.evaluation.runner import AGENT, BASELINES, evaluate, summarise

RIGHT = 0.5  # the F1 from which an answer counts as right: "Pemberton & Vale" for "Pemberton & Vale LLP"


def report(name, rows):
    asked = rows[rows.method == AGENT].reindex(columns=[*rows.columns.union(["f1", "f1_with_lead"])])
    given = asked[asked.abstained == 0]
    right = given.f1 >= RIGHT  # an answer to an unanswerable question has no F1, and is wrong
    print(f"\n## {name}\n{summarise(rows).to_string(index=False, na_rep='-')}")
    print(f"right {right.sum()} of {asked.f1.count()}; wrong {(~right).sum()}; mean hops {asked.hops.mean():.1f}")
    for status, group in right.groupby(given.status):
        confidence = given.confidence[group.index].mean()
        print(f"  {status}: {len(group)} answers, {group.mean():.0%} right, mean confidence {confidence:.0%}")
    kinds = asked.groupby(asked.type.str.replace(r"(?<=hop)\d", "", regex=True))
    print(
        (kinds[["recall@5", "f1", "f1_with_lead", "abstained"]].mean() * 100).round(1).to_string(na_rep="-"), flush=True
    )


def main():
    parser = sets.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=sets.SETS, choices=sets.SETS)
    parser.add_argument("--half", default="held-out", choices=("held-out", "fitted", "all"))
    parser.add_argument("--baselines", nargs="*", default=list(BASELINES), choices=list(BASELINES))
    parser.add_argument("--graph", help="a Neo4j URI; the knowledge base is moved there")
    options = parser.parse_args()
    pd.set_option("display.width", 200)
    for name in options.sets:
        with sets.knowledge_base(name, options.data, options.work, graph=options.graph) as kb:
            cases = sets.questions(name, options.data, options.half)
            report(name, evaluate(kb.ask, kb.search, cases, options.baselines))


if __name__ == "__main__":
    main()
