"""Reads a figure from a table by its row and its column, which a reader of running text cannot."""

from __future__ import annotations

import re
from dataclasses import dataclass

from hoptrail.agent.local.quantities import MONTH, dates_in
from hoptrail.agent.local.question_state import QuestionState
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.local.vocabulary import FILLER, meanings
from hoptrail.core.documents import table_of
from hoptrail.extraction.text.amounts import FIGURE_CELL
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

UNIT = re.compile(r"\b[Ii]n (thousand|million|billion)s\b")
QUARTER = re.compile(r"\b(?:quarter|three months|Q[1-4])\b", re.I)
PART_YEAR = re.compile(r"\b(?:quarter|(?:three|six|nine) months|Q[1-4])\b", re.I)
QUARTERS = (("first", "Mar"), ("second", "Jun"), ("third", "Sep"), ("fourth", "Dec"))
ROW_FITS = 0.75
PLAIN_LABEL = terms("total net gaap consolidated expense")


@dataclass(frozen=True)
class FoundCell:
    text: str
    quote: str  # from the table's header down to the row
    fit: float


def find_cell(state: QuestionState, sub_question: SubQuestion, hit: Hit) -> FoundCell | None:
    """The one cell whose row label says what the question says, and no more, under the period that it names."""
    years = [date[:4] for date in dates_in(sub_question.template)]
    if sub_question.kind != "number" or hit.chunk.kind != "table" or len(years) != 1:
        return None
    lines = table_of(hit.chunk.text).split("\n")
    rows = [line.split(" | ") for line in lines]
    body = next((at for at, row in enumerate(rows) if any(map(_is_figure, row[1:]))), 0)
    wanted, asked = (
        frozenset(sub_question.conditions)
        - terms("total amount quarter ended three months full first second third fourth"),
        meanings(sub_question.text),
    )
    cells, heading = [], ""
    for at, row in enumerate(rows[body:], body):
        if not any(map(_is_figure, row[1:])):
            heading = row[0] if row[0].endswith(":") else ""
            continue
        label = re.sub(r"\([^()]*\)", "", row[0])
        is_total = label.lower().startswith("total")
        extra = terms(label if is_total else f"{heading} {label}") - asked - FILLER - PLAIN_LABEL
        fit = state.borne_out(wanted - PLAIN_LABEL, meanings(label)) if wanted - PLAIN_LABEL else 0.0
        if fit >= ROW_FITS and not extra and (column := _column(rows[:body], row, years[0], sub_question.template)):
            cells.append((row[column], at, fit))
    if len({value for value, _, _ in cells}) != 1:
        return None
    value, at, fit = cells[0]
    if "expense" in lines[at].lower():  # there brackets only say that it is subtracted
        value = value.replace("(", "").replace(")", "")
    chunk, record = hit.chunk, state.snapshot.searcher.record
    unit = UNIT.search(chunk.indexed_text) or UNIT.search(
        record.text_between(chunk.document_id, chunk.position - 1, chunk.position)
    )
    if unit and "%" not in value and "per share" not in lines[at].lower():
        value = f"{'$' if '$' in hit.chunk.text and '$' not in value else ''}{value} {unit[1]}"
    return FoundCell(value.replace("$ ", "$"), "\n".join(lines[: at + 1]), fit)


def _is_figure(cell: str) -> bool:
    return bool(FIGURE_CELL.fullmatch(cell.strip())) and not re.fullmatch(r"(19|20)\d\d", cell.strip())


def _column(header: list[list[str]], row: list[str], year: str, question: str) -> int | None:
    aligned = [[""] * (len(row) - len(line)) + line for line in header if 1 < len(line) <= len(row)]
    titles = [" ".join(line[column] for line in aligned) for column in range(len(row))]
    whole_header = " ".join(cell for line in header for cell in line)
    fitting = []
    for column, title in enumerate(titles[1:], 1):
        if year in title and _is_figure(row[column]) and not re.search(r"(?i)change|vs\b", title):
            # A period written over several columns is in none of their own titles.
            period = title if re.search(r"(?i)months|quarter|year|Q[1-4]", title) else whole_header
            if (
                _is_quarter_asked(question, f"{period} {title}")
                if QUARTER.search(question)
                else not PART_YEAR.search(period)
            ):
                fitting.append(column)
    return fitting[0] if len(fitting) == 1 else None


def _is_quarter_asked(question: str, period: str) -> bool:
    if not QUARTER.search(period):
        return False
    if month := re.search(MONTH, question):
        return month[0][:3] in period
    for number, (ordinal, last_month) in enumerate(QUARTERS, 1):
        names = rf"(?i)\b(?:{ordinal}[ -]quarter|Q{number})\b"
        if re.search(names, question):
            # A fiscal quarter may end in any month.
            return bool(re.search(names, period)) or (last_month in period and "fiscal" not in question)
    return False
