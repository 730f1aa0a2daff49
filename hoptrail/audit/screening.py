"""Screens a list of names against every name in the graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow.compute as pc

from hoptrail.core.errors import HoptrailError
from hoptrail.graph.names import parse
from hoptrail.graph.resolution.people import first_name_variant, parse_person
from hoptrail.retrieval.snapshot import Snapshot

COLUMNS = "name match score entity entity_id type written_as documents quote location"
_QUERIES_AT_ONCE = 200
_SHORTEST_FUZZY = 5  # letters; shorter names are all near one another


def screen(snapshot: Snapshot, names: Sequence[str], threshold: float) -> list[dict[str, Any]]:
    """A row for each entity that a name may be, the best first; and one with the match "none" if there is none.

    That is "unfinished" while some documents are not in the graph.
    Missing a listed party is the costly mistake here, so legal forms, word order, accents and typos are overlooked.
    """
    if not 0 < threshold <= 100:
        raise HoptrailError(f"threshold must be above 0 and at most 100, not {threshold!r}.")
    uses = snapshot.catalog.projection.names.select(["entity_id", "name"]).to_pylist()
    written = sorted({(use["entity_id"], use["name"]) for use in uses})
    rows, no_match = [], "unfinished" if snapshot.unfinished() else "none"
    for name, near in zip(names, _near(names, [text for _, text in written], threshold), strict=True):
        best: dict[str, tuple[float, str]] = {one.id: (100.0, one.name) for one in snapshot.catalog.lookup(name)}
        same = set(best)
        for place, score in near:
            entity_id, text = written[place]
            best[entity_id] = max(best.get(entity_id, (0.0, "")), (score, text), key=lambda pair: pair[0])
        ranked = sorted(best, key=lambda one: (one not in same, -best[one][0], one))
        for entity in snapshot.catalog.get(ranked):
            score, text = best[entity.id]
            row = {"name": name, "match": "same" if entity.id in same else "near", "score": round(score)}
            row |= {"entity": entity.name, "entity_id": entity.id, "type": entity.type, "written_as": text}
            rows.append(row | _evidence(snapshot, entity.id, [text, entity.name, *entity.aliases]))
        if not best:
            rows.append(dict.fromkeys(COLUMNS.split()) | {"name": name, "match": no_match, "documents": []})
    return rows


def _near(names: Sequence[str], written: list[str], threshold: float) -> Iterator[list[tuple[int, float]]]:
    from rapidfuzz import fuzz, process

    keys = [_key(text) for text in written]
    by_surname: dict[str, list[tuple[int, str]]] = {}
    for place, person in enumerate(map(parse_person, written)):
        if person:
            by_surname.setdefault(person.last, []).append((place, person.first))
    for start in range(0, len(names), _QUERIES_AT_ONCE):
        batch = names[start : start + _QUERIES_AT_ONCE]
        scores = process.cdist([_key(name) for name in batch], keys, scorer=fuzz.ratio, score_cutoff=min(threshold, 80))
        for name, row in zip(batch, scores, strict=True):
            letters = len(_key(name))
            one_slip = 100 * (letters - 1) // max(letters, 1)
            least = min(threshold, one_slip) if letters >= _SHORTEST_FUZZY and threshold < 100 else 100
            found = [(int(place), float(row[place])) for place in (row >= least).nonzero()[0]]
            if person := parse_person(name):
                for place, first in by_surname.get(person.last, ()):
                    short, full = sorted((first, person.first), key=len)
                    found += [(place, threshold)] if short == full or first_name_variant(short, full) else []
            yield found


def _key(name: str) -> str:
    return " ".join(sorted(parse(name).core)) or name


def _evidence(snapshot: Snapshot, entity_id: str, spellings: list[str]) -> dict[str, Any]:
    """The documents that name the entity, and a line of one in which it stands."""
    documents = sorted(set(snapshot.catalog.names_of(entity_id)["document_id"].to_pylist()))
    mentions = snapshot.catalog.projection.mentions.filter(pc.field("entity_id") == entity_id)
    chunks = snapshot.searcher.record.chunks_with(mentions["chunk_id"][:20].to_pylist())
    for spelling in spellings:
        for chunk in chunks:
            if (at := chunk.text.find(spelling)) >= 0:
                start = max(chunk.text.rfind("\n", 0, at), chunk.text.rfind(" ", 0, max(at - 100, 0))) + 1
                cited = snapshot.cite(chunk, chunk.text[start : at + len(spelling) + 100].partition("\n")[0])
                return {"documents": documents, "quote": cited.quote, "location": cited.location}
    return {"documents": documents, "quote": None, "location": None}
