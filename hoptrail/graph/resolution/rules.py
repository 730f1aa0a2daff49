"""Entity resolution: which uses, across all documents, are one entity.

The rules run from the surest to the least sure, each over the uses in one fixed order, so the result does not depend
on the order of ingestion. Every rule looks candidates up by a key; none compares all names with all. Those keys
are what `blocking.py` blocks on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hoptrail.core.facts import FORMER_NAME, Fact
from hoptrail.graph.resolution.clusters import Cluster, Clusters, identifier_key
from hoptrail.graph.resolution.occurrences import Dated, Occurrence, grouped
from hoptrail.graph.resolution.person_rules import join_people
from hoptrail.graph.resolution.short_forms import join_short_forms
from hoptrail.graph.resolution.traits import schemes
from hoptrail.graph.tables.splicing import number
from hoptrail.graph.timeline import is_before

RENAME = "FORMERLY_KNOWN_AS"
# Nothing stands in one of these relations to itself, so the two sides are two entities.
BETWEEN_TWO = frozenset({"SUBSIDIARY_OF", "OWNS", "ACQUIRED"})


class Tie(NamedTuple):
    """Two uses that a fact relates. One may be of another family, and then has no `order`."""

    subject: Occurrence
    object: Occurrence
    relation: str
    is_asserted: bool


class Rename(NamedTuple):
    fact: Fact
    subject: Occurrence
    object: Occurrence
    date: str | None  # of the document


def resolve(
    uses: Sequence[Occurrence],
    ties: Sequence[Tie],
    renames: Sequence[Rename],
    manifests: Mapping[str, Dated],
    other_filers: Sequence[Occurrence],
) -> Clusters:
    """`uses` are whole families. `other_filers` are those of their people's documents that are in none of them."""
    clusters = Clusters(uses)
    for tie in ties:
        if tie.is_asserted and tie.relation in BETWEEN_TWO and min(tie.subject.order, tie.object.order) >= 0:
            clusters.keep_apart(tie.subject, tie.object)

    names = [use for use in uses if not use.stands_for]
    for group in grouped((identifier_key(use.identifier), use) for use in names if use.identifier).values():
        for use in group[1:]:
            clusters.join(use, group[0], "identifier", stated=True)
    for use in uses:
        if use.stands_for:
            rule = "defined alias" if use.defined else "short form in the document"
            clusters.join(use, use.stands_for, rule, stated=True)
    placed = _join_within_documents(clusters, uses)

    # A name with no legal form may mean a different company in each document, so those wait until each use of them
    # has had its chance to join a fuller name.
    names = [use for use in names if use not in placed]
    _join_same_names(clusters, (use for use in names if use.written.form))
    bare = [use for use in names if not use.written.form]
    placed = join_short_forms(clusters, uses, bare)
    _join_same_names(clusters, (use for use in bare if use not in placed))

    _join_renamed(clusters, renames, manifests)
    _mark_circles(clusters)
    join_people(clusters, uses, ((tie.subject, tie.object) for tie in ties), other_filers)
    return clusters


def _mark_circles(clusters: Clusters) -> None:
    """Each cluster is known by its fullest name, so that the mark stands while other documents come and go."""
    taken: set[int] = set()
    for cluster in clusters.all():
        if organizations := [use for use in cluster.members if use.type == "organization"]:
            circle = number(min((not use.written.form, bool(use.stands_for), use.key) for use in organizations)[2])
            while circle in taken:
                circle = number(str(circle))
            taken.add(circle)
            for use in organizations:
                use.circle = circle


def _join_within_documents(clusters: Clusters, uses: Sequence[Occurrence]) -> set[Occurrence]:
    """Join plain names to what their own document means by the same words: an alias, or a scoped name."""
    defining = (use for use in uses if use.defined or use.scope not in ("", FORMER_NAME))
    meanings = grouped((f"{use.document}\n{use.written.key}", use) for use in defining)
    placed = set()
    for use in uses:
        if use.stands_for or use.scope or use.identifier:
            continue
        found = clusters.distinct(meanings.get(f"{use.document}\n{use.written.key}", ()))
        if len(found) != 1 or (target := found[0].stands_for or found[0]).key == use.key:
            continue
        if clusters.join(use, target, "defined alias" if found[0].defined else "same name in the document"):
            use.quote = found[0].quote
            placed.add(use)
    return placed


def _join_same_names(clusters: Clusters, uses: Iterable[Occurrence]) -> None:
    for group in grouped((use.key, use) for use in uses).values():
        for alike in grouped((trait, use) for use in group for trait in sorted(use.traits)).values():
            for use in alike[1:]:
                clusters.join(use, alike[0], "same name")
        told = clusters.distinct(use for use in group if clusters[use].identifiers or clusters[use].traits)
        kinds = [kind for use in told for kind in schemes(clusters[use].identifiers | clusters[use].traits)]
        if len(kinds) == len(set(kinds)):
            for use in group[1:]:
                clusters.join(use, group[0], "same name")
            continue
        # Namesakes. A use that says nothing of itself goes by its own document, or to the only one with documents.
        known = {clusters[use] for use in told}
        local = grouped((use.document, use) for use in group if clusters[use] in known)
        subjects = [use for use in told if clusters[use].filer or clusters[use].about]
        unknown = subjects[0] if len(subjects) == 1 else None
        for use in [use for use in group if clusters[use] not in known]:
            here = clusters.distinct(local.get(use.document, ()))
            clusters.join(use, here[0] if len(here) == 1 else (unknown := unknown or use), "same name")


def _join_renamed(clusters: Clusters, renames: Sequence[Rename], manifests: Mapping[str, Dated]) -> None:
    claims: defaultdict[Cluster, list[Rename]] = defaultdict(list)
    taken: defaultdict[Cluster, list[str | None]] = defaultdict(list)  # when something else took this name
    for rename in renames:
        if clusters[rename.subject] is not clusters[rename.object]:
            claims[clusters[rename.object]].append(rename)
            taken[clusters[rename.subject]].append(rename.fact.valid_from)

    pending = []
    for old, stated in claims.items():
        given_up = min(filter(None, (rename.fact.valid_to or rename.date for rename in stated)), default=None)
        in_use = [manifests[use.document].date for use in old.members if use.filer] + taken.get(old, [])
        if not any(is_before(given_up, date) for date in in_use):
            pending.append(stated)
    # Two names that claim one former name may turn out to be one entity's, through another rename.
    for stated in sorted(pending, key=lambda stated: len(clusters.distinct(rename.subject for rename in stated))):
        if len(clusters.distinct(rename.subject for rename in stated)) == 1:
            clusters.join(stated[0].object, stated[0].subject, "former name", stated=True)

    former: dict[tuple[Cluster, str], Rename] = {}
    for rename in renames:
        if clusters[rename.subject] is clusters[rename.object] and rename.subject.key != rename.object.key:
            former.setdefault((clusters[rename.object], rename.object.key), rename)
    for cluster in dict.fromkeys(cluster for cluster, _ in former):
        for use in cluster.members:
            if found := former.get((cluster, use.key)):
                use.former = True
                if use is found.object or use.rule == "former name":
                    use.rule, use.joined, use.quote = "former name", found.subject, found.fact.quote
