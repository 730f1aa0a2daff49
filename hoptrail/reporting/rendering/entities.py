"""Outlines of entities, and of the ties between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hoptrail.core.entities import Entity
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.core.links import UNEXPLAINED, Link, Ownership, Paths, Profile
from hoptrail.reporting.rendering.outline import (
    Badge,
    Block,
    Branch,
    Card,
    Chain,
    ChainStep,
    Series,
    Table,
    Text,
    Tree,
    counted,
    percent,
    section,
)

ROUNDING = 1e-6


def entity_card(entity: Entity, kind: str = "Entity", more: Sequence[Block] = ()) -> Card:
    aliases = [alias for alias in entity.aliases if alias != entity.name]
    blocks = [*([Text(f"Also written as: {'; '.join(aliases)}")] if aliases else []), *more]
    return Card(
        kind, entity.name, blocks, [Badge(entity.type)], [counted(entity.mentions, "mention"), f"id {entity.id}"]
    )


def profile_card(profile: Profile) -> Card:
    moments = [[Text(one.date, style="date"), Text(one.event, [one.citation])] for one in profile.timeline]
    blocks = [
        *section("Timeline", Table(["Date", "Event"], moments), moments),
        *section("Facts", _claims(profile.links), profile.links),
        *section("Named in", Table(["Document"], [[Text(one)] for one in profile.documents]), profile.documents),
    ]
    return entity_card(profile.entity, "Profile", blocks)


def paths_card(paths: Paths) -> Card:
    cards = [
        Card(
            "",
            f"Path {number}",
            [_chain(paths.source, path), _claims(path)],
        )
        for number, path in enumerate(paths.paths, 1)
    ]
    blocks: list[Block] = [Series("path", cards) if cards else Text("No path was found.")]
    if paths.has_more:
        blocks.append(Text("There are more paths as short as these.", style="warning"))
    return Card("Paths", f"{paths.source.name} to {paths.target.name}", blocks, details=[counted(len(cards), "path")])


def ownership_card(ownership: Ownership) -> Card:
    rows = []
    for owner in ownership.owners:
        kinds = ["direct" if owner.is_direct else "indirect", *(["ultimate"] if owner.is_ultimate else [])]
        chains = "\n".join([*(" → ".join(chain) for chain in owner.chains), owner.note]).strip()
        share = Text(percent(owner.percent), style="number")
        rows.append([Text(owner.owner), share, Text(", ".join(kinds)), Text(chains)])
    if ownership.unexplained > 0:
        share = Text(percent(ownership.unexplained), style="number")
        rows.append([Text(UNEXPLAINED), share, Text(), Text("No known holder accounts for this part.")])
    blocks = [
        Table(["Owner", "Share", "Holding", "Chains"], rows),
        *section("Who holds whom", Tree(list(_branches(ownership))), ownership.stakes),
    ]
    badges = [Badge(f"{percent(ownership.unexplained)} unexplained", "warn")] if ownership.unexplained > 0 else []
    details = [counted(len(ownership.owners), "owner"), *([f"as of {ownership.as_of}"] if ownership.as_of else [])]
    return Card("Ownership", ownership.entity.name, blocks, badges, details)


def _branches(ownership: Ownership) -> Iterator[Branch]:
    """Each entity's holders are listed once, so that cross-holdings give a tree no larger than the graph."""
    holders: dict[str, list[Link]] = defaultdict(list)
    for stake in sorted(ownership.stakes, key=lambda stake: -(stake.percent or 0)):
        holders[stake.object_id].append(stake)
    root = ownership.entity.id
    yield Branch(0, Text(ownership.entity.name))
    listed = {root}
    line = {root: iter(holders[root])}  # the entities from the root to here, each with its holders still to list
    while line:
        held = next(reversed(line))
        if (link := next(line[held], None)) is None:
            yield from _remainder(holders[held], len(line))
            del line[held]
            continue
        share = Badge(percent(link.percent), "plain" if link.percent is None else "good")
        label = Text(link.subject, link.citations, badge=share)
        if link.subject_id in line:
            yield Branch(len(line), label, "a cycle: it leads back to itself")
        elif link.subject_id in listed:
            yield Branch(len(line), label, "its holders are listed above" if holders[link.subject_id] else "")
        else:
            yield Branch(len(line), label)
            listed.add(link.subject_id)
            line[link.subject_id] = iter(holders[link.subject_id])


def _remainder(stakes: Sequence[Link], depth: int) -> Iterator[Branch]:
    rest = 100 - sum(stake.percent or 0 for stake in stakes)
    if stakes and rest > ROUNDING:
        yield Branch(depth, Text("not accounted for by a stated stake", badge=Badge(percent(rest), "warn")))
    elif rest < -ROUNDING:
        yield Branch(depth, Text("is the sum of these stakes", badge=Badge(percent(100 - rest), "bad")))


def _relation(link: Link) -> str:
    words = link.predicate if link.relation == OPEN_RELATION else link.relation.replace("_", " ").lower()
    role = None if (link.role or "").lower() in words.split() else link.role
    extras = [extra for extra in (role, None if link.percent is None else percent(link.percent)) if extra]
    return (words or "related to") + (f" ({', '.join(extras)})" if extras else "")


def _period(link: Link) -> str:
    return "\n".join(f"{word} {date}" for word, date in (("from", link.valid_from), ("until", link.valid_to)) if date)


def _claims(links: Sequence[Link]) -> Table:
    rows = []
    for link in links:
        badge = None if link.modality == "asserted" else Badge(link.modality, "warn")
        relation = Text(f"{_relation(link)}\n{_period(link)}".strip(), badge=badge)
        rows.append([Text(link.subject), relation, Text(link.object), Text(citations=link.citations)])
    return Table(["Subject", "Relation", "Object", "Evidence"], rows)


def _chain(source: Entity, path: Sequence[Link]) -> Chain:
    steps, here = [], source.id
    for link in path:
        is_forward = link.subject_id == here
        here, name = (link.object_id, link.object) if is_forward else (link.subject_id, link.subject)
        caveats = (
            [link.modality] if link.modality != "asserted" else [f"until {link.valid_to}"] if link.valid_to else []
        )
        steps.append(ChainStep(", ".join([_relation(link), *caveats]), is_forward, name))
    return Chain(source.name, steps)
