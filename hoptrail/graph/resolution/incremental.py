"""Resolves the families that a change touches, and no others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.core.entities import Decision
from hoptrail.core.facts import FORMER_NAME, Fact
from hoptrail.graph.resolution.blocking import Blocking
from hoptrail.graph.resolution.entities import Resolved, describe
from hoptrail.graph.resolution.mention_sampling import Sampled, thinned, twin_marks
from hoptrail.graph.resolution.occurrences import Dated, Occurrence, Parser, Seen, settled_uses
from hoptrail.graph.resolution.rules import BETWEEN_TWO, RENAME, Rename, Tie, resolve
from hoptrail.graph.resolution.rulings import apply_rulings, merges_by_name, named_documents, named_hashes
from hoptrail.graph.tables.schemas import table
from hoptrail.graph.tables.splicing import among, is_among, number, tuples

SEEN_COLUMNS = " ".join(Seen._fields)
_TELLING = frozenset({*BETWEEN_TWO, RENAME})


@dataclass(frozen=True)
class Reresolved:
    families: set[int]  # the stored ones that it replaces, but for the twins that it left out
    entities: list[Resolved]
    uses: list[Occurrence]
    use_rows: pa.Table
    block_rows: pa.Table


@dataclass(frozen=True)
class Reresolution:
    """The tables are as they stand after the change, but that `uses` and `blocks` lack the new documents' rows."""

    uses: pa.Table
    blocks: pa.Table
    statements: pa.Table
    documents: pa.Table
    decisions: Sequence[Decision]
    parser: Parser

    def run(self, new: list[Seen], families: set[int]) -> Reresolved:
        """`families` are those that have lost a use."""
        blocking = Blocking(merges_by_name(self.decisions))
        uses, is_stale = self.parser.uses(new), bool(families)
        stored, whole, seen = Sampled(self.uses.slice(0, 0), self.uses.slice(0, 0)), set[int](), new
        moved = among(self.documents, "hash", named_hashes(self.decisions))["id"].to_pylist()
        needed = {*named_documents(self.decisions), *moved}
        while True:
            # A name's type, and so its keys, go by the vote of its namesakes; so this may take more than one round.
            sought = {key for keys in set(map(blocking.keys, uses)) for key in keys.sought}
            more = set(among(self.blocks, "key", sought)["family"].to_pylist()) - families
            if not more and not is_stale:
                entities, homes, marks = self._resolve(uses, blocking)
                upset, divided = stored.doubts(uses, homes, marks)
                whole, needed = whole | upset, needed | divided
                more = self._people_affected(stored.rows, uses) - families
                if not (more or upset or divided):
                    break
            families, is_stale = families | more, False
            stored = thinned(self.uses, families, whole, needed)
            seen = [*map(Seen._make, tuples(stored.rows, SEEN_COLUMNS)), *new]
            uses = self.parser.uses(map(stored.weighted, seen))

        as_seen = {one.id: one for one in seen}
        rows = (
            (*as_seen[use.id], number(*use.written.words), use.type, use.key, use.circle, use.entity, home, mark)
            for use, home, mark in zip(uses, homes, marks, strict=True)
        )
        held = {(blocking.keys(use), home) for use, home in zip(uses, homes, strict=True)}
        blocks = {(key, home) for keys, home in held for key in keys.held}
        return Reresolved(families, entities, uses, table("uses", rows), table("blocks", sorted(blocks)))

    def _resolve(self, uses: list[Occurrence], blocking: Blocking) -> tuple[list[Resolved], list[int], list[int]]:
        """The entities, and each use's family and twin mark."""
        by_id = {use.id: use for use in uses}
        people = [use for use in uses if use.person]
        ties = self._ties(by_id, [use.id for use in people])
        beyond = {end for row in ties for end in row[:2] if end not in by_id}
        near = among(self.uses.select(["id", "document_id", "filer"]), "document_id", {use.document for use in people})
        filer_ids = [one for one, is_filer in tuples(near, "id filer") if is_filer and one not in by_id]
        outside = settled_uses(among(self.uses, "id", beyond.union(filer_ids)), self.parser)
        ends = by_id | outside

        wanted = {use.document for use in uses} | named_documents(self.decisions)
        dated = {row[0]: Dated(*row[1:]) for row in tuples(among(self.documents, "id", wanted), "id date hash")}
        renames = [
            Rename(Fact.model_validate_json(fact), by_id[subject], by_id[target], dated[by_id[subject].document].date)
            for subject, target, relation, is_asserted, fact in ties
            if relation == RENAME and is_asserted and subject in by_id and by_id[target].scope != FORMER_NAME
        ]
        related = [
            Tie(ends[subject], ends[target], relation, is_asserted)
            for subject, target, relation, is_asserted, _ in ties
        ]
        clusters = resolve(uses, related, renames, dated, [outside[one] for one in filer_ids])
        entities = describe(apply_rulings(clusters, uses, self.decisions, dated), dated)
        for entity in entities:
            for use in entity.members:
                use.entity = entity.id
        homes = blocking.families(uses, [(rename.subject, rename.object) for rename in renames])
        home = dict(zip(uses, homes, strict=True))
        tied = {
            one.subject for one in related if one.relation in _TELLING and home.get(one.subject) == home.get(one.object)
        }
        return entities, homes, twin_marks(uses, homes, entities, tied, dated)

    def _ties(self, ids: Iterable[int], people: list[int]) -> list[tuple[Any, ...]]:
        """The statements that bear on resolution: those between two of the uses, and all of a person's."""
        rows, listed = self.statements, list(ids)
        rows = rows.filter(pc.or_(is_among(rows, "subject", listed), is_among(rows, "object", people)))
        inside = pc.and_(is_among(rows, "object", listed), is_among(rows, "relation", _TELLING))
        found = rows.filter(pc.or_(inside, pc.or_(is_among(rows, "subject", people), is_among(rows, "object", people))))
        found = found.sort_by([(name, "ascending") for name in ("document_id", "position", "place")])
        return tuples(found, "subject object relation asserted fact")

    def _people_affected(self, stored: pa.Table, uses: list[Occurrence]) -> set[int]:
        """People are told apart by their organisations, so when those regroup, the people near them are looked at."""
        circles = dict(tuples(stored, "id circle"))
        documents = {use.document for use in uses if circles.get(use.id, use.circle) != use.circle}
        near = among(self.uses, "document_id", documents)
        return set(among(near, "type", ["person"])["family"].to_pylist())
