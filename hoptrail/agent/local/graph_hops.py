"""Answers a sub-question from the graph's facts, by a typed Cypher hop."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from hoptrail.agent.local import periods
from hoptrail.agent.local.casefile import Casefile, Finding
from hoptrail.agent.local.demands import Demand, demand_of
from hoptrail.agent.local.edge_choice import Match, matching, narrowed
from hoptrail.agent.local.inquest import Inquest
from hoptrail.agent.local.nouns import focus_noun
from hoptrail.agent.local.plan import SLOT
from hoptrail.agent.local.tools import MOST_EDGES, Edge, Edges, Leg
from hoptrail.agent.moves import Act, Grade, Moves
from hoptrail.agent.steering import which_entity
from hoptrail.extraction.dates import DATE, to_iso
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.graph.catalog import Kind
from hoptrail.types import Entity

CLEAR_LEAD = 0.8  # of one claim over the next, for a question that wants only one
CONFLICT = 0.4  # the most that an answer can score when the documents name several where there should be one
ONE_AT_A_TIME = [relation.name for relation in DEFAULT_ONTOLOGY if relation.exclusive]
MAX_OWNERSHIP_DEPTH = 8
NOT_SO = {
    "planned": "is only planned or announced",
    "terminated": "has ended or was called off",
    "negated": "is denied",
}


def ask_graph(
    case: Casefile, inquest: Inquest, *, yes_or_no: bool = False, as_list: bool = False
) -> Moves[list[Finding] | None]:
    """The graph's answers. An empty list means that it rules an answer out; None, that it does not know."""
    demand = demand_of(case, inquest, yes_or_no=yes_or_no)
    if demand is None or not all(demand.starts) or not _can_have_facts(case, demand):
        return None
    demand = replace(demand, plural=True) if as_list else demand
    legs = tuple(
        Leg(relation, outward, ids)
        for intent, ids in zip(demand.intents, demand.starts, strict=True)
        for relation, outward in intent.routes
    )
    if (size := _size(case, legs)) > MOST_EDGES:
        case.rule_out(f"{size:,} facts are too many to list or weigh; query them with Cypher: {inquest.text}")
        return []
    edges: list[Edge] = yield Act(inquest.text, Edges(legs), inquest.parents)
    matches = matching(case, inquest, demand, edges)
    if (demand.intended or not matches) and (modalities := _unasserted(case, legs)):
        if matches:
            yield Grade("retry", 0.0, "these deals are done, and the question asks of one that was agreed")
        else:
            yield Grade("retry", 0.0, _why_not(edges))
        for modality in modalities:
            claims = yield Act(f"{inquest.text} ({modality})", Edges(legs, modality), inquest.parents)
            found = matching(case, inquest, replace(demand, past=True), claims, dated=demand.intended)
            if found and (demand.intended or (modality == "terminated" and demand.past and _is_state(found[0].edge))):
                matches += [replace(match, fit=match.fit + demand.intended) for match in found]
            elif (
                found
                and (demand.others or demand.starts[0] == (found[0].edge.start,))
                and _rules_out(demand, found[0], modality)
            ):
                return (yield from _not_so(case, inquest, demand, found[0], modality))
            if modality != modalities[-1]:
                yield Grade("keep" if found else "prune", float(bool(found)), f"{len(found)} {modality} facts fit")
        edges = edges or claims
    findings = _findings(case, inquest, demand, sorted(matches, key=lambda match: -match.fit))
    if not findings:
        return (yield from _nothing(case, inquest, demand, edges, matches))
    best = findings[0]
    reason = f"{len(matches)} of the graph's {max(len(edges), len(matches))} facts of this kind fit the question"
    hop = yield Grade("keep", best.score, reason, best.quotes, best.text)
    for finding in findings:
        finding.hop = hop
    if demand.ultimate and not best.members:
        return [(yield from _climb(case, best))]
    return findings


def _can_have_facts(case: Casefile, demand: Demand) -> bool:
    return all(any(entity.type != "work" for entity in case.snapshot.catalog.get(ids)) for ids in demand.starts)


def _unasserted(case: Casefile, legs: Sequence[Leg]) -> list[str]:
    wanted = {leg.relation for leg in legs}
    kinds = {kind for leg in legs for one in leg.entity_ids for kind in case.snapshot.catalog.tally(one)}
    return [one for one in NOT_SO if any(kind.modality == one and kind.relation in wanted for kind in kinds)]


def _size(case: Casefile, legs: Sequence[Leg]) -> int:
    tallies = ((leg, case.snapshot.catalog.tally(one)) for leg in legs for one in leg.entity_ids)
    return sum(tally.get(Kind(leg.relation, "asserted", leg.outward), 0) for leg, tally in tallies)


def _is_state(edge: Edge) -> bool:
    return edge.claim["relation"] not in periods.EVENTS


def _rules_out(demand: Demand, match: Match, modality: str) -> bool:
    """A claim that is not asserted settles a question about that very pair, or about who has bought a company."""
    is_target = match.edge.claim["relation"] == "ACQUIRED" and ("ACQUIRED", False) in demand.intents[0].routes[:1]
    return (
        match.joins_others
        or is_target
        or (
            modality != "negated"
            and _is_state(match.edge)
            and not demand.conditions
            and not demand.plural
            and bool(demand.intents[0].offices)
        )
    )


def _not_so(case: Casefile, inquest: Inquest, demand: Demand, match: Match, modality: str) -> Moves[list[Finding]]:
    hop = yield Grade("keep", match.score, f"it {NOT_SO[modality]}", [match.quote])
    if demand.wanted == "truth" and modality != "planned":
        return [
            Finding(inquest.text, "no", [match.quote], match.score, premises=inquest.premises, by_rule=True, hop=hop)
        ]
    case.held.append(
        Finding(inquest.text, f"It {NOT_SO[modality]}.", [match.quote], match.score, premises=inquest.premises)
    )
    case.rule_out(f"In the documents this {NOT_SO[modality]}: {inquest.text}")
    return []


def _why_not(edges: Sequence[Edge]) -> str:
    return f"none of the graph's {len(edges)} facts of this kind fits" if edges else "the graph has no such fact"


def _nothing(
    case: Casefile, inquest: Inquest, demand: Demand, edges: list[Edge], matches: list[Match]
) -> Moves[list[Finding] | None]:
    starts = {match.edge.start for match in matches}
    if len(starts) > len(demand.intents):
        names = "; ".join(entity.name for entity in case.snapshot.catalog.get(sorted(starts)))
        yield Grade("prune", 0.0, "the name fits several entities, whose facts differ")
        for anchor in inquest.anchors:
            if anchor in case.anchors and len(meant := [one for one in anchor.entities if one.id in starts]) > 1:
                case.doubt = which_entity(anchor.text, sorted(meant, key=lambda one: (one.name, one.id)))
        case.rule_out(f"Say which is meant, {names}, in: {inquest.text}")
        return []
    when = demand.dates or [date for date in [case.question.as_of] if date]
    timeless = matching(case, inquest, replace(demand, past=True), edges, dated=False) if when and not matches else []
    if timeless and (case.question.as_of or not demand.conditions):
        yield Grade("prune", 0.0, f"the graph has such facts, but none for {' and '.join(when)}")
        case.rule_out(f"No document says what held on {' and '.join(when)} for: {inquest.text}")
        return []
    yield Grade("retry", 0.0, _why_not(edges))
    return None


def _findings(case: Casefile, inquest: Inquest, demand: Demand, matches: list[Match]) -> list[Finding]:
    matches = narrowed(matches)
    if not matches or _is_ambiguous(demand, matches):
        return []
    entities = {entity.id: entity for entity in case.snapshot.catalog.get(match.edge.end for match in matches)}
    found, fits = [], []
    for match in matches:
        entity = entities[match.edge.end]
        if text := _value(demand, inquest, match.edge, entity):
            named = (entity,) if demand.wanted in ("name", "count") else ()
            quotes = [match.quote, *match.more_quotes]
            found.append(Finding(inquest.text, text, quotes, match.score, named, inquest.premises, by_rule=True))
            fits.append(match.fit)
            case.candidate(match.hit).raise_to(step_best=match.score, step_about=1.0, step_seen=1.0)
    if not found:
        return []
    ties = sum(match.fit > matches[0].fit - CLEAR_LEAD for match in matches)
    if demand.wanted == "count" or (demand.wanted == "name" and not inquest.is_bridge and (demand.plural or ties > 1)):
        members = found if demand.plural or demand.wanted == "count" else found[:ties]
        text = str(len(members)) if demand.wanted == "count" else "; ".join(one.text for one in members)
        whole = replace(found[0], text=text, entities=(), quotes=[quote for one in members for quote in one.quotes])
        is_single = demand.intents[0].offices or matches[0].edge.claim["relation"] in ONE_AT_A_TIME
        if is_single and not demand.plural and demand.wanted == "name":
            whole.score = min(whole.score, CONFLICT)
        return [whole if demand.wanted == "count" else replace(whole, members=members)]
    if demand.wanted != "truth":
        weights = [math.exp(2 * (fit - fits[0])) for fit in fits]
        total = sum(math.exp(2 * (match.fit - fits[0])) for match in matches)  # a better match with no value is a rival
        for finding, weight in zip(found, weights, strict=True):
            finding.score *= weight / total
    return found


def _is_ambiguous(demand: Demand, matches: list[Match]) -> bool:
    """Whether a name that fits several entities gets different answers from them."""
    answers: dict[str, set[str]] = {}
    for match in matches:
        answers.setdefault(match.edge.start, set()).add(match.edge.end)
    return len(demand.intents) == 1 and not demand.conditions and len({frozenset(one) for one in answers.values()}) > 1


def _value(demand: Demand, inquest: Inquest, edge: Edge, entity: Entity) -> str | None:
    claim = edge.claim
    if demand.wanted == "percent":
        return None if claim["percent"] is None else f"{claim['percent']:g}%"
    if demand.wanted == "date":
        return _as_written(claim["valid_from"], edge, inquest.kind == "year") if claim["valid_from"] else None
    if demand.wanted == "role":
        return str(claim["role"]) if claim["role"] else None
    if demand.wanted == "truth":
        return "yes"
    if claim["relation"] == "FORMERLY_KNOWN_AS":
        return str(claim.get("former_name") or entity.name)
    if (
        entity.type == "place"
        and (part := {"city": 0, "town": 0, "state": 1}.get(focus_noun(inquest.template))) is not None
    ):
        parts = entity.name.split(", ")
        return parts[part if claim["relation"] == "HEADQUARTERED_IN" and part < len(parts) else 0]
    return entity.name


def _as_written(date: str, edge: Edge, year_only: bool) -> str:
    if year_only:
        return date[:4]
    written = (match[0] for quote, _ in edge.evidence for match in re.finditer(DATE, quote) if to_iso(match[0]) == date)
    return next(written, date)


def _climb(case: Casefile, finding: Finding) -> Moves[Finding]:
    """Follow parents to the top."""
    seen = {finding.entities[0].id}
    for _ in range(MAX_OWNERSHIP_DEPTH):
        inquest = Inquest(f"Who is the parent of {SLOT}?", [finding.as_anchor()], [finding], is_bridge=True)
        gaps = case.gaps.copy(), case.ruled_out
        found = yield from ask_graph(case, inquest)
        case.gaps, case.ruled_out = gaps
        if not found or found[0].entities[0].id in seen:
            break
        finding = found[0]
        seen.add(finding.entities[0].id)
    return finding
