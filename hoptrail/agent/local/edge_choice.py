"""Which of the graph's claims meet all the conditions of a sub-question."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.agent.local import periods
from hoptrail.agent.local.casefile import Casefile
from hoptrail.agent.local.checks import document_terms
from hoptrail.agent.local.demands import Demand, meant_by
from hoptrail.agent.local.inquest import Inquest, presence
from hoptrail.agent.local.intents import Intent
from hoptrail.agent.local.plan import Anchor
from hoptrail.agent.local.quantities import amounts_in, figures_in, figures_missing
from hoptrail.agent.local.tools import Edge
from hoptrail.agent.local.vocabulary import meanings
from hoptrail.agent.moves import Quote
from hoptrail.graph.timeline import holds_at, role_keys
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

CONDITIONS_MET = 0.5  # the share of a question's other words that the evidence must have
RANKED_QUOTES = 12


@dataclass(frozen=True)
class Match:
    edge: Edge
    hit: Hit
    quote: Quote
    score: float  # that the claim is true and meets the conditions
    fit: float  # orders the matches
    joins_others: bool = False
    more_quotes: tuple[Quote, ...] = ()


def matching(
    case: Casefile, inquest: Inquest, demand: Demand, edges: Sequence[Edge], *, dated: bool = True
) -> list[Match]:
    """The claims along the first intent that meet every condition, and whose far end the other intents reach too."""
    by_intent: list[list[Edge]] = []
    first_leg = 0
    for intent in demand.intents:
        own = [edge for edge in edges if 0 <= edge.leg - first_leg < len(intent.routes) and _has_office(edge, intent)]
        own = [edge for edge in own if _has_stake(edge, demand)]
        own = _in_time(case, demand, own) if dated else own
        # Later routes are stand-ins ("bought it" for "owns it"), used when the first has nothing.
        if intent.routes[-1][0] == "ACQUIRED":
            own = [edge for edge in own if edge.claim["relation"] != "ACQUIRED"] or own
        by_intent.append(own)
        first_leg += len(intent.routes)
    if demand.wanted == "name":  # "On which other board does X's CEO sit?" is not answered by X
        by_intent[0] = [edge for edge in by_intent[0] if not _is_named(case, edge, case.anchors)] or by_intent[0]
    matches = []
    for edge in by_intent[0]:
        also = [next((other for other in own if other.end == edge.end), None) for own in by_intent[1:]]
        if all(also) and not _is_named(case, edge, demand.excluded) and (match := _weigh(case, demand, edge)):
            quotes = [Quote(other.evidence[0][1].chunk, other.evidence[0][0]) for other in also if other]
            matches.append(replace(match, more_quotes=tuple(quote for quote in quotes if quote != match.quote)))
    matches = [match for match in matches if not figures_missing(demand.rest, match.quote.text)] or matches
    for anchor in demand.others:  # a chunk speaks of many things, and the name belongs to one
        matches = [match for match in matches if presence(case, anchor, terms(match.quote.text)) > 0.7] or matches
    return _reranked(case, inquest, matches) if demand.conditions and not demand.plural else matches


def narrowed(matches: Sequence[Match]) -> list[Match]:
    """The best match for each far end."""
    best: dict[tuple[str, str | None], Match] = {}
    for match in matches:
        best.setdefault((match.edge.end, match.edge.claim.get("former_name")), match)
    return list(best.values())


def _has_office(edge: Edge, intent: Intent) -> bool:
    return intent.offices <= role_keys(edge.claim["role"] or "")


def _has_stake(edge: Edge, demand: Demand) -> bool:
    percent = _percent(edge)
    if demand.threshold:
        limit, above = demand.threshold
        return percent is not None and (percent >= limit if above else percent < limit)
    wants_control = demand.ultimate or any(
        word in demand.intents[0].cue for word in ("parent", "holding co", "control")
    )
    return not (wants_control and edge.claim["relation"] == "OWNS" and (percent or 0) <= 50)


def _in_time(case: Casefile, demand: Demand, edges: list[Edge]) -> list[Edge]:
    if as_of := case.question.as_of:
        edges = [edge for edge in edges if holds_at(edge.claim | {"modality": "asserted"}, as_of)] or (
            periods.held_on([edge for edge in edges if edge.claim["relation"] not in periods.EVENTS], as_of)
        )
    if demand.landmark:
        anchor, before = demand.landmark
        landmark = [edge for edge in edges if _is_named(case, edge, [anchor])]
        return periods.next_to(edges, landmark, before=before) if landmark else []
    if demand.dates:
        held = [periods.held_on(edges, date) for date in demand.dates]
        return [edge for edge in held[0] if all(edge.end in {other.end for other in one} for one in held)]
    if demand.former:
        return [edge for edge in edges if edge.claim["valid_to"]]
    if as_of or demand.wanted == "date":
        return edges
    if case.snapshot.searcher.scope is not None and not periods.current(edges):
        edges = [_as_stated(edge) for edge in edges]
    return periods.current(edges) or (edges if demand.past else [])


def _as_stated(edge: Edge) -> Edge:
    """Under `where`, a document out of scope does not end a claim."""
    ends = [fact.valid_to for quote, hit in edge.evidence for fact in hit.extraction.facts if fact.quote == quote]
    return edge if any(ends) else replace(edge, claim=edge.claim | {"valid_to": None})


def _is_named(case: Casefile, edge: Edge, anchors: Sequence[Anchor]) -> bool:
    """Whether a claim's far end is one of these names. A city may lack its state, and a company its form."""
    far = case.snapshot.catalog.get([edge.end])[0]
    return any(
        far.id in meant_by(case, anchor)
        or far in anchor.entities
        or terms(anchor.text) == terms(far.name.split(", ")[0])
        for anchor in anchors
    )


def _weigh(case: Casefile, demand: Demand, edge: Edge) -> Match | None:
    """The claim with its most fitting quote, if one meets the conditions."""
    ends = [anchor for anchor in demand.others if _is_named(case, edge, [anchor])]
    # An attribute, or a yes or no, is asked of one pair.
    if demand.wanted not in ("name", "count") and demand.others and not ends:
        return None
    if demand.wanted == "name" and ends:
        return None
    best = None
    for quote, hit in edge.evidence:
        found = meanings(hit.chunk.indexed_text)
        if "signed" in demand.intents[0].cue and "/s/" not in hit.chunk.text:
            continue
        if any(
            presence(case, anchor, found | document_terms(case, hit)) < 0.7
            for anchor in demand.others
            if anchor not in ends
        ):
            continue
        in_chunk = case.borne_out(demand.conditions, found)
        if in_chunk < CONDITIONS_MET or figures_missing(demand.rest, quote if " | " in quote else hit.chunk.text):
            continue
        in_quote = case.borne_out(demand.conditions, meanings(quote))
        score = edge.claim["confidence"] * (0.6 + 0.4 * in_chunk)
        fit = 2 * in_quote + in_chunk + edge.claim["confidence"] + _closeness(case, demand, edge, quote)
        if edge.claim["relation"] == "SUBSIDIARY_OF" and not demand.ultimate:
            # A filer lists its grandchildren too, so another parent, if one is named, is the direct one.
            fit += case.snapshot.catalog.get([edge.end])[0].name != hit.chunk.subject
        fit += (_percent(edge) or 0) * demand.largest
        if best is None or fit > best.fit:
            best = Match(edge, hit, Quote(hit.chunk, quote), score, fit, bool(ends))
    return best


def _closeness(case: Casefile, demand: Demand, edge: Edge, quote: str) -> float:
    """Of "bought A for $8 million, and B for $18 million", a question's figure picks the name just before it."""
    wanted = amounts_in(demand.rest)
    figures = [start for start, end, _ in figures_in(quote) if amounts_in(quote[start:end])[0] in wanted]
    if not figures or "respectively" in quote:
        return 0.0
    ends = [spot.end for spot in case.snapshot.catalog.spot(quote) if any(one.id == edge.end for one in spot.entities)]
    gaps = [figure - end for figure in figures for end in ends if end <= figure]
    return 1 + 4 / (1 + min(gaps) / 30) if gaps else 1.0


def _percent(edge: Edge) -> float | None:
    """A claim's own percentage, or that in the first column of its table row."""
    row = re.match(r"[^|]*[| ]+([\d.]+) ?%", edge.evidence[0][0])
    return edge.claim["percent"] if edge.claim["percent"] is not None else row and float(row[1])


def _reranked(case: Casefile, inquest: Inquest, matches: list[Match]) -> list[Match]:
    if len(matches) < 2:
        return matches
    matches = sorted(matches, key=lambda match: -match.fit)[:RANKED_QUOTES]
    ranks = case.snapshot.searcher.reranker.score([(inquest.text, match.quote.text) for match in matches])
    return [replace(match, fit=match.fit + rank / 4) for match, rank in zip(matches, ranks, strict=True)]
