"""Answers a sub-question from the graph's facts, by a typed Cypher hop."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from hoptrail.agent.local import periods
from hoptrail.agent.local.edge_choice import EdgeMatch, matching
from hoptrail.agent.local.graph_query import GraphQuery, demand_of, meant_by
from hoptrail.agent.local.nouns import focus_noun
from hoptrail.agent.local.plan import SLOT
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.lookups import MOST_EDGES, Edge, Edges
from hoptrail.agent.protocol import Grade, Moves, ToolStep
from hoptrail.agent.steering import which_entity
from hoptrail.extraction.text.dates import DATE, to_iso
from hoptrail.extraction.text.places import NATIONALITIES, country_of
from hoptrail.graph.query.catalog import Kind
from hoptrail.graph.query.lookups import Leg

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
    state: QuestionState, sub_question: SubQuestion, *, yes_or_no: bool = False, as_list: bool = False
) -> Moves[list[CandidateAnswer] | None]:
    """The graph's answers. An empty list means that it rules an answer out; None, that it does not know."""
    catalog, graph_query = state.snapshot.catalog, demand_of(state, sub_question, yes_or_no=yes_or_no)
    if graph_query is None or not all(
        any(one.type != "work" for one in catalog.get(ids)) for ids in graph_query.starts
    ):
        return None
    graph_query = replace(graph_query, plural=True) if as_list else graph_query
    pairs = zip(graph_query.intents, graph_query.starts, strict=True)
    legs = tuple(Leg(relation, outward, ids) for intent, ids in pairs for relation, outward in intent.routes)
    if (size := _count(state, legs, "asserted")) > MOST_EDGES:
        state.rule_out(f"{size:,} facts are too many to list or weigh; query them with Cypher: {sub_question.text}")
        return []
    edges: list[Edge] = yield ToolStep(sub_question.text, Edges(legs), sub_question.parents)
    near = matching(state, graph_query, edges)
    matches = [match for match in near if not match.unmet]
    if yes_or_no and not matches and (contrary := _contrary(state, graph_query, edges)):
        return (yield from _no(sub_question, contrary, "the graph says otherwise"))
    modalities = [one for one in NOT_SO if _count(state, legs, one)] if graph_query.intended or not matches else []
    if modalities:
        done = "these deals are done, and the question asks of one that was agreed"
        yield Grade("retry", 0.0, done if matches else _why_not(edges, near))
    for modality in modalities:
        claims = yield ToolStep(f"{sub_question.text} ({modality})", Edges(legs, modality), sub_question.parents)
        is_dated = graph_query.intended or bool(graph_query.dates)
        found = [
            one for one in matching(state, replace(graph_query, past=True), claims, dated=is_dated) if not one.unmet
        ]
        is_over = modality == "terminated" and graph_query.past and not graph_query.dates
        if found and ((graph_query.intended and modality != "negated") or (is_over and _is_state(found[0].edge))):
            known = {match.edge.end for match in found}
            matches = [match for match in matches if match.edge.end not in known]
            matches += [replace(match, fit=match.fit + graph_query.intended) for match in found]
        elif found and _rules_out(graph_query, found[0], modality):
            return (yield from _not_so(state, sub_question, graph_query, found[0], modality))
        if modality != modalities[-1]:
            yield Grade("keep" if found else "prune", float(bool(found)), f"{len(found)} {modality} facts fit")
    if meant := _in_doubt(state, sub_question, graph_query, matches):
        return (yield from _ask_which(state, sub_question, graph_query, meant))
    findings = _findings(state, sub_question, graph_query, sorted(matches, key=lambda match: -match.fit))
    if not findings or findings[0].objection:
        state.leads += findings or [
            one for match in near[:MOST_LEADS] for one in _found(state, sub_question, graph_query, match)
        ]
        return (yield from _nothing(state, sub_question, graph_query, edges, near))
    best = findings[0]
    reason = f"{len(matches)} of the graph's {max(len(edges), len(matches))} facts of this kind fit the question"
    hop = yield Grade("keep", best.score, reason, best.quotes, best.text)
    for finding in findings:
        finding.hop = hop
    return [(yield from _climb(state, best))] if graph_query.ultimate and not best.members else findings


def _count(state: QuestionState, legs: Sequence[Leg], modality: str) -> int:
    tallies = ((leg, state.snapshot.catalog.tally(one)) for leg in legs for one in leg.entity_ids)
    return sum(tally.get(Kind(leg.relation, modality, leg.outward), 0) for leg, tally in tallies)


def _is_state(edge: Edge) -> bool:
    return edge.claim["relation"] not in periods.EVENTS


def _contrary(state: QuestionState, graph_query: GraphQuery, edges: list[Edge]) -> EdgeMatch | None:
    """A claim that makes the answer no: a stake of another size, or another place where there can be only one."""
    sized = matching(state, replace(graph_query, size=None), edges) if graph_query.size else []
    if other_size := [one for one in sized if one.edge.claim["percent"] is not None and not one.unmet]:
        return other_size[0]
    if graph_query.intents[0].topic != "incorporation" or len(graph_query.others) != 1:
        return None
    asked = NATIONALITIES.get(graph_query.others[0].text, graph_query.others[0].text)
    stated = matching(state, replace(graph_query, others=[]), edges)
    if len(stated) != 1 or stated[0].unmet or not country_of(asked):
        return None
    place = state.snapshot.catalog.get([stated[0].edge.end])[0].name
    is_within = country_of(asked) == country_of(place) and country_of(asked) != "United States"
    return None if is_within or not country_of(place) or "United States" in (asked, place) else stated[0]


def _rules_out(graph_query: GraphQuery, match: EdgeMatch, modality: str) -> bool:
    """A claim that is not asserted settles a question about that very pair, a post, or who has bought a company."""
    if not graph_query.others and graph_query.starts[0] != (match.edge.start,):
        return False
    is_post = modality != "negated" and bool(graph_query.intents[0].offices) and not graph_query.plural
    return match.joins_others or graph_query.intents[0].topic == "acquirer" or is_post


def _no(sub_question: SubQuestion, match: EdgeMatch, reason: str) -> Moves[list[CandidateAnswer]]:
    score = match.edge.claim["confidence"]
    hop = yield Grade("keep", score, reason, [match.quote])
    return [
        CandidateAnswer(
            sub_question.text, "no", [match.quote], score, premises=sub_question.premises, by_rule=True, hop=hop
        )
    ]


def _not_so(
    state: QuestionState, sub_question: SubQuestion, graph_query: GraphQuery, match: EdgeMatch, modality: str
) -> Moves[list[CandidateAnswer]]:
    if graph_query.wanted == "truth" and modality != "planned":
        return (yield from _no(sub_question, match, f"it {NOT_SO[modality]}"))
    score = match.edge.claim["confidence"]
    yield Grade("keep", score, f"it {NOT_SO[modality]}", [match.quote])
    state.held.append(
        CandidateAnswer(
            sub_question.text, f"It {NOT_SO[modality]}.", [match.quote], score, premises=sub_question.premises
        )
    )
    if graph_query.wanted == "name":
        why = f"in the documents this {NOT_SO[modality]}"
        state.leads += [replace(one, objection=why) for one in _found(state, sub_question, graph_query, match)]
    state.rule_out(f"In the documents this {NOT_SO[modality]}: {sub_question.text}")
    return []


def _why_not(edges: Sequence[Edge], near: Sequence[EdgeMatch]) -> str:
    if near and near[0].unmet:
        return f"no fact accounts for {_listed(near[0].unmet)}"
    return f"none of the graph's {len(edges)} facts of this kind settles it" if edges else "the graph has no such fact"


def _listed(words: Sequence[str]) -> str:
    return " or ".join(f"'{word}'" for word in words)


def _in_doubt(
    state: QuestionState, sub_question: SubQuestion, graph_query: GraphQuery, matches: list[EdgeMatch]
) -> list[str]:
    """The entities that a name may mean, if they give different answers, or are namesakes that nothing tells apart."""
    answers: dict[str, set[str]] = {}
    for match in matches:
        answers.setdefault(match.edge.start, set()).add(match.edge.end)
    if len({frozenset(one) for one in answers.values()}) > 1:
        return list(answers)
    catalog = state.snapshot.catalog
    names = {one.name for one in catalog.get(answers)}
    namesakes = [
        one.id for one in catalog.get(graph_query.starts[0]) if one.name in names and catalog.has_facts(one.id)
    ]
    return namesakes if len(namesakes) > len(answers) and not graph_query.others and not graph_query.conditions else []


def _ask_which(
    state: QuestionState, sub_question: SubQuestion, graph_query: GraphQuery, ids: list[str]
) -> Moves[list[CandidateAnswer]]:
    yield Grade("prune", 0.0, "the name fits several entities, whose facts differ")
    catalog, anchor = state.snapshot.catalog, sub_question.anchors[graph_query.intents[0].slot]
    meant = sorted(catalog.get(ids), key=lambda one: (one.name, one.id))
    if anchor in state.anchors and len(meant_by(state, anchor)) > 1:
        state.doubt = which_entity(anchor.text, meant, catalog)
    state.rule_out(f"Say which is meant, {'; '.join(catalog.told_apart(meant))}, in: {sub_question.text}")
    return []


def _nothing(
    state: QuestionState, sub_question: SubQuestion, graph_query: GraphQuery, edges: list[Edge], near: list[EdgeMatch]
) -> Moves[list[CandidateAnswer] | None]:
    when = graph_query.dates or [date for date in [state.question.as_of] if date]
    timeless = matching(state, replace(graph_query, past=True), edges, dated=False) if not near else []
    why = f"no document says that it held on {' and '.join(when)}" if when else "it is not shown to hold now"
    state.leads += [
        replace(one, objection=why, score=min(one.score, NEAR_MISS) / 2)
        for match in sorted(timeless, key=lambda match: match.edge.claim["last_seen"] or "")[-MOST_LEADS:]
        for one in _found(state, sub_question, graph_query, match)
    ]
    if when and timeless and (state.question.as_of or not timeless[0].unmet):
        yield Grade("prune", 0.0, f"the graph has such facts, but none for {' and '.join(when)}")
        state.rule_out(f"No document says what held on {' and '.join(when)} for: {sub_question.text}")
        return []
    yield Grade("retry", 0.0, _why_not(edges, near))
    return None


def _findings(
    state: QuestionState, sub_question: SubQuestion, graph_query: GraphQuery, matches: list[EdgeMatch]
) -> list[CandidateAnswer]:
    if not graph_query.plural and graph_query.wanted != "count":
        matches = [match for match in matches if match.fit > matches[0].fit - CLEAR_LEAD]
    found = list(
        {one.text: one for match in matches[::-1] for one in _found(state, sub_question, graph_query, match)}.values()
    )
    found = [one for one in found[::-1] if not any(other.text.startswith(f"{one.text}, ") for other in found)]
    if not found or (
        len(found) == 1 and graph_query.wanted != "count" and not (graph_query.plural and graph_query.wanted == "name")
    ):
        return found
    if graph_query.wanted == "name" and sub_question.is_bridge:
        return [replace(one, score=one.score / len(found)) for one in found]
    whole = replace(found[0], entities=(), quotes=[quote for one in found for quote in one.quotes])
    if graph_query.wanted == "count":
        return [replace(whole, text=str(len(found)))]
    is_open = graph_query.intents[0].topic in MANY_WITHOUT_SAYING and not focus_noun(sub_question.template)
    if graph_query.wanted == "name" and (graph_query.plural or (is_open and not graph_query.conditions)):
        return [replace(whole, text="; ".join(one.text for one in found), members=found)]
    why = "the documents give more than one, and the question asks for one"
    return [replace(one, objection=why, score=NEAR_MISS) for one in found[:MOST_LEADS]]


def _found(
    state: QuestionState, sub_question: SubQuestion, graph_query: GraphQuery, match: EdgeMatch
) -> list[CandidateAnswer]:
    """What a claim answers, if it has the detail that is wanted."""
    claim, edge = match.edge.claim, match.edge
    entity = state.snapshot.catalog.get([edge.start if graph_query.intents[0].topic == "present name" else edge.end])[0]
    text: str | None = entity.name
    if graph_query.wanted == "percent":
        text = f"{claim['percent']:g}%" if claim["percent"] is not None else claim["role"]
        text = text if re.search(r"%|cent", text or "") else None
    elif graph_query.wanted == "date":
        text = claim["valid_from"] and _as_written(claim["valid_from"], edge, sub_question.kind == "year")
    elif graph_query.wanted in ("role", "truth"):
        text = claim["role"] if graph_query.wanted == "role" else "yes"
    elif graph_query.intents[0].topic == "former name":
        text = claim["former_name"]
    elif (part := {"city": 0, "town": 0, "state": -1}.get(focus_noun(sub_question.template))) is not None:
        text = entity.name.split(", ")[part] if entity.type == "place" else text
    if not text or (
        sub_question.kind == "place" and graph_query.wanted == "name" and claim["relation"] in periods.EVENTS
    ):
        return []
    score = NEAR_MISS / len(match.unmet) if match.unmet else claim["confidence"]
    state.candidate(match.hit).raise_to(step_best=score, step_about=1.0, step_seen=1.0)
    named = (entity,) if graph_query.wanted in ("name", "count") else ()
    finding = CandidateAnswer(
        sub_question.text, text, [match.quote, *match.more_quotes], score, named, sub_question.premises
    )
    objection = f"its quote does not say {_listed(match.unmet)}" if match.unmet else None
    return [replace(finding, by_rule=True, objection=objection, is_final=not sub_question.is_bridge)]


def _as_written(date: str, edge: Edge, year_only: bool) -> str:
    written = (match[0] for quote, _ in edge.evidence for match in re.finditer(DATE, quote) if to_iso(match[0]) == date)
    return date[:4] if year_only else next(written, date)


def _climb(state: QuestionState, finding: CandidateAnswer) -> Moves[CandidateAnswer]:
    """Follow parents to the top."""
    seen = {finding.entities[0].id}
    for _ in range(MAX_OWNERSHIP_DEPTH):
        sub_question = SubQuestion(f"Who is the parent of {SLOT}?", [finding.as_anchor()], [finding], is_bridge=True)
        gaps = state.gaps.copy(), state.ruled_out
        found = yield from ask_graph(state, sub_question)
        state.gaps, state.ruled_out = gaps
        if not found or found[0].entities[0].id in seen:
            break
        finding = found[0]
        seen.add(finding.entities[0].id)
    return finding
