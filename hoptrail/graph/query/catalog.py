"""The read side of a saved projection: entities by name, names in text, and facts."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from hoptrail.core.entities import AmbiguousEntityError, Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.graph.names import parse, split_qualifier, words
from hoptrail.graph.query.lexicon import Lexicon, LexiconEntry
from hoptrail.graph.resolution.people import middles_agree, parse_person
from hoptrail.graph.tables.schemas import Projection
from hoptrail.graph.tables.splicing import take, tuples
from hoptrail.graph.timeline import holds_at, parse_date

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_TALLIED = "relation modality outward id_count_distinct"
_ENTITY_COLUMNS = list(Entity.model_fields)
# An entity is clearly the one meant by a shared name when documents use the name for it this many times as often.
_CLEAR_LEAD = 10


class Spot(NamedTuple):
    """A known name at `text[start:end]`, and the entities that it may mean, the likeliest first."""

    start: int
    end: int
    entities: list[Entity]


class Kind(NamedTuple):
    relation: str
    modality: str
    outward: bool  # the entity is its subject


class Catalog:
    """Indexes are built on first use and never changed, so threads can share a catalog."""

    def __init__(self, folder: str | Path) -> None:
        self.projection = Projection.load(folder)
        self._lexicon = Lexicon(self.projection.lexicon)
        self._tallies: dict[str, Mapping[Kind, int]] = {}
        self._built: dict[int, Entity] = {}

    # Entities

    def get(self, ids: Iterable[str]) -> list[Entity]:
        """The entities with these ids, in the order given. Unknown ids are left out."""
        return [self._entity_at(row) for row in map(self._row_of, ids) if row is not None]

    def lookup(self, name: str) -> list[Entity]:
        """Every entity that an id, a name or an alias could mean, the likeliest first."""
        return self.get([name]) or self._distinct(self._candidates(name))

    def entity(self, name: str) -> Entity | None:
        """The one entity that is clearly meant, or None if the name is unknown."""
        if found := self.get([name]):
            return found[0]
        entries = self._candidates(name)
        if not entries:
            return None
        meant = self._clearly_meant(name, entries)
        if meant is None:
            raise AmbiguousEntityError(name, self._distinct(entries))
        return self._entity_at(meant.entity)

    def completions(self, name: str) -> list[Entity]:
        """The organisations that a question may mean by the first words of a name, as "Acme" for "Acme Group plc".

        Where one of them is the subject of documents and the rest are only mentioned, it is the one.
        """
        found = [one for one in self._distinct(self._lexicon.beginning_with(name)) if one.type == "organization"]
        found = [one for one in found if words(one.name)[: len(words(name))] == words(name)]
        return [one for one in found if self.chunk_counts(one.id)[1]] or found

    def spot(self, text: str) -> list[Spot]:
        """The known names in a text, leftmost and longest first, without overlaps."""
        return [Spot(start, end, self._distinct(entries)) for start, end, entries in self._lexicon.scan(text)]

    def chunk_counts(self, entity_id: str) -> tuple[int, int]:
        """How many chunks mention the entity, and how many are about it."""
        row = self._row_of(entity_id)
        columns = self._entity_columns
        return (0, 0) if row is None else (columns["chunks"][row].as_py(), columns["about"][row].as_py())

    def has_facts(self, entity_id: str) -> bool:
        return any(kind.relation != OPEN_RELATION for kind in self.tally(entity_id))

    def documents_of(self, entity_id: str) -> list[str]:
        return sorted(set(self.names_of(entity_id)["document_id"].to_pylist()))

    def told_apart(self, entities: Sequence[Entity]) -> list[str]:
        """Their names, and with a name that several share, a document that has each."""
        names = [one.name for one in entities]
        return [
            f"{one.name} (in {next(iter(self.documents_of(one.id)), 'no document')})"
            if names.count(one.name) > 1
            else one.name
            for one in entities
        ]

    @cached_property
    def latest_date(self) -> str | None:
        """Of all the documents."""
        return cast("str | None", pc.max(self.projection.documents["date"]).as_py())

    def entities(self) -> pd.DataFrame:
        frame = _frame(self.projection.entities.select(_ENTITY_COLUMNS))
        frame["aliases"] = frame["aliases"].map(list)
        return frame.sort_values(["mentions", "name", "id"], ascending=[False, True, True], ignore_index=True)

    def explain(self, entity_id: str) -> pd.DataFrame:
        """Each name of the entity in each document, with the rule that joined it and the quote, if there is one."""
        if self._row_of(entity_id) is None:
            raise HoptrailError(f"No entity has the id {entity_id!r}. The ids are listed by entities().")
        frame = _frame(self.names_of(entity_id).drop_columns(["entity_id"]))
        return frame.sort_values(["name", "document_id"], ignore_index=True)

    def names_of(self, entity_id: str) -> pa.Table:
        owners = self.projection.names["entity_id"]
        start, end = (find(owners, entity_id, key=str) for find in (bisect_left, bisect_right))
        return self.projection.names.slice(start, end - start)

    # Facts

    def facts(self, as_of: str | date | None = None) -> pd.DataFrame:
        """One row for each quote. With `as_of`, only asserted facts that hold then."""
        facts = self._facts
        if as_of is None:
            return _frame(facts)
        when = parse_date(as_of)
        periods = facts.select(["modality", "valid_from", "valid_to", "first_seen"]).to_pylist()
        return (
            _frame(facts).iloc[[row for row, each in enumerate(periods) if holds_at(each, when)]].reset_index(drop=True)
        )

    def claims(self, entity_ids: Iterable[str], modalities: Collection[str]) -> list[dict[str, Any]]:
        """The rows of `facts` with one of these modalities that have one of these entities on either side."""
        rows = self._fact_rows(entity_ids)
        kinds = take(self._facts.select(["modality"]), rows)["modality"].to_numpy(zero_copy_only=False)
        return list(take(self._facts, rows[np.isin(kinds, list(modalities))]).to_pylist())

    def tally(self, entity_id: str) -> Mapping[Kind, int]:
        """How many claims of each kind the entity is party to. It is quick even for a hub."""
        if entity_id not in self._tallies:
            rows = take(self._facts.select(["relation", "modality", "subject_id", "id"]), self._fact_rows([entity_id]))
            rows = rows.append_column("outward", pc.equal(rows["subject_id"], entity_id))
            counts = rows.group_by(Kind._fields, use_threads=False).aggregate([("id", "count_distinct")])
            self._tallies[entity_id] = {Kind(*row[:3]): row[3] for row in tuples(counts, _TALLIED)}
        return self._tallies[entity_id]

    # Indexes

    @cached_property
    def _facts(self) -> pa.Table:
        return self.projection.facts.drop_columns(["key"])

    @cached_property
    def _fact_index(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The entities' rows at both ends of every fact, sorted, and the rows of those facts."""
        ids = self.projection.entities["id"].combine_chunks()
        ends = np.concatenate(
            [pc.index_in(self._facts[side], value_set=ids).to_numpy() for side in ("subject_id", "object_id")]
        )
        order = np.argsort(ends)
        return ends[order].astype(np.int64), order % max(len(self._facts), 1)

    def _fact_rows(self, entity_ids: Iterable[str]) -> NDArray[np.int64]:
        ends, rows = self._fact_index
        spans = [np.searchsorted(ends, [row, row + 1]) for row in map(self._row_of, entity_ids) if row is not None]
        return np.unique(np.concatenate([rows[:0], *(rows[start:end] for start, end in spans)]))

    @cached_property
    def _ids(self) -> list[str]:
        return list(self.projection.entities["id"].to_pylist())

    @cached_property
    def _entity_columns(self) -> dict[str, Any]:
        return {name: self.projection.entities[name] for name in self.projection.entities.column_names}

    def _row_of(self, entity_id: str) -> int | None:
        if not isinstance(entity_id, str):
            raise HoptrailError(f"An entity's name or id must be text, not {type(entity_id).__name__}.")
        row = bisect_left(self._ids, entity_id)
        return row if self._ids[row : row + 1] == [entity_id] else None

    def _entity_at(self, row: int) -> Entity:
        if row not in self._built:
            self._built[row] = Entity(**{name: self._entity_columns[name][row].as_py() for name in _ENTITY_COLUMNS})
        return self._built[row]

    def _distinct(self, entries: Iterable[LexiconEntry]) -> list[Entity]:
        return [self._entity_at(row) for row in dict.fromkeys(entry.entity for entry in entries)]

    def _scope(self, entry: LexiconEntry) -> str:
        return str(self.projection.entities["scope"][entry.entity].as_py())

    # Matching a name

    def _candidates(self, name: str) -> list[LexiconEntry]:
        """One entry for each entity that fits, from the strictest reading of the name that fits any."""
        merged: dict[int, LexiconEntry] = {}
        for entry in self._lexicon.with_key(parse(name).key) or self._by_qualifier(name) or self._loosely(name):
            if known := merged.get(entry.entity):
                entry = entry._replace(written=entry.written or known.written, mentions=entry.mentions + known.mentions)
            merged[entry.entity] = entry
        return sorted(merged.values(), key=lambda each: (not each.written, not each.about, -each.mentions, each.entity))

    def _by_qualifier(self, name: str) -> list[LexiconEntry]:
        head, qualifier = split_qualifier(name)
        entries = self._lexicon.with_key(parse(head).key) if qualifier else []
        wanted = set(words(qualifier))
        scoped = [entry for entry in entries if wanted <= set(words(self._scope(entry)))]
        return scoped or [entry for entry in entries if not self._scope(entry)]

    def _loosely(self, name: str) -> list[LexiconEntry]:
        """Entities that documents name less fully than the user did, and that contradict nothing in the name."""
        written = parse(name)
        if written.form:
            entries = self._lexicon.with_key(written.stem)
            formless = [entry for entry in entries if not parse(self._entity_at(entry.entity).name).form]
            return [entry for entry in formless if self._entity_at(entry.entity).type == "organization"]
        if not (person := parse_person(name)):
            return self._lexicon.with_key(parse(" ".join(written.words)).key)  # without a possessive
        return [
            entry
            for entry in self._lexicon.with_key(person.first + person.last)
            if (known := parse_person(self._entity_at(entry.entity).name))
            and middles_agree(person.middle, known.middle)
            and person.generation in ("", known.generation)
        ]

    def _clearly_meant(self, name: str, entries: list[LexiconEntry]) -> LexiconEntry | None:
        written = [entry for entry in entries if entry.written]
        if len(entries) == 1:
            return entries[0]
        own = [entry for entry in written if parse(self._entity_at(entry.entity).name).key == parse(name).key]
        if len(written) == 1:
            # A short name that resolution could not give to one of several companies is no answer of its own.
            fuller = [entry for entry in entries if parse(self._entity_at(entry.entity).name).form]
            undecided = own and not own[0].about and not parse(name).form and len(fuller) > 1
            return None if undecided else written[0]
        if len(own) == 1 and parse(name).form:
            return own[0]
        titles = [entry for entry in own if entry.about]
        exact = [each for each in titles if not self._scope(each) and self._entity_at(each.entity).name == name.strip()]
        if len(own) == len(written) and any(map(self._scope, own)) and len(exact or titles) == 1:
            return (exact or titles)[0]
        spelled = [entry for entry in own if self._entity_at(entry.entity).name.casefold() == name.strip().casefold()]
        if len(own) == len(written) and len(spelled) == 1:
            return spelled[0]
        if written and len(own) <= 1:
            leader = max(written, key=lambda entry: entry.mentions)
            if leader.mentions >= _CLEAR_LEAD * max(sum(entry.mentions for entry in written) - leader.mentions, 1):
                return leader
        return None


def _frame(table: pa.Table) -> pd.DataFrame:
    import pandas as pd
    import pyarrow as pa

    frame: pd.DataFrame = table.to_pandas()
    if "page" in frame:
        frame["page"] = table["page"].to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame
