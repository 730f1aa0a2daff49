"""Review tables with no model: on CUAD, ContractNLI and MAUD, in the sets' own words and in others."""

import time
from collections import Counter, defaultdict

import sets
from figures import labelled, run_parts

from hoptrail.retrieval.columns import read_column


def rewordings(part):
    """Every third is held out."""
    return [row for at, row in enumerate(labelled("review_columns")) if (at % 3 == 2) == (part == "held_out")]


def columns(options, scorer):
    """Whether a column in other words is given to the type that the original is, and a different one is not."""
    meant = {row["means"]: read_column(row["means"]).type for row in labelled("review_columns") if row["means"]}
    counts = Counter()
    for row in rewordings(options.part):
        column = read_column(row["column"])
        taken = column.type if column.is_sure and not column.particulars else None
        if row["means"]:
            counts["reworded", "same" if taken == meant[row["means"]] else "other" if taken else "none"] += 1
        else:
            counts["different", "mistaken" if taken in meant.values() else "kept apart"] += 1
    print(sorted(counts.items()))


def scored(name, options, scorer, rows):
    with sets.whole_set(name, options.data, options.work) as kb:
        started = time.perf_counter()
        print(getattr(scorer, name)(kb, rows), f"{len(rows)} cells in {time.perf_counter() - started:.0f} s")
    return rows


def cuad(options, scorer):
    return scored("cuad", options, scorer, sets.analyst_questions("cuad", options.data, options.part))


def contractnli(options, scorer):
    return scored("contractnli", options, scorer, sets.analyst_questions("contractnli", options.data, options.part))


def reworded(options, scorer):
    """Half of the documents get one rewording of each column, and the other half another."""
    wordings = defaultdict(list)
    for row in rewordings(options.part):
        wordings[row["means"]].append(row["column"])
    for name in ("cuad", "contractnli"):
        rows = sets.analyst_questions(name, options.data, options.part)
        files = sorted({row["file"] for row in rows})
        halves = [[row for row in rows if files.index(row["file"]) % 2 == half] for half in (0, 1)]
        for half, own in enumerate(halves):
            scored(name, options, scorer, [row | {"question": wordings[row["question"]][-half]} for row in own])


def maud(options, scorer):
    rows = sets.analyst_questions("maud", options.data, options.part)
    with sets.knowledge_base("maud", options.data, options.work) as kb:
        print(scorer.maud(kb, rows))
    return rows


if __name__ == "__main__":
    run_parts(__doc__, (columns, cuad, contractnli, reworded, maud))
