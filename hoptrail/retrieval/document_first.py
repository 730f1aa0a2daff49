"""Search that looks first in the documents that a query names, and uses what their structure says."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Protocol, get_args

from hoptrail.core.documents import Chunk, Manifest, table_of
from hoptrail.core.errors import HoptrailError
from hoptrail.core.passages import SearchMode
from hoptrail.extraction.structure.sections import CONTENTS
from hoptrail.retrieval.choice import Choice
from hoptrail.retrieval.clauses import ClauseFinder, HasRecord, finder_of
from hoptrail.retrieval.columns import read_column
from hoptrail.retrieval.search import Hit, Searcher, check_k
from hoptrail.retrieval.statements import primary_statements, statements_for
from hoptrail.retrieval.terms import terms

OTHERS_EVERY = 5  # places
STATEMENT_CHUNKS = 2
FEW_AGREEMENTS, CLAUSE_CHUNKS, MOST_CLAUSE_CHUNKS = 3, 2, 8
CONTINUED = 2  # of the best hits in an agreement


class Searchable(HasRecord, Protocol):
    searcher: Searcher

    def derived(self, make: Callable[[HasRecord, str], ClauseFinder], document_id: str) -> ClauseFinder: ...


def search(snapshot: Searchable, query: str, k: int, mode: SearchMode = "hybrid", rerank: bool = False) -> list[Hit]:
    """The best `k` chunks, mostly from the documents that the query names, if it names any."""
    if mode not in get_args(SearchMode):
        raise HoptrailError(f"Unknown search mode {mode!r}. Use 'hybrid', 'vector', 'text' or 'phrase'.")
    check_k(k)
    searcher = snapshot.searcher
    if (choice := searcher.choose(query)).groups:
        clauses = _clauses_meant(snapshot, choice) if mode == "hybrid" else []
        return _in_chosen(searcher, choice, clauses, query, k, mode, rerank)
    return searcher.ranked(query, k, mode, rerank)


def _clauses_meant(snapshot: Searchable, choice: Choice) -> list[Hit]:
    """In the agreements that are named: the definition or the type of clause that the query asks for."""
    agreements = [one for group in choice.groups for one in group if one.kind == "agreement"]
    if not 0 < len(agreements) <= FEW_AGREEMENTS:
        return []
    column, rankings = read_column(choice.query), []
    quoted = re.search(r"(?i)(?:definition|meaning) of [“\"']?([\w -]+)", choice.query)
    for finder in (snapshot.derived(finder_of, one.id) for one in agreements):
        defined = quoted and finder.contract.definition(quoted[1].strip())
        chunks = [part.chunk for part in finder.contract.parts(defined.start, defined.end)] if defined else []
        for best in finder.best_of(column) if column.is_fitted else ():
            # A clause's provisos often follow in the next chunk.
            clause = finder.contract.clauses_at(best.provision.start + len(best.provision.text) - 1)[:3][-1:]
            rest = [part.chunk for one in clause for part in finder.contract.parts(best.provision.start, one.end)]
            chunks += rest[:CLAUSE_CHUNKS] or [best.provision.chunk]
        rankings.append(snapshot.searcher.fetch(list(dict.fromkeys(one.id for one in chunks))[:MOST_CLAUSE_CHUNKS]))
    return _in_turn(rankings)


def _in_chosen(
    searcher: Searcher, choice: Choice, clauses: list[Hit], query: str, k: int, mode: SearchMode, rerank: bool
) -> list[Hit]:
    """Scores from different lists cannot be compared, so each hit's is one over its place."""
    first = _in_turn([_in_group(searcher, group, choice.query, k, mode, rerank) for group in choice.groups])
    first = _once([*clauses, *first])
    # The choice may be wrong, or the answer in another party's document, so some places go to the rest.
    named = frozenset(choice.named)
    chosen = {one.id for group in choice.groups for one in group}
    same_company = replace(searcher, scope=named - chosen).ranked(choice.query, k, mode)
    anywhere = searcher.ranked(query, k, mode)
    others = _in_turn([[hit for hit in anywhere if hit.chunk.document_id not in named], same_company])
    step = OTHERS_EVERY - 1
    runs = [first[at : at + step] for at in range(0, len(first), step)]
    woven = [hit for run, other in zip_longest(runs, others) for hit in (*(run or ()), other) if hit]
    return [replace(hit, score=1 / place) for place, hit in enumerate(_once([*woven, *anywhere])[:k], 1)]


def _in_group(
    searcher: Searcher, group: Sequence[Manifest], query: str, k: int, mode: SearchMode, rerank: bool
) -> list[Hit]:
    hits = replace(searcher, scope=frozenset(one.id for one in group)).ranked(query, k, mode, rerank)
    if mode != "hybrid":
        return hits
    hits.sort(key=lambda hit: hit.chunk.section == CONTENTS)
    reports = sorted((one for one in group if one.fiscal_year), key=lambda one: (one.fiscal_year, one.chunks))
    if reports and (wanted := statements_for(query)):
        found = primary_statements(searcher.record.tables(reports[-1].id))
        statements = _in_turn([_best_of(searcher, found[kind], query) for kind in wanted if kind in found])
        return _once([*hits[:1], *_in_turn([statements, hits[1:]])])
    agreements = {one.id for one in group if one.kind == "agreement"}
    return _continued(searcher, hits, [hit.chunk for hit in hits[:CONTINUED] if hit.chunk.document_id in agreements])


def _best_of(searcher: Searcher, chunks: Sequence[Chunk], query: str) -> list[Hit]:
    """By their rows, since all have the caption."""
    best = sorted(chunks, key=lambda one: -len(terms(query) & terms(table_of(one.text))))
    return searcher.fetch([one.id for one in best[:STATEMENT_CHUNKS]])


def _continued(searcher: Searcher, hits: list[Hit], clauses: Sequence[Chunk]) -> list[Hit]:
    """A clause is often longer than a chunk, and its provisos come at its end."""
    following = searcher.record.following(clauses) if clauses else {}
    rest = {one.id: after.id for one in clauses if (after := following.get(one.id)) and after.section == one.section}
    fetched = {hit.chunk.id: hit for hit in searcher.fetch(list(rest.values()))}
    return _once(one for hit in hits for one in (hit, fetched.get(rest.get(hit.chunk.id, ""))) if one)


def _in_turn(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    return _once(hit for rank in zip_longest(*rankings) for hit in rank if hit)


def _once(hits: Iterable[Hit]) -> list[Hit]:
    return list({hit.chunk.id: hit for hit in hits}.values())
