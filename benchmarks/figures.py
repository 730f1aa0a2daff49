"""Questions about figures with no model, the main items of each 10-K, and the table reader against XBRL."""

import json
import statistics
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import sets
from fit_figures import acceptance_scorer

from hoptrail.analysis.figures.items import standard_items
from hoptrail.analysis.figures.statements import figures_of
from hoptrail.extraction.preparation import prepare
from hoptrail.extraction.readers.files import read_file
from hoptrail.extraction.tables.table import tables_of
from hoptrail.extraction.tables.xbrl import tagged_rows, tags_of


def labelled(name):
    return map(json.loads, (Path(__file__).parent / "questions" / f"{name}.jsonl").read_bytes().splitlines())


def tatqa(options, scorer):
    rows = sets.analyst_questions("tatqa", options.data, options.part)
    with sets.whole_set("tatqa", options.data, options.work) as kb:
        print(scorer.tatqa(kb, rows))
    return rows


def financebench(options, scorer):
    rows = sets.analyst_questions("financebench", options.data, options.part)
    with sets.knowledge_base("financebench", options.data, options.work) as kb:
        print(scorer.financebench(kb, rows))
    return rows


def questions(options, scorer):
    """Model-written questions on the same reports. Each is timed beside a reranked search for it."""
    rows = []
    with sets.knowledge_base("financebench", options.data, options.work) as kb:
        for row in labelled(f"figures_{options.part}"):
            started = time.perf_counter()
            short = kb.ask(row["question"], may_pause=False).short
            asked = time.perf_counter()
            kb.search(row["question"], rerank=True)
            wanted, suffix = scorer.figure(row["answer"]) if row["answer"] else (None, "")
            right = bool(short and wanted) and scorer.same_number(
                scorer.as_text(short), wanted, scorer.SCALES.get(suffix)
            )
            ratio = (asked - started) / (time.perf_counter() - asked)
            rows.append(
                {"kind": row["kind"], "asked": 1, "right": right, "wrong": bool(short) and not right, "time": ratio}
            )
    table = pd.DataFrame(rows)
    print(table.drop(columns="time").groupby("kind").sum())
    print(f"Median time, in reranked searches: {statistics.median(table.time):.2f}")


def items(options, scorer):
    counts = Counter()
    with sets.knowledge_base("financebench", options.data, options.work) as kb:
        subjects = dict(kb.documents()[["id", "subject"]].values)
        for row in labelled("statement_items"):
            figures = kb.figures(subjects[row["file"]], row["item"], where={"id": row["file"]})
            values = set(figures[figures.fiscal_year == row["fiscal_year"]].value)
            counts.update(labelled=1, found=bool(values), right=values == {row["value"]})
    print(dict(counts))


def xbrl(options, scorer):
    """Reads each filing's tables as if it had no tags, and compares the cells with them."""
    counts, concepts = Counter(), {name: item.concepts for name, item in standard_items().items()}
    for path in sorted((options.data / "filings" / "docs").glob("*.html")):
        if not (tagged := tagged_rows(path.read_bytes())):
            continue
        prepared, tags = prepare(read_file(path, path.name).documents[0]), {}
        tables = tables_of(prepared.chunks, prepared.manifest.subject)
        for row in (row for table in tables for row in table.rows):
            tags |= {cell: own[cell.column] for own in [tags_of(row, tagged)] for cell in row if cell.column in own}
        for cell, tag in tags.items():
            if cell.unit.measure != "percent" and cell.number:
                counts.update(cells=1, with_scale=bool(cell.unit.scale), right_scale=cell.unit.scale == tag.scale)
                counts.update(
                    dated=bool(cell.period), right_year=bool(cell.period) and cell.period.year == tag.period.year
                )
        for figure in (one for one in figures_of(tables, prepared.manifest) if one.item in concepts):
            counts.update(
                items=1, right_concept=figure.cell in tags and tags[figure.cell].concept in concepts[figure.item]
            )
    print(dict(counts))


def run_parts(description, parts):
    by_name = {part.__name__: part for part in parts}
    parser = sets.arguments(description)
    parser.add_argument("--part", default="held_out", choices=("held_out", "tuning"))
    parser.add_argument("--only", nargs="+", default=list(by_name), choices=list(by_name))
    parser.add_argument("--out", type=Path, help="write each question of a public set with its result")
    options = parser.parse_args()
    for name in options.only:
        print(name)
        rows = by_name[name](options, acceptance_scorer(options.data))
        if options.out and rows:
            options.out.write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    run_parts(__doc__, (tatqa, financebench, questions, items, xbrl))
