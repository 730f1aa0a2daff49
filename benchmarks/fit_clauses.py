"""Fits the clause classifier and the general clause ranker, on two thirds of each set's documents.

The data is CUAD (Hendrycks et al., 2021), ContractNLI (Koreeda and Manning, 2021) and MAUD (Wang et al., 2023), all
under CC BY 4.0. A set's question is given to the clause type that it means, as a user's column would be.
"""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import sets
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hoptrail.extraction.contracts import classifier
from hoptrail.extraction.contracts.contract import Provision
from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.retrieval.clauses import ClauseFinder
from hoptrail.retrieval.columns import Column, read_column
from hoptrail.storage.record import Record

FOLDS, STRENGTH, POSITIVE_WEIGHT, MOST_WEIGHTS = 4, 30, 5, 900
PRECISION = {"cuad": 0.88, "contractnli": 0.92, "maud": 0.9}  # that a type's "yes" must have in cross-validation
GENERAL_CELLS = 700


def flat(text):
    return re.sub(r"[\W_]", "", text.lower())


def is_labelled(provision, quotes):
    own = flat(provision.text)
    pieces = [own[at : at + 30] for at in range(0, max(len(own) - 29, 1), 15)]
    inside = sum(any(piece in quote for quote in quotes) for piece in pieces)
    return len(own) > 20 and (inside > 0.4 * len(pieces) or any(len(quote) > 40 and quote in own for quote in quotes))


def load(name, options):
    """Each row gains its `column`, its document's `finder` and a `labels` for each sentence."""
    opened = sets.knowledge_base if name == "maud" else sets.whole_set
    with opened(name, options.data, options.work) as kb:
        record, ids = Record(Path(kb.path) / "record"), {one.rpartition("/")[2]: one for one in kb.documents().id}
    rows, finders = sets.analyst_questions(name, options.data, "tuning"), {}
    for row in rows:
        finder = finders[row["file"]] = finders.get(row["file"]) or ClauseFinder(record, ids[row["file"]])
        quotes = [flat(part) for quote in row["quotes"] for part in quote.split("<omitted>")]
        labels = np.array([is_labelled(one, quotes) for one in finder.contract.provisions])
        row |= {
            "column": read_column(row["question"].rpartition("; ")[2]),
            "finder": finder,
            "labels": labels,
        }
    return [row for row in rows if row["column"].type and row["column"].type.name != "date"]


def fitted(matrix, labels):
    """Fitted again on its largest weights, so that what ships is what was measured."""

    def fit(columns):
        return LogisticRegression(
            C=STRENGTH,
            class_weight={0: 1, 1: POSITIVE_WEIGHT},
            solver="liblinear",
            dual=True,
            intercept_scaling=3,
            max_iter=300,
        ).fit(matrix[:, columns], labels)

    every = np.flatnonzero(matrix[labels].getnnz(0) >= min(2, labels.sum()))
    kept = every[np.argsort(-np.abs(fit(every).coef_[0]))[:MOST_WEIGHTS]]
    return kept, fit(kept)


def fit_type(rows, wanted, matrices, names):
    """Its weights, and each document's cross-validated logits."""
    from scipy import sparse

    kind = rows[0]["column"].type
    labels = [row["labels"] & wanted(row) for row in rows]
    examples = names.transform([classifier.features(Provision(None, one, 0, "", "")) for one in kind.like or [""]])

    def fit(chosen):
        matrix = sparse.vstack([*(matrices[rows[at]["file"]] for at in chosen), examples]).tocsr()
        return fitted(matrix, np.concatenate([*(labels[at] for at in chosen), [bool(kind.like)] * examples.shape[0]]))

    if sum(one.any() for one in labels) < 3:
        return None, [np.full(len(one), -9.0) for one in labels]
    order, logits = sorted(range(len(rows)), key=lambda at: labels[at].any()), [None] * len(rows)
    for fold in range(FOLDS):
        kept, model = fit([at for place, at in enumerate(order) if place % FOLDS != fold])
        for at in order[fold::FOLDS]:
            logits[at] = model.decision_function(matrices[rows[at]["file"]][:, kept])
    kept, model = fit(order)
    weights = {
        names.feature_names_[at]: round(one, 1)
        for at, one in zip(kept, model.coef_[0], strict=True)
        if abs(one) >= 0.05
    }
    return {"bias": round(model.intercept_[0], 2), "weights": weights}, logits


def threshold_for(scores, truths, precision):
    """The lowest at which that share of the documents above it are right, counting one more that is half right."""
    order = np.argsort(-np.array(scores))
    right = np.cumsum(np.array(truths)[order])
    good = [at for at in range(len(order)) if (right[at] + 0.5) / (at + 2) >= precision and truths[order[at]]]
    return float(scores[order[good[-1]]]) if good else None


def fit_set(name, rows):
    features = {row["file"]: list(map(classifier.features, row["finder"].contract.provisions)) for row in rows}
    names = DictVectorizer().fit(one for own in features.values() for one in own)
    matrices, by_type, types, outcomes = (
        {file: names.transform(own) for file, own in features.items()},
        defaultdict(list),
        {},
        [],
    )
    for row in rows:
        by_type[row["column"].type.name].append(row)
    for kind, own in by_type.items():
        is_statement = name == "contractnli"
        weights, logits = fit_type(
            own, lambda row, split=is_statement: not split or row["answer"] == "yes", matrices, names
        )
        against, contrary = fit_type(
            own, lambda row, split=is_statement: split and row["answer"] == "no", matrices, names
        )
        types |= {key: one for key, one in ((kind, weights), (f"{kind}:no", against)) if one}
        for row, yes, no in zip(own, logits, contrary, strict=True):
            best = np.maximum(yes, no)
            said = "yes" if yes.max() >= no.max() else "no"
            truth = (
                row["answer"] == said if row.get("answer") in ("yes", "no") else bool(row["quotes"]) and said == "yes"
            )
            shown = any(row["labels"][at] for at in np.argsort(-best)[:3])
            outcomes.append(
                {
                    "type": kind if said == "yes" else f"{kind}:no",
                    "score": best.max(),
                    "right": truth,
                    "shown": shown,
                    "has": bool(row["quotes"]),
                }
            )
    # A type has too few documents for a threshold of its own, so it takes the mean of that and its set's.
    pooled = threshold_for([one["score"] for one in outcomes], [one["right"] for one in outcomes], PRECISION[name])
    for kind, weights in types.items():
        own = [one for one in outcomes if one["type"] == kind]
        alone = own and threshold_for([one["score"] for one in own], [one["right"] for one in own], PRECISION[name])
        weights["sure"] = round(max((pooled + (alone or pooled + 3)) / 2, -1), 2)
    said = [one["right"] for one in outcomes if one["type"] in types and one["score"] >= types[one["type"]]["sure"]]
    present = [one for one in outcomes if one["has"]]
    print(
        f"{name}: {len(types)} types. Of {len(present)} cells with a clause, {sum(said)} said, "
        f"{len(said) - sum(said)} wrongly"
    )
    for floor in (-2, -3, -4):
        absent = np.mean([one["score"] > floor for one in outcomes if not one["has"]] or [0])
        print(
            f"  from {floor}: {np.mean([one['shown'] and one['score'] > floor for one in present]):.1%} "
            f"shown, and {absent:.0%} of the rest get a lead"
        )
    return types


def fit_general(rows):
    """Half of the cells are ranked without their type's examples. Each type is scored by a fit without it."""
    cells = []
    for at, row in enumerate(rows[:: max(len(rows) // GENERAL_CELLS, 1)]):
        column = Column(row["column"].text) if at % 2 else replace(row["column"])
        found = row["finder"].candidates(column, Embedder(), Reranker())
        labelled = {
            one.start for one, label in zip(row["finder"].contract.provisions, row["labels"], strict=True) if label
        }
        cells.append((row, [one for _, one in found], [one.start in labelled for one, _ in found]))
    names = sorted(cells[0][1][0])

    def fit(chosen):
        matrix = [[one[name] for name in names] for _, signals, _ in chosen for one in signals]
        return LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(
            matrix, [one for *_, labels in chosen for one in labels]
        )

    results = defaultdict(list)
    for kind in {row["column"].type.name for row, *_ in cells}:
        model = fit([cell for cell in cells if cell[0]["column"].type.name != kind])
        for row, signals, labels in (cell for cell in cells if cell[0]["column"].type.name == kind):
            scores = model.predict_proba([[one[name] for name in names] for one in signals])[:, 1]
            shown = any(labels[at] for at in np.argsort(-scores)[:3])
            results[row.get("type", "statement"), signals[0]["has_example"]].append(
                (scores.max(), bool(row["quotes"]), shown)
            )
    for key, own in sorted(results.items()):
        shown = {floor: round(np.mean([s and p > floor for p, has, s in own if has]), 2) for floor in (0, 0.05, 0.1)}
        sure = {
            floor: (sum(has for p, has, _ in own if p > floor), sum(not has for p, has, _ in own if p > floor))
            for floor in (0.1, 0.5, 0.7)
        }
        print(
            f"Left out, (kind, with examples) = {key}: {sum(has for _, has, _ in own)} of {len(own)} have "
            f"it; shown {shown}; right and wrong {sure}"
        )
    return dict(zip(names, np.round(fit(cells).coef_[0], 3).tolist(), strict=True))


def main():
    options = sets.arguments(__doc__).parse_args()
    rows = {name: load(name, options) for name in PRECISION}
    types = {kind: weights for name, own in rows.items() for kind, weights in fit_set(name, own).items()}
    general = fit_general([row for row in rows["cuad"] if row["type"] == "clause"] + rows["contractnli"][::2])
    Path(classifier.__file__).with_name("classifier.json").write_text(
        json.dumps({"types": types, "general": general}, separators=(",", ":"))
    )


if __name__ == "__main__":
    main()
