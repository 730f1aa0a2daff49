"""Answers a question from whatever tables fit it. A ranker picks the cells and the operation; code checks them."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.analysis.figures.candidates import Candidate, candidates_for
from hoptrail.analysis.figures.ranker import Ranked, shipped_ranker, unmet
from hoptrail.analysis.figures.results import FigureResult
from hoptrail.analysis.figures.series import GRAMMAR, Asked, context_words, fitted_series, series_of, words_of
from hoptrail.analysis.figures.standard import name_spans
from hoptrail.analysis.figures.statements import (
    FEW_TABLES,
    NOT_REPORTED,
    WHOLE_COMPANY,
    document_tables,
    is_same_company,
)
from hoptrail.analysis.figures.vocabulary import Vocabulary, of_kind, split_at, tokens_of
from hoptrail.analysis.figures.wording import DIRECTIVES, OPERATORS, PLAIN_WORDS, narrows
from hoptrail.core.documents import Chunk, Manifest
from hoptrail.extraction.blocks import EARLIER_MESSAGE
from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.sentences import sentences_of_figures
from hoptrail.extraction.tables.table import CellTable, SentenceTable
from hoptrail.retrieval.names import NameIndex, Naming
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms

SURE = 0.6  # of the ranker. Cross-validated, 93% of the answers from here up are right
WORTH_SHOWING = 0.1
TELLING = 0.9  # the weight of a word that would be in a label if the table were the right one
_PLAIN = words_of(" ".join(PLAIN_WORDS) + " note table breakdown sell earn spend contribute generate")
SHORT = 30  # chunks
MOST_TABLES, FEW_DOCUMENTS = 6, 4
MOST_CELLS = 3000  # of one table; a larger one is looked at only where the search found it


@dataclass(frozen=True)
class TableQuestion:
    asked: Asked
    tables: Sequence[CellTable]
    is_open: bool  # the user has not said which document, so the tables may be about anything

    def answers(self, snapshot: Snapshot) -> list[FigureResult]:
        """The best first."""
        candidates = candidates_for(self.asked, fitted_series(self.asked, self.tables))
        ranked = [one for one in shipped_ranker().rank(self.asked, candidates) if one.probability >= WORTH_SHOWING]
        return [self._result(one, snapshot) for one in ranked if one.candidate.outcome]

    def _result(self, ranked: Ranked, snapshot: Snapshot) -> FigureResult:
        candidate, outcome = ranked.candidate, ranked.candidate.outcome
        assert outcome
        doubt = (
            outcome.refusal
            or self._objection(candidate, snapshot)
            or ("" if ranked.probability >= SURE else "Other cells fit as well.")
        )
        steps = [(described(cell), cell) for cell in candidate.basis or candidate.cells]
        return FigureResult(outcome.text, ranked.probability, steps, outcome.expression, outcome.value, doubt)

    def _objection(self, candidate: Candidate, snapshot: Snapshot) -> str:
        asked, cell, table = self.asked, candidate.cells[0], candidate.series[0].table
        labels = " ".join([cell.label, *cell.groups, *cell.headings] if cell.source.cells else [])
        for kind in NOT_REPORTED.findall(f"{labels} {table.grid.caption}" if self.is_open else labels):
            if not set(words_of(kind)) <= set(asked.words) and candidate.operation not in (
                "labels",
                "periods",
                "count",
            ):
                return f"The table calls this figure {kind!r}, and the question does not."
        if not self.is_open:
            return ""
        manifest = snapshot.manifest(cell.source.chunk.document_id)
        if missing := [
            word for word in unmet(asked, candidate) if asked.weights[word] >= TELLING and word not in _PLAIN
        ]:
            word = next((one for one in re.findall(r"\w+", asked.text) if words_of(one)[:1] == (min(missing),)), "")
            return f"The table does not have {word or min(missing)!r}."
        if (
            candidate.signals.get("period_unmet")
            or candidate.signals.get("one_of_several")
            or _is_part_year(asked, cell)
        ):
            return "It may be of another period than the one asked for."
        is_long = len(snapshot.derived(document_tables, manifest.id)) > FEW_TABLES
        if candidate.signals.get("members") and is_long:
            return "One table does not show that the list is complete."
        if narrower := _narrower(asked, candidate):
            return f"It is only the figure for {narrower!r}."
        if cell.unit.measure == "amount" and cell.unit.scale is None and cell.unit.currency and is_long:
            return "The table does not state its unit."
        return ""


def _is_part_year(asked: Asked, cell: TableCell) -> bool:
    is_part = cell.period and (cell.period.quarter or 0 < (cell.period.months or 12) < 12)
    return bool(is_part) and not any(one.quarter or one.months for one in asked.periods)


def _narrower(asked: Asked, candidate: Candidate) -> str:
    """A label of the cell that tells it from its neighbours, and that the question does not have."""
    for series in candidate.series if not candidate.signals.get("members") else ():
        cell, others = series.cells[0], series_of(series.table)
        has_rivals = {
            " ".join(cell.headings): series.signals["column_share"] < 0.5
            and any(o.row == series.row and o.column != series.column for o in others)
            and series.column,
            " ".join(cell.groups[-1:]): not series.signals["group_adds_any"]
            and any(o.row == series.row and o.groups != series.groups for o in others),
            cell.label: series.signals["row_share"] < 0.5
            and not series.signals["bare_whole"]
            and not series.signals["is_total"],
        }
        if label := next((text for text, holds in has_rivals.items() if holds and not WHOLE_COMPANY.search(text)), ""):
            return label
    return ""


def described(cell: TableCell) -> str:
    if not cell.source.cells:
        return f"{cell.period}: {cell}"
    period = (
        [str(cell.period)]
        if cell.period and str(cell.period.year) not in " ".join((cell.label, *cell.headings))
        else []
    )
    place = [*(one.rstrip(":") for one in cell.groups[-1:]), cell.label, " ".join(cell.headings), *period]
    return f"{', '.join(filter(None, place))}: {cell}"


def table_question(snapshot: Snapshot, question: str) -> TableQuestion | None:
    """None if no table in scope has a word of the question."""
    searcher = snapshot.searcher
    namings = searcher.index.namings(question, searcher.allows)
    is_one = searcher.scope is not None and len(searcher.scope) == 1
    if (text := question if is_one and not namings else _without_instructions(question, namings)) is None:
        return None
    tables, chunks = _tables_for(snapshot, question, text)
    tables = [one for one in dict.fromkeys(tables) if not one.grid.section.startswith(EARLIER_MESSAGE)]
    # A table may be headed by a company that has no document of its own.
    owners = [Manifest(id=one, subject=one, names=[one]) for one in {table.owner for table in tables} if one]
    headed = [] if namings else NameIndex(owners).find(text)
    for naming in (*namings, *headed[::-1]):
        names = {name for document in naming.documents for name in (document.subject, *document.names)}
        tables = [one for one in tables if any(is_same_company(one.owner, name) for name in names)]
        text = f"{text[: naming.start]} {text[naming.end :]}" if headed else text
    asked = Asked(text, shipped_ranker().word_weights)
    tables = [_cut(one, chunks) for one in tables if one.rows]
    if not is_one:
        tables = _with_its_names(tables, text)
    is_met = any(asked.matches(words_of(cell.label)) for table in tables for cell in table.cells)
    return TableQuestion(asked, tables, not is_one) if is_met or (is_one and tables) else None


def _without_instructions(question: str, namings: Sequence[Naming]) -> str | None:
    """Less the company's name, and what it says of units, rounding and where to look. None if that narrows it too."""
    tokens = tokens_of(question, name_spans(question, namings), Vocabulary({}))
    sentences = [one for one in split_at(tokens, "end") if one]
    main = max(sentences, key=lambda one: len(of_kind(one, "name", "period")), default=[])
    if any(narrows(one) or of_kind(one, *OPERATORS) for one in sentences if one is not main):
        return None
    letters = list(question[: main[-1].start + len(main[-1].text)]) if main else []
    for token in of_kind(main, "name", *DIRECTIVES):
        letters[token.start : token.start + len(token.text)] = " " * len(token.text)
    text = " ".join("".join(letters[main[0].start if main else 0 :]).split())
    is_rate = of_kind(tokens, "as percent") or any(of_kind(one, "percent") for one in sentences if one is not main)
    return re.sub(r"(?i)\b(chang|increas|decreas|gr[eo]w)", r"percent \1", text, count=1) if is_rate else text


def _tables_for(snapshot: Snapshot, question: str, text: str) -> tuple[list[CellTable], list[Chunk]]:
    """In the few documents that are meant, every table is looked at. Among many, a search finds some."""
    searcher = snapshot.searcher
    choice = searcher.choose(question)
    chosen = [one for group in choice.groups for one in group]
    # Where the year's own report is a short one, the next year's may have more of that year.
    later = [
        one
        for one in choice.named
        if sum(own.chunks for own in chosen) < SHORT and snapshot.manifest(one).chunks < SHORT
    ]
    ids = list(dict.fromkeys([*(one.id for one in chosen), *later[:FEW_DOCUMENTS]])) or list(searcher.scope or ())
    if 0 < len(ids) <= FEW_DOCUMENTS:
        wanted = set(words_of(text)) - GRAMMAR
        every = [pair for one in ids for pair in snapshot.derived(_worded_parts, one)]
        counts = Counter(word for _, lines in every for word in wanted & set().union(*lines))

        def fit(lines: list[frozenset[str]]) -> float:
            """The first has the words of the caption and the header."""
            own = (wanted & (lines[0] | line) for line in lines)
            weights = {word: math.log((len(every) + 1) / counts[word]) + 0.1 for word in counts}
            return (
                max(sum(map(weights.__getitem__, one)) for one in own)
                + sum(weights[one] for one in wanted & set().union(*lines)) / 2
            )

        best = [table for table, _ in sorted(every, key=lambda pair: -fit(pair[1]))[:MOST_TABLES]]
        usable = [one for one in best if not any(chunk.id in searcher.struck for chunk in one.chunks)]
        if all(len(one.grid.rows) * one.grid.width <= MOST_CELLS for one in usable):
            return usable, []
    searcher = replace(searcher, scope=frozenset(ids)) if ids else searcher
    hits = replace(searcher, kind="table").ranked(text, MOST_TABLES) if snapshot.has_tables() and terms(text) else []
    return [table for hit in hits for table in _tables_at(snapshot, hit.chunk)], [hit.chunk for hit in hits]


def _worded_parts(snapshot: Snapshot, document_id: str) -> list[tuple[CellTable, list[frozenset[str]]]]:
    """A document's tables and sentences of figures, with the words of their heads and of each row."""
    parts = []
    for table in snapshot.derived(document_tables, document_id):
        lines = [frozenset(words_of(re.sub(r"\|[^a-zA-Z]*(?=\||$)", "", row.line))) for row in table.grid.rows]
        head = words_of(f"{table.grid.caption} {table.grid.section.rpartition(' > ')[2]} {table.grid.header}")
        parts.append((table, [frozenset(head), *lines]))
    for chunk in snapshot.searcher.record.chunks([document_id]):
        if chunk.kind == "prose" and (lines := [frozenset(words_of(one)) for one in sentences_of_figures(chunk)]):
            parts.append((SentenceTable(chunk, chunk.subject), [frozenset(), *lines]))
    return parts


def _tables_at(snapshot: Snapshot, chunk: Chunk) -> list[CellTable]:
    tables = snapshot.derived(document_tables, chunk.document_id)
    return [table for table in tables if any(row.chunk.id == chunk.id for row in table.grid.rows)]


def _cut(table: CellTable, chunks: Sequence[Chunk]) -> CellTable:
    if len(table.rows) * len(table.rows[0]) <= MOST_CELLS:
        return table
    part, found = replace(table), {chunk.id for chunk in chunks}
    part.rows = [row for row in table.rows if row[0].source.chunk.id in found]
    return part


def _with_its_names(tables: Sequence[CellTable], question: str) -> list[CellTable]:
    """Where only some tables have all the names that a question gives, the others are of someone else."""
    names = set(words_of(" ".join(re.findall(r"(?<=\s)[A-Z][a-z]+", question))))
    named = [
        table
        for table in tables
        if names <= context_words(table).union(*(words_of(row.line) for row in table.grid.rows), words_of(table.owner))
    ]
    return named or list(tables)
