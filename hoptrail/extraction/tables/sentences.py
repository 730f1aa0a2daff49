"""A sentence that gives one figure for each of several periods, as a row of a table."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hoptrail.core.documents import Chunk
from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.grids import GridRow
from hoptrail.extraction.tables.periods import Period, dates_in, months_in, without_period
from hoptrail.extraction.tables.units import Unit, measure_of
from hoptrail.extraction.text.amounts import ONE, PERCENT, Amount, amounts
from hoptrail.extraction.text.sentences import sentence_spans

_BETWEEN = re.compile(r"(?:[\s,(:)]|\b(?:and|in|for|at|during|the|compared|to|with|versus)\b)*")


def sentences_of_figures(chunk: Chunk) -> list[str]:
    lines = [line for line in chunk.text.split("\n") if " | " not in line and _is_apt(line)]
    return [one for line in lines for start, end in sentence_spans(line) if _is_apt(one := line[start:end].strip())]


def _is_apt(text: str) -> bool:
    return len(re.findall(r"[$€£¥%]", text)) > 1 and len(re.findall(r"\b(?:19|20)\d\d\b", text)) > 1


def sentence_rows(chunk: Chunk) -> list[list[TableCell]]:
    """As in "Rent was $2.3 million and $2.1 million in 2019 and 2018, respectively"."""
    return [row for at, one in enumerate(sentences_of_figures(chunk)) for row in _rows(one, chunk, 10 * at)]


def _rows(sentence: str, chunk: Chunk, first_row: int) -> Iterator[list[TableCell]]:
    runs: list[list[Amount]] = []
    for amount in amounts(sentence):
        if amount.is_bare or amount.is_in_words or (amount.is_percent and amount.scale != PERCENT):
            continue
        between = sentence[runs[-1][-1].end : amount.start] if runs else "?"
        is_next = _BETWEEN.fullmatch(without_period(between)) and between.strip() != "to"
        if is_next and amount.is_percent == runs[-1][-1].is_percent:
            runs[-1].append(amount)
        else:
            runs.append([amount])
    edges = [0, *(run[-1].end for run in runs)]
    for at, run in enumerate(runs):
        end = runs[at + 1][0].start if at + 1 < len(runs) else len(sentence)
        label = sentence[edges[at] : run[0].start] + (sentence[run[-1].end :] if end == len(sentence) else "")
        choices = (_periods(text, months_in(sentence)) for text in (sentence[run[0].start : end], sentence))
        if len(run) > 1 and (periods := next((one for one in choices if len(one) == len(run)), None)):
            source, groups = GridRow([], sentence, chunk), (sentence[: edges[at]],)
            yield [
                _cell(amount, sentence, first_row + at, column, label.strip(), groups, period, source)
                for column, (amount, period) in enumerate(zip(run, periods, strict=True))
            ]


def _periods(text: str, months: int | None) -> list[Period]:
    return list({one.year: Period(one.year, one.end, months) for _, _, one in dates_in(text)}.values())


def _cell(
    amount: Amount,
    sentence: str,
    row: int,
    column: int,
    label: str,
    groups: tuple[str, ...],
    period: Period,
    source: GridRow,
) -> TableCell:
    if amount.is_percent:
        unit = Unit("percent", ONE, None)
    else:
        unit = Unit("per share" if measure_of(label) == "per share" else "amount", amount.scale or ONE, amount.currency)
    return TableCell(
        row,
        column,
        label,
        groups,
        (),
        sentence[amount.start : amount.end],
        amount.digits * amount.signs[0],
        unit,
        period,
        source,
    )
