"""Works out claims again, cell by cell. A cell holds all the statements that can support or replace one another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import starmap

import pyarrow as pa

from hoptrail.core.facts import Fact, Relation
from hoptrail.graph.claims.chains import STAKES, Chains, holder_and_held
from hoptrail.graph.claims.rows import best_first, edge_row, fact_rows
from hoptrail.graph.claims.statements import ClaimKey, GraphClaim, Place, Statement, assign_ids, gather, link_of
from hoptrail.graph.claims.succession import POSTS, end_replaced
from hoptrail.graph.resolution.occurrences import Occurrence, Parser, settled_uses
from hoptrail.graph.tables.schemas import table
from hoptrail.graph.tables.splicing import among, joined, number, parted, tuples

_LINK_COLUMNS = "subject_id relation object_id"


@dataclass(frozen=True)
class Restated:
    statements: pa.Table  # all of them
    dropped: set[str]  # the ids of the claims that the new rows replace
    edges: pa.Table
    facts: pa.Table


@dataclass(frozen=True)
class Partitions:
    """The tables are as they stand after the change, but for `edges`."""

    uses: pa.Table
    entities: pa.Table
    documents: pa.Table
    edges: pa.Table
    ontology: Mapping[str, Relation]
    known_uses: Mapping[int, Occurrence]
    known_facts: Mapping[tuple[str, int], Fact]
    parser: Parser

    def restate(self, standing: pa.Table, moved: pa.Table, gone: pa.Table) -> Restated:
        """`moved` are the statements that are new or whose entities have changed, and `standing` all the others."""
        ends = self._ends(moved)
        links = (
            link_of(ends[subject].entity, relation, ends[target].entity, self.ontology)
            for subject, target, relation in tuples(moved, "subject object relation")
        )
        cells = {*map(self._cell, links), *moved["cell"].to_pylist(), *gone["cell"].to_pylist()}
        while True:
            taken, rest = parted(standing, "cell", cells)
            rows = joined(taken, moved).sort_by([(name, "ascending") for name in ("document_id", "position", "place")])
            dropped = {one for some in (rows, gone) for ids in some["claims"].to_pylist() for one in ids}
            statements = self._statements(rows)
            claims = gather(statements, self.ontology)
            old, others = parted(self._links(self._exclusive), "id", dropped)
            chains, rechained = self._chains(claims, dropped)
            if not (more := (self._rivals_affected(claims, old, others) | rechained) - cells):
                break
            cells |= more

        described = among(
            self.entities, "id", {end for claim in claims for end in (claim.link.subject, claim.link.object)}
        )
        names = dict(tuples(described, "id name"))
        places = {
            one: names[one] for one, kind in tuples(described, "id type") if kind not in ("organization", "agreement")
        }
        beyond = tuples(among(others, "subject_id", {claim.link.object for claim in claims}), _LINK_COLUMNS)
        claims = end_replaced(claims, self.ontology, places, beyond, chains)
        assign_ids(claims)
        evidence = [(claim, best_first(claim)) for claim in claims]
        edges = table("edges", (edge_row(*pair) for pair in evidence if pair[0].modality == "asserted"))
        facts = table("facts", (row for claim, quoted in evidence for row in fact_rows(claim, quoted, names)))
        return Restated(joined(rest, self._marked(rows, statements, claims)), dropped, edges, facts)

    @property
    def _exclusive(self) -> list[str]:
        return [name for name, relation in self.ontology.items() if relation.exclusive]

    def _links(self, relations: Collection[str]) -> pa.Table:
        return among(self.edges.select(["id", *_LINK_COLUMNS.split()]), "relation", relations)

    def _cell(self, link: ClaimKey) -> int:
        if link.relation in POSTS:
            return number("posts", link.object)
        if link.relation in STAKES:
            return number("stakes", holder_and_held(*link[:3])[1])
        is_exclusive = link.relation in self.ontology and self.ontology[link.relation].exclusive
        return number(link.subject, link.relation, "" if is_exclusive else link.object)

    def _rivals_affected(self, claims: list[GraphClaim], old: pa.Table, others: pa.Table) -> set[int]:
        """A parent's parent is no rival to the parent. So when such a link comes or goes, the cells below change."""
        exclusive = set(self._exclusive)
        now = {claim.link[:3] for claim in claims if claim.modality == "asserted" and claim.link.relation in exclusive}
        changed = {link[0] for link in now ^ set(tuples(old, _LINK_COLUMNS))}
        return {self._cell(ClaimKey(*link, "")) for link in tuples(among(others, "object_id", changed), _LINK_COLUMNS)}  # type: ignore[call-arg]

    def _chains(self, claims: list[GraphClaim], dropped: set[str]) -> tuple[Chains, set[int]]:
        """All stakes as they will stand, and the cells whose holders may have come into one chain or left it."""
        now = {one.link[:3] for one in claims if one.modality == "asserted" and one.link.relation in STAKES}
        if not now and not len(among(among(self.edges, "id", dropped), "relation", STAKES)):
            return Chains(()), set()
        old, others = parted(self._links(STAKES), "id", dropped)
        chains = Chains(starmap(holder_and_held, (*now, *tuples(others, _LINK_COLUMNS))))
        changed = {holder_and_held(*link)[1] for link in now ^ set(tuples(old, _LINK_COLUMNS))}
        return chains, {number("stakes", one) for one in chains.shared_below(changed)}

    def _ends(self, rows: pa.Table) -> Mapping[int, Occurrence]:
        unknown = {*rows["subject"].to_pylist(), *rows["object"].to_pylist()} - self.known_uses.keys()
        return {**self.known_uses, **settled_uses(among(self.uses, "id", unknown), self.parser)}

    def _statements(self, rows: pa.Table) -> list[Statement]:
        ends = self._ends(rows)
        dates = dict(tuples(among(self.documents, "id", rows["document_id"]), "id date"))
        return [
            Statement(
                self.known_facts.get((chunk, place)) or Fact.model_validate_json(fact),
                ends[subject],
                ends[target],
                Place(chunk, document, page),
                dates[document],
                key,
            )
            for document, chunk, place, page, subject, target, key, fact in tuples(
                rows, "document_id chunk_id place page subject object key fact"
            )
        ]

    def _marked(self, rows: pa.Table, statements: list[Statement], claims: list[GraphClaim]) -> pa.Table:
        """The rows, each with its cell and the claims that it is evidence for."""
        supports: dict[int, list[str]] = {id(statement): [] for statement in statements}
        for claim in claims:
            for statement in claim.evidence:
                supports[id(statement)].append(claim.id)
        cells = [
            self._cell(link_of(one.subject.entity, one.fact.relation, one.object.entity, self.ontology))
            for one in statements
        ]
        for name, values in (("cell", cells), ("claims", [sorted(ids) for ids in supports.values()])):
            place = rows.schema.get_field_index(name)
            rows = rows.set_column(place, name, pa.array(values, rows.schema.field(place).type))
        return rows
