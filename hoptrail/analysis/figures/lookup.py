"""Answers a question from whatever tables fit it. A fitted ranker picks the cells and the operation, and code checks them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.analysis.figures.candidates import Candidate, candidates_for
from hoptrail.analysis.figures.ranker import Ranked, shipped_ranker, unmet
from hoptrail.analysis.figures.requests import OF_FLOWS, PLAIN_WORDS
from hoptrail.analysis.figures.results import FigureResult
from hoptrail.analysis.figures.series import Asked, context_words, fitted_series, series_of, words_of
from hoptrail.analysis.figures.statements import (
    FEW_TABLES,
    NOT_REPORTED,
    WHOLE_COMPANY,
    document_tables,
    is_same_company,
)
from hoptrail.core.documents import Chunk, Manifest
from hoptrail.extraction.blocks import EARLIER_MESSAGE
from hoptrail.extraction.tables.cells import Cell
from hoptrail.extraction.tables.table import CellTable, SentenceTable
from hoptrail.retrieval.names import NameIndex
from hoptrail.retrieval.snapshot import Snapshot

SURE = 0.6  # of the ranker. Cross-validated, 93% of the answers from here up are right
WORTH_SHOWING = 0.1
TELLING = 0.9  # the weight of a word that would be in a label if the table were the right one
_PLAIN = words_of(" ".join(PLAIN_WORDS | OF_FLOWS))
TABLE_CHUNKS, PROSE_CHUNKS = 5, 3
SHORT_DOCUMENT = 30  # chunks; all of its tables are looked at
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
        doubt = outcome.refusal or self._objection(candidate, snapshot) or (
            "" if ranked.probability >= SURE else "Other cells fit as well."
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


def _is_part_year(asked: Asked, cell: Cell) -> bool:
    is_part = cell.period and (cell.period.quarter or 0 < (cell.period.months or 12) < 12)
    return bool(is_part) and not any(one.quarter or one.months for one in asked.periods)


def _narrower(asked: Asked, candidate: Candidate) -> str:
    """A label of the cell that tells it from its neighbours, and that the question does not have."""
    for series in candidate.series if not candidate.signals.get("members") else ():
        cell, others = series.cells[0], series_of(series.table)
        has_rivals = {
            " ".join(cell.headings): series.signals["column_share"] < 0.5 and any(o.row == series.row and o.column != series.column for o in others) and series.column,
            " ".join(cell.groups[-1:]): not series.signals["group_adds_any"] and any(o.row == series.row and o.groups != series.groups for o in others),
            cell.label: cell.source.cells and series.signals["row_share"] < 0.5 and not series.signals["bare_whole"] and not series.signals["is_total"],
        }  # fmt: skip
        if label := next((text for text, holds in has_rivals.items() if holds and not WHOLE_COMPANY.search(text)), ""):
            return label
    return ""


def described(cell: Cell) -> str:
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
    chunks = _chunks_for(snapshot, question)
    tables = [table for chunk in chunks for table in _tables_at(snapshot, chunk)]
    tables = [one for one in dict.fromkeys(tables) if not one.grid.section.startswith(EARLIER_MESSAGE)]
    # A table may be headed by a company that has no document of its own.
    owners = [Manifest(id=one, subject=one, names=[one]) for one in {table.owner for table in tables} if one]
    text = question
    for naming in reversed(namings or NameIndex(owners).find(question)):
        names = {name for document in naming.documents for name in (document.subject, *document.names)}
        own = [one for one in tables if any(is_same_company(one.owner, name) for name in names)]
        if own or not is_one:
            tables, text = own, f"{text[: naming.start]} {text[naming.end :]}"
    asked = Asked(text, shipped_ranker().word_weights)
    tables = [_cut(one, chunks) for one in tables if one.rows]
    if not is_one:
        tables = _with_its_names(tables, text)
    is_met = any(asked.matches(words_of(cell.label)) for table in tables for cell in table.cells)
    return TableQuestion(asked, tables, not is_one) if is_met or (is_one and tables) else None


def _chunks_for(snapshot: Snapshot, question: str) -> list[Chunk]:
    searcher = snapshot.searcher
    choice = searcher.choose(question)
    ids = [one.id for group in choice.groups for one in group] or list(searcher.scope or ())
    if 0 < len(ids) <= 3 and sum(snapshot.manifest(one).chunks for one in ids) <= SHORT_DOCUMENT:
        return [chunk for chunk in searcher.record.chunks(ids) if chunk.id not in searcher.struck]
    searcher = replace(searcher, scope=frozenset(ids)) if ids else searcher
    tables = replace(searcher, kind="table").ranked(choice.query, TABLE_CHUNKS) if snapshot.has_tables() else []
    prose = replace(searcher, kind="prose").ranked(choice.query, PROSE_CHUNKS, "text") if ids else []
    return [hit.chunk for hit in (*tables, *prose)]


def _tables_at(snapshot: Snapshot, chunk: Chunk) -> list[CellTable]:
    tables = snapshot.derived(document_tables, chunk.document_id) if " | " in chunk.text else []
    own = [table for table in tables if any(row.chunk.id == chunk.id for row in table.grid.rows)]
    return [*own, SentenceTable(chunk, chunk.subject)] if chunk.kind == "prose" else own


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
