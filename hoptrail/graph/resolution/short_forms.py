"""Decides, document by document, which fuller name a name with no legal form stands for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from hoptrail.graph.names import acronyms, is_drawn_from
from hoptrail.graph.resolution.clusters import Cluster, Clusters
from hoptrail.graph.resolution.occurrences import Occurrence, grouped

# Shorter initials are shared by too many names to be believed: in the same document, and from another.
_SHORTEST_ACRONYM_HERE = 3
_SHORTEST_ACRONYM_ELSEWHERE = 4


class _Candidates:
    """Full names by a key, with one use for each entity: overall, among filers, and in each document."""

    def __init__(
        self, clusters: Clusters, keyed: Iterable[tuple[str, Occurrence]], present: dict[Cluster, set[str]]
    ) -> None:
        self.anywhere = {key: clusters.distinct(group) for key, group in grouped(keyed).items()}
        self.filers = {key: [use for use in group if clusters[use].filer] for key, group in self.anywhere.items()}
        self._local = grouped(
            (f"{document}\n{key}", use)
            for key, group in self.anywhere.items()
            for use in group
            for document in present[clusters[use]]
        )

    def here(self, key: str, document: str) -> list[Occurrence]:
        return self._local.get(f"{document}\n{key}", [])


def join_short_forms(clusters: Clusters, uses: Sequence[Occurrence], bare: Sequence[Occurrence]) -> set[Occurrence]:
    """Join each of `bare` that can mean only one fuller name to it, and return those that were joined."""
    names = [use for use in uses if not use.stands_for and not use.scope]
    _join_cut_forms(clusters, names)
    wanted = {use.written.stem for use in bare}
    full = [use for use in names if use.written.form]
    # One use stands for all of the same name, so that a name that many documents use is one candidate.
    same = grouped((use.key, use) for use in names)

    def index(keyed: Iterable[tuple[str, Occurrence]]) -> _Candidates:
        kept = [(key, use if use.written.form else same[use.key][0]) for key, use in keyed if key in wanted]
        present = {
            cluster: {member.document for member in (*cluster.members, *same[use.key])}
            for cluster, use in {clusters[use]: use for _, use in kept}.items()
        }
        return _Candidates(clusters, kept, present)

    suffixed = index((use.written.stem, use) for use in full)
    aliases = index(_portable_aliases(clusters, uses))
    organizations = [group[0] for group in same.values() if group[0].type == "organization"]
    initials = index((key, use) for use in organizations for key in _telling_acronyms(use))
    filer_of = {use.document: use for use in names if use.filer}

    def meanings(use: Occurrence) -> Iterator[tuple[str, list[Occurrence]]]:
        """Lists of candidates, the most telling first."""
        key, document = use.written.stem, use.document
        capitals = len(key) if use.text.isupper() and len(use.written.core) == 1 else 0
        if (filer := filer_of.get(document)) and filer.written.form:
            if filer.written.stem == key:
                yield "short form of the filer", [filer]
            if capitals >= _SHORTEST_ACRONYM_HERE and key in acronyms(filer.written):
                yield "acronym", [filer]
        yield "alias defined elsewhere", aliases.here(key, document)
        defined = aliases.anywhere.get(key, [])
        # A filer or a title of this very name is more than a matching suffix, and outweighs a stranger's alias.
        if not suffixed.filers.get(key) and not use.about:
            yield "alias defined elsewhere", [full for full in defined if len(defined) > 1 or _fits(use, full)]
        if use.maybe_organization or (len(use.written.core) == 1 and not use.about and suffixed.filers.get(key)):
            here, filers = suffixed.here(key, document), suffixed.filers.get(key, [])
            yield "short form", [full for full in here if clusters[full].filer] if len(here) > 1 else here
            yield "short form", here
            if len(defined) <= 1:
                yield "short form", filers
                # One word before "Company" is as often a description as a name.
                found = suffixed.anywhere.get(key, [])
                if len(use.written.core) > 1 or any(full.written.form != ("co",) for full in found):
                    yield "short form", found
        if capitals >= _SHORTEST_ACRONYM_HERE:
            yield "acronym", initials.here(key, document)
        if capitals >= _SHORTEST_ACRONYM_ELSEWHERE and not use.about:
            yield "acronym", initials.filers.get(key, [])

    known = suffixed.anywhere.keys() | aliases.anywhere.keys() | initials.anywhere.keys()
    chosen = []
    for use in bare:
        if not use.scope and use.written.stem in known:
            rule, found = next((meaning for meaning in meanings(use) if meaning[1]), ("", []))
            if len(found) == 1 and found[0].key != use.key:
                chosen.append((use, found[0], rule))
    return {use for use, target, rule in chosen if clusters.join(use, target, rule)}


def _portable_aliases(clusters: Clusters, uses: Sequence[Occurrence]) -> Iterator[tuple[str, Occurrence]]:
    """Second names that other documents may be using too. A surname or a party's label is not one of them."""
    for use in uses:
        full = use.stands_for
        if not full or full.scope or full.type == "person" or use.written.form or use.written.stem == full.written.key:
            continue
        if (use.defined or clusters[full].filer) and is_drawn_from(use.written, full.written):
            yield use.written.stem, full


def _telling_acronyms(use: Occurrence) -> list[str]:
    """Any two words and "Company" spell some well-known three letters, so a legal form's initial must be a fourth."""
    return sorted(key for key in acronyms(use.written) if len(key) <= len(use.written.core) or len(key) > 3)


def _fits(use: Occurrence, full: Occurrence) -> bool:
    return use.type == full.type or use.maybe_organization or use.text.isupper()


def _join_cut_forms(clusters: Clusters, names: Sequence[Occurrence]) -> None:
    """Join "Acme Company" to "Acme Company Limited", unless it is a filer in its own right or could be another."""
    longer = grouped((use.written.stem, use) for use in names if use.written.form[1:] and use.written.form[0] == "co")
    only = {stem: group[0] for stem, group in longer.items() if len(clusters.distinct(group)) == 1}
    for use in names:
        if use.written.form == ("co",) and use.written.stem in only and not clusters[use].filer:
            clusters.join(use, only[use.written.stem], "short form", stated=True)
