"""Answers a sub-question from the graph's facts, by a typed Cypher hop."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from hoptrail.agent.local import periods
from hoptrail.agent.local.casefile import Casefile, Finding
from hoptrail.agent.local.demands import Demand, demand_of, meant_by
from hoptrail.agent.local.edge_choice import Match, matching
from hoptrail.agent.local.inquest import Inquest
from hoptrail.agent.local.nouns import focus_noun
from hoptrail.agent.local.plan import SLOT
from hoptrail.agent.lookups import MOST_EDGES, Edge, Edges, Leg
from hoptrail.agent.moves import Act, Grade, Moves
from hoptrail.agent.steering import which_entity
from hoptrail.extraction.dates import DATE, to_iso
from hoptrail.extraction.places import NATIONALITIES, country_of
from hoptrail.graph.catalog import Kind

CLEAR_LEAD = 0.8  # of one claim over the next, for a question that wants only one
NEAR_MISS = 0.5  # the score of a lead that leaves one word unaccounted for
MOST_LEADS = 3
MAX_OWNERSHIP_DEPTH = 8
MANY_WITHOUT_SAYING = ("owner", "holding", "customer", "supplier", "competitor", "signatory", "party")
NOT_SO = {
    "planned": "is only planned or announced",
    "terminated": "has ended or was called off",
    "negated": "is denied",
}


def ask_graph(
    case: Casefile, inquest: Inquest, *, yes_or_no: bool = False, as_list: bool = False
) -> Moves[list[Finding] | None]:
    """The graph's answers. An empty list means that it rules an answer out; None, that it does not know."""
    catalog, demand = case.snapshot.catalog, demand_of(case, inquest, yes_or_no=yes_or_no)
    if demand is None or not all(any(one.type != "work" for one in catalog.get(ids)) for ids in demand.starts):
        return None
    demand = replace(demand, plural=True) if as_list else demand
    pairs = zip(demand.intents, demand.starts, strict=True)
    legs = tuple(Leg(relation, outward, ids) for intent, ids in pairs for relation, outward in intent.routes)
    if (size := _count(case, legs, "asserted")) > MOST_EDGES:
        case.rule_out(f"{size:,} facts are too many to list or weigh; query them with Cypher: {inquest.text}")
        return []
    edges: list[Edge] = yield Act(inquest.text, Edges(legs), inquest.parents)
    near = matching(case, demand, edges)
    matches = [match for match in near if not match.unmet]
    if yes_or_no and not matches and (contrary := _contrary(case, demand, edges)):
        return (yield from _no(inquest, contrary, "the graph says otherwise"))
    modalities = [one for one in NOT_SO if _count(case, legs, one)] if demand.intended or not matches else []
    if modalities:
        done = "these deals are done, and the question asks of one that was agreed"
        yield Grade("retry", 0.0, done if matches else _why_not(edges, near))
    for modality in modalities:
        claims = yield Act(f"{inquest.text} ({modality})", Edges(legs, modality), inquest.parents)
        is_dated = demand.intended or bool(demand.dates)
        found = [one for one in matching(case, replace(demand, past=True), claims, dated=is_dated) if not one.unmet]
        is_over = modality == "terminated" and demand.past and not demand.dates
        if found and ((demand.intended and modality != "negated") or (is_over and _is_state(found[0].edge))):
            known = {match.edge.end for match in found}
            matches = [match for match in matches if match.edge.end not in known]
            matches += [replace(match, fit=match.fit + demand.intended) for match in found]
        elif found and _rules_out(demand, found[0], modality):
            return (yield from _not_so(case, inquest, demand, found[0], modality))
        if modality != modalities[-1]:
            yield Grade("keep" if found else "prune", float(bool(found)), f"{len(found)} {modality} facts fit")
    if meant := _in_doubt(case, inquest, demand, matches):
        return (yield from _ask_which(case, inquest, demand, meant))
    findings = _findings(case, inquest, demand, sorted(matches, key=lambda match: -match.fit))
    if not findings or findings[0].objection:
        case.leads += findings or [one for match in near[:MOST_LEADS] for one in _found(case, inquest, demand, match)]
        return (yield from _nothing(case, inquest, demand, edges, near))
    best = findings[0]
    reason = f"{len(matches)} of the graph's {max(len(edges), len(matches))} facts of this kind fit the question"
    hop = yield Grade("keep", best.score, reason, best.quotes, best.text)
    for finding in findings:
        finding.hop = hop
    return [(yield from _climb(case, best))] if demand.ultimate and not best.members else findings


def _count(case: Casefile, legs: Sequence[Leg], modality: str) -> int:
    tallies = ((leg, case.snapshot.catalog.tally(one)) for leg in legs for one in leg.entity_ids)
    return sum(tally.get(Kind(leg.relation, modality, leg.outward), 0) for leg, tally in tallies)


def _is_state(edge: Edge) -> bool:
    return edge.claim["relation"] not in periods.EVENTS


def _contrary(case: Casefile, demand: Demand, edges: list[Edge]) -> Match | None:
    """A claim that makes the answer no: a stake of another size, or another place where there can be only one."""
    sized = matching(case, replace(demand, size=None), edges) if demand.size else []
    if other_size := [one for one in sized if one.edge.claim["percent"] is not None and not one.unmet]:
        return other_size[0]
    if demand.intents[0].topic != "incorporation" or len(demand.others) != 1:
        return None
    asked = NATIONALITIES.get(demand.others[0].text, demand.others[0].text)
    stated = matching(case, replace(demand, others=[]), edges)
    if len(stated) != 1 or stated[0].unmet or not country_of(asked):
        return None
    place = case.snapshot.catalog.get([stated[0].edge.end])[0].name
    is_within = country_of(asked) == country_of(place) and country_of(asked) != "United States"
    return None if is_within or not country_of(place) or "United States" in (asked, place) else stated[0]


def _rules_out(demand: Demand, match: Match, modality: str) -> bool:
    """A claim that is not asserted settles a question about that very pair, a post, or who has bought a company."""
    if not demand.others and demand.starts[0] != (match.edge.start,):
        return False
    is_post = modality != "negated" and bool(demand.intents[0].offices) and not demand.plural
    return match.joins_others or demand.intents[0].topic == "acquirer" or is_post


def _no(inquest: Inquest, match: Match, reason: str) -> Moves[list[Finding]]:
    score = match.edge.claim["confidence"]
    hop = yield Grade("keep", score, reason, [match.quote])
    return [Finding(inquest.text, "no", [match.quote], score, premises=inquest.premises, by_rule=True, hop=hop)]


def _not_so(case: Casefile, inquest: Inquest, demand: Demand, match: Match, modality: str) -> Moves[list[Finding]]:
    if demand.wanted == "truth" and modality != "planned":
        return (yield from _no(inquest, match, f"it {NOT_SO[modality]}"))
    score = match.edge.claim["confidence"]
    yield Grade("keep", score, f"it {NOT_SO[modality]}", [match.quote])
    case.held.append(Finding(inquest.text, f"It {NOT_SO[modality]}.", [match.quote], score, premises=inquest.premises))
    if demand.wanted == "name":
        why = f"in the documents this {NOT_SO[modality]}"
        case.leads += [replace(one, objection=why) for one in _found(case, inquest, demand, match)]
    case.rule_out(f"In the documents this {NOT_SO[modality]}: {inquest.text}")
    return []


def _why_not(edges: Sequence[Edge], near: Sequence[Match]) -> str:
    if near and near[0].unmet:
        return f"no fact accounts for {_listed(near[0].unmet)}"
    return f"none of the graph's {len(edges)} facts of this kind settles it" if edges else "the graph has no such fact"


def _listed(words: Sequence[str]) -> str:
    return " or ".join(f"'{word}'" for word in words)


def _in_doubt(case: Casefile, inquest: Inquest, demand: Demand, matches: list[Match]) -> list[str]:
    """The entities that a name may mean, if they give different answers, or are namesakes that nothing tells apart."""
    answers: dict[str, set[str]] = {}
    for match in matches:
        answers.setdefault(match.edge.start, set()).add(match.edge.end)
    if len({frozenset(one) for one in answers.values()}) > 1:
        return list(answers)
    catalog = case.snapshot.catalog
    names = {one.name for one in catalog.get(answers)}
    namesakes = [one.id for one in catalog.get(demand.starts[0]) if one.name in names and catalog.has_facts(one.id)]
    return namesakes if len(namesakes) > len(answers) and not demand.others and not demand.conditions else []


def _ask_which(case: Casefile, inquest: Inquest, demand: Demand, ids: list[str]) -> Moves[list[Finding]]:
    yield Grade("prune", 0.0, "the name fits several entities, whose facts differ")
    catalog, anchor = case.snapshot.catalog, inquest.anchors[demand.intents[0].slot]
    meant = sorted(catalog.get(ids), key=lambda one: (one.name, one.id))
    if anchor in case.anchors and len(meant_by(case, anchor)) > 1:
        case.doubt = which_entity(anchor.text, meant, catalog)
    case.rule_out(f"Say which is meant, {'; '.join(catalog.told_apart(meant))}, in: {inquest.text}")
    return []


def _nothing(
    case: Casefile, inquest: Inquest, demand: Demand, edges: list[Edge], near: list[Match]
) -> Moves[list[Finding] | None]:
    when = demand.dates or [date for date in [case.question.as_of] if date]
    timeless = matching(case, replace(demand, past=True), edges, dated=False) if not near else []
    why = f"no document says that it held on {' and '.join(when)}" if when else "it is not shown to hold now"
    case.leads += [
        replace(one, objection=why, score=min(one.score, NEAR_MISS) / 2)
        for match in sorted(timeless, key=lambda match: match.edge.claim["last_seen"] or "")[-MOST_LEADS:]
        for one in _found(case, inquest, demand, match)
    ]
    if when and timeless and (case.question.as_of or not timeless[0].unmet):
        yield Grade("prune", 0.0, f"the graph has such facts, but none for {' and '.join(when)}")
        case.rule_out(f"No document says what held on {' and '.join(when)} for: {inquest.text}")
        return []
    yield Grade("retry", 0.0, _why_not(edges, near))
    return None


def _findings(case: Casefile, inquest: Inquest, demand: Demand, matches: list[Match]) -> list[Finding]:
    if not demand.plural and demand.wanted != "count":
        matches = [match for match in matches if match.fit > matches[0].fit - CLEAR_LEAD]
    found = list({one.text: one for match in matches[::-1] for one in _found(case, inquest, demand, match)}.values())
    found = [one for one in found[::-1] if not any(other.text.startswith(f"{one.text}, ") for other in found)]
    if not found or (len(found) == 1 and demand.wanted != "count" and not (demand.plural and demand.wanted == "name")):
        return found
    if demand.wanted == "name" and inquest.is_bridge:
        return [replace(one, score=one.score / len(found)) for one in found]
    whole = replace(found[0], entities=(), quotes=[quote for one in found for quote in one.quotes])
    if demand.wanted == "count":
        return [replace(whole, text=str(len(found)))]
    is_open = demand.intents[0].topic in MANY_WITHOUT_SAYING and not focus_noun(inquest.template)
    if demand.wanted == "name" and (demand.plural or (is_open and not demand.conditions)):
        return [replace(whole, text="; ".join(one.text for one in found), members=found)]
    why = "the documents give more than one, and the question asks for one"
    return [replace(one, objection=why, score=NEAR_MISS) for one in found[:MOST_LEADS]]


def _found(case: Casefile, inquest: Inquest, demand: Demand, match: Match) -> list[Finding]:
    """What a claim answers, if it has the detail that is wanted."""
    claim, edge = match.edge.claim, match.edge
    entity = case.snapshot.catalog.get([edge.start if demand.intents[0].topic == "present name" else edge.end])[0]
    text: str | None = entity.name
    if demand.wanted == "percent":
        text = f"{claim['percent']:g}%" if claim["percent"] is not None else claim["role"]
        text = text if re.search(r"%|cent", text or "") else None
    elif demand.wanted == "date":
        text = claim["valid_from"] and _as_written(claim["valid_from"], edge, inquest.kind == "year")
    elif demand.wanted in ("role", "truth"):
        text = claim["role"] if demand.wanted == "role" else "yes"
    elif demand.intents[0].topic == "former name":
        text = claim["former_name"]
    elif (part := {"city": 0, "town": 0, "state": -1}.get(focus_noun(inquest.template))) is not None:
        text = entity.name.split(", ")[part] if entity.type == "place" else text
    if not text or (inquest.kind == "place" and demand.wanted == "name" and claim["relation"] in periods.EVENTS):
        return []
    score = NEAR_MISS / len(match.unmet) if match.unmet else claim["confidence"]
    case.candidate(match.hit).raise_to(step_best=score, step_about=1.0, step_seen=1.0)
    named = (entity,) if demand.wanted in ("name", "count") else ()
    finding = Finding(inquest.text, text, [match.quote, *match.more_quotes], score, named, inquest.premises)
    objection = f"its quote does not say {_listed(match.unmet)}" if match.unmet else None
    return [replace(finding, by_rule=True, objection=objection, is_final=not inquest.is_bridge)]


def _as_written(date: str, edge: Edge, year_only: bool) -> str:
    written = (match[0] for quote, _ in edge.evidence for match in re.finditer(DATE, quote) if to_iso(match[0]) == date)
    return date[:4] if year_only else next(written, date)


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
