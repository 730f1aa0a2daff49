"""Keeps the cost of resolving a family from growing with the number of documents that use a name.

Two documents are twins in a family if they write its names alike and resolution made the same of them. Rules go through
documents in order, so of many twins only the first and the last are resolved again, with the others' votes and
mentions. If those two come out as before, so would all that lie between, whose rows are then left alone.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.graph.resolution.entities import Resolved
from hoptrail.graph.resolution.occurrences import Dated, Occurrence, Seen, read_votes, written_votes
from hoptrail.graph.tables.splicing import among, joined, number, parted, tuples

LEAST_TWINS = 5  # with fewer there is little to leave out
NO_TWIN = 0


@dataclass(frozen=True)
class Sampled:
    rows: pa.Table  # the stored uses to resolve
    left_out: pa.Table
    witnesses: Collection[int] = ()  # the first and last twins of those left out
    lent: dict[int, list[tuple[str, int, int]]] = field(default_factory=dict)  # votes, how many cast them, mentions

    def weighted(self, use: Seen) -> Seen:
        if not (lent := self.lent.get(use.id)):
            return use
        votes = Counter(read_votes(use.votes))
        for cast, count, _ in lent:
            votes.update({kind: count * each for kind, each in read_votes(cast).items()})
        return use._replace(votes=written_votes(votes), mentions=use.mentions + sum(one[2] for one in lent))

    def doubts(
        self, uses: Sequence[Occurrence], families: Sequence[int], marks: Sequence[int]
    ) -> tuple[set[int], set[str]]:
        """The families whose twins may have changed, and the documents that were resolved with only a part of one."""
        now = {use.id: pair for use, pair in zip(uses, zip(families, marks, strict=True), strict=True)}
        stored = tuples(self.rows, "id document_id family twin")
        upset = {family for use, _, family, mark in stored if use in self.witnesses and now[use] != (family, mark)}
        moved = {(document, now[use][0]) for use, document, family, _ in stored if now[use][0] != family}
        absent = among(self.left_out, "document_id", {document for document, _ in moved})
        return upset, {document for document, _ in moved.intersection(tuples(absent, "document_id family"))}


def thinned(uses: pa.Table, families: Collection[int], whole: Collection[int], needed: Collection[str]) -> Sampled:
    """The uses of these families, less most twins. Those of the `whole` families and `needed` documents all stay."""
    rows = among(uses.select(["id", "document_id", "votes", "mentions", "twin", "family"]), "family", families)
    of_whole, free = parted(rows, "family", whole)
    of_needed, free = parted(free, "document_id", needed)
    alone, free = parted(free, "twin", [NO_TWIN])
    classes = free.group_by("twin", use_threads=False).aggregate([([], "count_all"), ("document_id", "min_max")])
    classes = classes.filter(pc.field("count_all") >= LEAST_TWINS).flatten()
    spare, few = parted(free, "twin", classes["twin"])
    place = pc.index_in(spare["twin"], value_set=classes["twin"].combine_chunks())
    ends = (classes[f"document_id_min_max.{end}"].take(place) for end in ("min", "max"))
    is_outer = pc.or_(*(pc.equal(spare["document_id"], end) for end in ends))
    witnesses, left_out = spare.filter(is_outer), spare.filter(pc.invert(is_outer))

    sums = left_out.group_by(["twin", "votes"], use_threads=False).aggregate([([], "count_all"), ("mentions", "sum")])
    stand_in, lent = dict(tuples(witnesses, "twin id")), defaultdict(list)
    for mark, votes, count, mentions in tuples(sums, "twin votes count_all mentions_sum"):
        lent[stand_in[mark]].append((votes, count, mentions))
    resolved = among(uses, "id", joined(of_whole, of_needed, alone, few, witnesses)["id"])
    return Sampled(resolved, left_out, set(witnesses["id"].to_pylist()), lent)


def twin_marks(
    uses: Sequence[Occurrence],
    families: Sequence[int],
    entities: Iterable[Resolved],
    tied: Collection[Occurrence],
    dated: dict[str, Dated],
) -> list[int]:
    """For each use, a number that it shares with its likes in its document's twins.

    It must cover all that resolution reads of a use, and all that it decides. People are told apart by whole
    documents, and `tied` uses by facts within their family, so those have no twins.
    """
    described = {entity.id: (entity.head.text, entity.type) for entity in entities}
    together: defaultdict[tuple[int, str], list[Occurrence]] = defaultdict(list)
    for use, family in zip(uses, families, strict=True):
        together[family, use.document].append(use)
    marks = [NO_TWIN] * len(uses)
    for (_, document), group in together.items():
        if any(use.type == "person" or use in tied for use in group):
            continue
        portraits = []
        for use in group:
            given = (
                use.rank[1:],
                sorted(use.votes),
                sorted(use.traits),
                use.defined,
                use.about,
                use.filer and dated[document].date,
            )
            reason = use.rule, use.joined and use.joined.text, use.former and use.quote
            made = use.type, use.key, use.circle, use.entity, described[use.entity]
            portraits.append(repr((given, use.filer, reason, made)))
        for place, use in enumerate(group):
            marks[use.order] = number(str(place), *portraits)
    return marks
