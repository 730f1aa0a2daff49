"""Fits the ranker of operations on tables, on two thirds of TAT-QA's documents, and rewrites its weights.

The data is by Zhu et al. (2021), under CC BY 4.0. A candidate is right if its answer is the label's and, for
arithmetic, its cells are in the derivation. Since every question there has an answer, some are also put to a table that
lacks their row, so that the ranker learns to say "none".
"""

import copy
import importlib.util
import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import sets
from figure_wordings import WORDINGS, written_questions
from scipy import sparse

from hoptrail.analysis.figures import ranker
from hoptrail.analysis.figures.candidates import candidates_for
from hoptrail.analysis.figures.series import Asked, fitted_series, series_of, words_of
from hoptrail.extraction.preparation import prepare
from hoptrail.extraction.readers.files import read_file
from hoptrail.extraction.tables.table import SentenceTable, tables_of

HIDDEN, STEPS, NETWORKS = 16, 150, 3
DECAY, WORDING_DECAY = 2.0, 0.7
UNANSWERABLE, AMONG_OTHERS = 0.3, 0.15
SEEN = 2  # documents, for a wording to get a weight


def acceptance_scorer(data):
    spec = importlib.util.spec_from_file_location("score", data / "analyst" / "score.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def is_right(scorer, short, row):
    given, wanted, unit = scorer.as_text(short), row["answer"], scorer.UNITS.get(row["scale"])
    if row["type"] in ("arithmetic", "count"):
        return scorer.same_number(given, float(wanted), unit)
    if row["type"] == "multi-span":
        return all(set(scorer.words(item)) <= set(scorer.words(given)) for item in wanted)
    return scorer.same_span(given, scorer.as_text(wanted), unit)


def is_label(scorer, candidate, row):
    """Stricter than the scorer, which would take a list for its first figure. A wrong scale is the reader's fault."""
    if not candidate.outcome or not candidate.outcome.text:
        return False
    text, count = candidate.outcome.text, len(row["answer"]) if row["type"] == "multi-span" else 1
    if (len(text) if isinstance(text, list) else 1) != count or (row["type"] == "count") != (
        candidate.operation == "count"
    ):
        return False
    if row["type"] == "arithmetic":
        used = {float(one.replace(",", "")) for one in re.findall(r"\d[\d,]*\.?\d*", row["derivation"])}
        if any(float(abs(cell.number)) not in used | {0} for cell in candidate.cells):
            return False
    elif candidate.outcome.expression:
        return False
    return is_right(scorer, text if count > 1 else re.sub(" (thousand|million|billion)$", "", text), row)


def load(data, part):
    rows = sets.analyst_questions("tatqa", data, part)
    tables = {}
    for name in {row["file"] for row in rows}:
        chunks = prepare(read_file(data / "analyst" / "tatqa" / "docs" / name, name).documents[0]).chunks
        sentences = [SentenceTable(chunk, "") for chunk in chunks if chunk.kind == "prose"]
        tables[name] = [table for table in [*tables_of(chunks, ""), *sentences] if table.cells]
    return [row | {"tables": tables[row["file"]]} for row in rows if tables[row["file"]]]


def word_weights(rows):
    """How likely a word of a question is to be in the labels of its table, drawn towards 1."""
    seen, labelled = defaultdict(set), defaultdict(set)
    for row in rows:
        labels = {
            w for table in row["tables"] for one in series_of(table) for w in (*one.row, *one.groups, *one.column)
        }
        for word in Asked(row["question"], {}).content:
            seen[word].add(row["file"])
            if word in labels:
                labelled[word].add(row["file"])
    shares = {word: (len(labelled[word]) + 1) / (len(files) + 1) for word, files in seen.items() if len(files) > SEEN}
    framing = words_of(" ".join(wordings for kind, wordings in WORDINGS.items() if kind != "none"))
    weights = {word: round(share / 0.6, 2) for word, share in shares.items() if share < 0.6}
    return dict(sorted((dict.fromkeys(set(framing) - shares.keys(), 0.2) | weights).items()))


def examples(rows, weights, scorer):
    chance = random.Random(0)
    for row in rows:
        asked = Asked(row["question"], weights)
        others = [one for other in chance.sample(rows, 3) if other["file"] != row["file"] for one in other["tables"]]
        series = fitted_series(asked, row["tables"] + others * (chance.random() < AMONG_OTHERS))
        candidates = candidates_for(asked, series)
        labels = [one.series[0].table in row["tables"] and is_label(scorer, one, row) for one in candidates]
        yield row, asked, candidates, [not any(labels), *labels[1:]]
        used = {cell.source.line for one, right in zip(candidates, labels, strict=True) if right for cell in one.cells}
        if (
            used
            and chance.random() < UNANSWERABLE
            and all(one.operation != "periods" for one, right in zip(candidates, labels, strict=True) if right)
        ):
            tables = [copy.copy(table) for table in row["tables"]]
            for table in tables:
                table.rows = [one for one in table.rows if one[0].source.line not in used]
            if series := fitted_series(asked, tables):
                others = candidates_for(asked, series)
                yield row | {"is_made": True}, asked, others, [not at for at in range(len(others))]

    for row in {one["file"]: one for one in rows}.values():
        for question, kind, cells in written_questions(row["tables"], chance):
            asked = Asked(question, weights)
            candidates = candidates_for(asked, fitted_series(asked, row["tables"]))
            labels = [ranker.kinds_of(one)[0] == f"{kind}." and cells in (None, list(one.cells)) for one in candidates]
            if any(labels):
                yield row | {"is_written": True}, asked, candidates, labels


class Matrices:
    def __init__(self, cases):
        self.cases = cases
        signals = [ranker.signals_of(asked, one) for _, asked, candidates, _ in cases for one in candidates]
        self.names = sorted({name for one in signals for name in one})
        self.dense = np.array([[*(one.get(name, 0.0) for name in self.names), 1.0] for one in signals], np.float32)
        pairs = [
            [(kind, feature) for feature in ranker.wording(asked, one) for kind in ranker.kinds_of(one)]
            for _, asked, candidates, _ in cases
            for one in candidates
        ]
        self.case_of = np.repeat(np.arange(len(cases)), [len(one[2]) for one in cases])
        files = defaultdict(set)
        for at, own in zip(self.case_of, pairs, strict=True):
            for _, feature in own:
                files[feature].add(cases[at][0]["file"])
        counts = Counter(pair for own in pairs for pair in own if len(files[pair[1]]) >= SEEN)
        self.pairs = {pair: at for at, pair in enumerate(sorted(counts))}
        places = np.array(
            [(at, self.pairs[pair]) for at, own in enumerate(pairs) for pair in own if pair in self.pairs]
        )
        self.wording = sparse.csr_matrix((np.ones(len(places), np.float32), places.T), (len(pairs), len(self.pairs)))
        self.labels = np.array([label for *_, labels in cases for label in labels])


def softmax(scores, case_of):
    starts = np.flatnonzero(np.r_[True, case_of[1:] != case_of[:-1]])
    sizes = np.diff(np.r_[starts, len(scores)])
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
    return odds / np.repeat(np.add.reduceat(odds, starts), sizes)


def scores_of(weights, dense, wording):
    linear, hidden, output, words = weights
    return dense @ linear + np.maximum(dense @ hidden.T, 0) @ output + wording @ words


def fit_one(matrices, chosen, seed):
    """Adam on the likelihood of any right candidate."""
    dense, wording, labels, case_of = (
        one[chosen] for one in (matrices.dense, matrices.wording, matrices.labels, matrices.case_of)
    )
    chance, width = np.random.default_rng(seed), dense.shape[1]
    weights = [
        np.zeros(width),
        chance.normal(0, 0.15, (HIDDEN, width)),
        chance.normal(0, 0.15, HIDDEN),
        np.zeros(wording.shape[1]),
    ]
    weights = [one.astype(np.float32) for one in weights]
    moments = [[np.zeros_like(one), np.zeros_like(one)] for one in weights]
    for step in range(1, STEPS + 1):
        active = np.maximum(dense @ weights[1].T, 0)
        scores = dense @ weights[0] + active @ weights[2] + wording @ weights[3]
        error = softmax(scores, case_of) - softmax(np.where(labels, scores, np.float32(-1e4)), case_of)
        gradients = [
            error @ dense,
            ((active > 0) * error[:, None] * weights[2]).T @ dense,
            error @ active,
            wording.T @ error,
        ]
        for own, gradient, moment, decay in zip(
            weights, gradients, moments, (DECAY, DECAY, DECAY, WORDING_DECAY), strict=True
        ):
            gradient += decay * own
            moment[0] += 0.1 * (gradient - moment[0])
            moment[1] += 0.01 * (gradient**2 - moment[1])
            own -= (
                0.06
                * min(1, 3 * (1 - step / STEPS))
                * moment[0]
                / (1 - 0.9**step)
                / (np.sqrt(moment[1] / (1 - 0.99**step)) + 1e-3)
            )
    return weights


def fit(matrices, chosen, networks=NETWORKS):
    """The mean of several networks' scores, which is one wider network."""
    linear, hidden, output, words = zip(*(fit_one(matrices, chosen, seed) for seed in range(networks)), strict=True)
    return np.mean(linear, 0), np.vstack(hidden), np.concatenate(output) / networks, np.mean(words, 0)


def cross_validated(matrices, folds=4):
    """Each question's ranking, by weights that were fitted without its document."""
    files = sorted({row["file"] for row, *_ in matrices.cases})
    fold = np.array([files.index(row["file"]) % folds for row, *_ in matrices.cases])[matrices.case_of]
    scores = np.zeros(len(fold))
    for left_out in range(folds):
        weights, own = fit(matrices, fold != left_out, 1), fold == left_out
        scores[own] = scores_of(weights, matrices.dense[own], matrices.wording[own])
    probabilities = np.split(softmax(scores, matrices.case_of), np.cumsum([len(one[2]) for one in matrices.cases])[:-1])
    return [ranker.by_answer(case[2], own) for case, own in zip(matrices.cases, probabilities, strict=True)]


def report(matrices, rankings, scorer):
    real = [
        (case, ranked[0])
        for case, ranked in zip(matrices.cases, rankings, strict=True)
        if not {"is_made", "is_written"} & set(case[0])
    ]
    real = [one for one in real if len(scorer.words(scorer.as_text(one[0][0]["answer"]))) <= 12]
    made = [ranked[0] for case, ranked in zip(matrices.cases, rankings, strict=True) if "is_made" in case[0]]
    print(f"{len(real)} questions, of which {sum(not case[3][0] for case, _ in real)} have a right candidate")
    for threshold in (0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        given = [(case[0], best) for case, best in real if best.candidate.outcome and best.probability >= threshold]
        right = sum(is_right(scorer, best.candidate.outcome.text, row) for row, best in given)
        invented = sum(bool(best.candidate.outcome) and best.probability >= threshold for best in made)
        print(
            f"From {threshold}: {right} right, {len(given) - right} wrong; {invented} of {len(made)} with "
            "no row answered"
        )


def save(matrices, fitted, weights):
    linear, hidden, output, words = (np.round(one.astype(float), 3).tolist() for one in fitted)
    wording = defaultdict(dict)
    for (kind, feature), at in matrices.pairs.items():
        if abs(words[at]) >= 0.03:
            wording[kind][feature] = round(words[at], 2)
    saved = {"words": weights, "signals": matrices.names, "linear": linear, "hidden": hidden, "output": output}
    Path(ranker.__file__).with_name("ranker.json").write_text(
        json.dumps(saved | {"wording": wording}, separators=(",", ":"))
    )


def main():
    data = sets.arguments(__doc__, needs_work=False).parse_args().data
    rows, scorer = load(data, "tuning"), acceptance_scorer(data)
    weights = word_weights(rows)
    matrices = Matrices(list(examples(rows, weights, scorer)))
    report(matrices, cross_validated(matrices), scorer)
    save(matrices, fit(matrices, np.ones(len(matrices.labels), bool)), weights)


if __name__ == "__main__":
    main()
