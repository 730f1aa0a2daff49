"""Which of the graph's claims meet the conditions of a sub-question, and which words each leaves unaccounted for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.agent.local import periods
from hoptrail.agent.local.casefile import Casefile
from hoptrail.agent.local.demands import Demand, meant_by
from hoptrail.agent.local.inquest import document_terms, presence
from hoptrail.agent.local.plan import Anchor
from hoptrail.agent.local.quantities import amounts_in, figures_in, figures_missing
from hoptrail.agent.local.vocabulary import meanings
from hoptrail.agent.lookups import Edge
from hoptrail.agent.moves import Quote
from hoptrail.extraction.places import NATIONALITIES
from hoptrail.graph.timeline import holds_at, role_keys
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

NAMED = 0.7


@dataclass(frozen=True)
class Match:
    edge: Edge
    hit: Hit
    quote: Quote
    unmet: tuple[str, ...]  # the question's words that neither the query nor the quote accounts for
    fit: float  # orders the matches
    joins_others: bool = False
    more_quotes: tuple[Quote, ...] = ()


def matching(case: Casefile, demand: Demand, edges: Sequence[Edge], *, dated: bool = True) -> list[Match]:
    """The best claim for each far end along the first intent, if the other intents reach that end too."""
    by_intent: list[list[Edge]] = []
    first_leg = 0
    for intent in demand.intents:
        own = [edge for edge in edges if 0 <= edge.leg - first_leg < len(intent.routes) and _has_stake(edge, demand)]
        own = [edge for edge in own if intent.offices <= role_keys(edge.claim["role"] or "")]
        own = _in_time(case, demand, own) if dated else own
        # Later routes are stand-ins ("bought it" for "owns it"), used when the first has nothing.
        if intent.routes[-1][0] == "ACQUIRED":
            own = [edge for edge in own if edge.claim["relation"] != "ACQUIRED"] or own
        by_intent.append(own)
        first_leg += len(intent.routes)
    if demand.wanted == "name":  # "On which other board does X's CEO sit?" is not answered by X
        by_intent[0] = [edge for edge in by_intent[0] if not is_named(case, edge, case.anchors)] or by_intent[0]
    matches = []
    for edge in by_intent[0]:
        also = [next((other for other in own if other.end == edge.end), None) for own in by_intent[1:]]
        if all(also) and not is_named(case, edge, demand.excluded) and (match := _weigh(case, demand, edge)):
            quotes = [Quote(other.evidence[0][1].chunk, other.evidence[0][0]) for other in also if other]
            matches.append(replace(match, more_quotes=tuple(quote for quote in quotes if quote != match.quote)))
    best: dict[tuple[str, str], Match] = {}
    for match in sorted(matches, key=lambda match: (len(match.unmet), -match.fit)):
        best.setdefault((match.edge.start, match.edge.end), match)
    return _largest(case, list(best.values())) if demand.largest else list(best.values())


def _largest(case: Casefile, matches: list[Match]) -> list[Match]:
    """The one whose figure is the greatest, if all have figures; else those that their quotes call so."""
    sizes = [_share(case, match) for match in matches]
    if called := [match for match in matches if _is_called_largest(case, match)]:
        return called
    if matches and None not in sizes and sizes.count(greatest := max(filter(None, sizes), default=0)) == 1:
        return [matches[sizes.index(greatest)]]
    return [replace(match, unmet=(*match.unmet, "largest")) for match in matches]


def _is_called_largest(case: Casefile, match: Match) -> bool:
    word = re.search(r"(?<!second[ -])(?<!third[ -])(?<!next[ -])\b(?:largest|biggest) \w+\b(?<!s)", match.quote.text)
    distances = [(abs(start - word.start()), ids) for start, _, ids in _names_in(case, match)] if word else []
    return bool(distances) and match.edge.end in min(distances)[1]


def _names_in(case: Casefile, match: Match) -> list[tuple[int, int, list[str]]]:
    spots = case.snapshot.catalog.spot(match.quote.text)
    named = [(start, end, [one.id for one in found]) for start, end, found in spots if found[0].type != "place"]
    return [one for one in named if match.edge.start not in one[2]]


def _share(case: Casefile, match: Match) -> float | None:
    """The claim's own percentage, or the one that goes with its name in the quote."""
    if match.edge.claim["percent"] is not None or match.edge.claim["role"]:
        return None if match.edge.claim["percent"] is None else float(match.edge.claim["percent"])
    text, names = match.quote.text, _names_in(case, match)
    figures = [(start, amounts_in(text[start:end])[0]) for start, end, form in figures_in(text) if form == "percent"]
    place = next((place for place, one in enumerate(names) if match.edge.end in one[2]), None)
    if place is not None and "respectively" in text:
        return figures[place][1] if len(figures) == len(names) else None
    limit = names[place + 1][0] if place is not None and place + 1 < len(names) else len(text)
    return next((size for start, size in figures if place is not None and names[place][1] <= start < limit), None)


def _has_stake(edge: Edge, demand: Demand) -> bool:
    percent = edge.claim["percent"]
    if demand.size:
        return percent is not None and demand.size[0] <= percent <= demand.size[1]
    wants_control = demand.ultimate or demand.intents[0].topic == "parent"
    return not (wants_control and edge.claim["relation"] == "OWNS" and (percent or 0) <= 50)


def _in_time(case: Casefile, demand: Demand, edges: list[Edge]) -> list[Edge]:
    if as_of := case.question.as_of:
        edges = [edge for edge in edges if holds_at(edge.claim | {"modality": "asserted"}, as_of)] or (
            periods.held_on([edge for edge in edges if edge.claim["relation"] not in periods.EVENTS], as_of)
        )
    if demand.landmark:
        anchor, before = demand.landmark
        landmark = [edge for edge in edges if is_named(case, edge, [anchor])]
        return periods.next_to(edges, landmark, before=before) if landmark else []
    if asked := demand.dates + demand.months[:1]:
        edges = [edge for edge in edges if periods.is_known_for(edge, max(asked), case.snapshot.catalog.latest_date)]
    if demand.months:
        return [edge for month in demand.months for edge in periods.held_on(edges, month)]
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


def is_named(case: Casefile, edge: Edge, anchors: Sequence[Anchor]) -> bool:
    """Whether a claim's far end is one of these names. A city may lack its state, and a company its form."""
    far = case.snapshot.catalog.get([edge.end])[0]
    return any(
        far.id in meant_by(case, anchor)
        or far in anchor.entities
        or terms(NATIONALITIES.get(anchor.text, anchor.text)) in map(terms, far.name.split(", "))
        for anchor in anchors
    )


def _weigh(case: Casefile, demand: Demand, edge: Edge) -> Match | None:
    """The claim with the quote that leaves the fewest words unaccounted for."""
    ends = [anchor for anchor in demand.others if is_named(case, edge, [anchor])]
    # An attribute, or a yes or no, is asked of one pair.
    if (demand.wanted == "name" and ends) or (demand.wanted not in ("name", "count") and demand.others and not ends):
        return None
    matches, role = [], edge.claim["role"]
    for quote, hit in edge.evidence:
        around = document_terms(case, hit) | terms(hit.chunk.section)
        # A sentence may give several people their posts, and a qualifier belongs to one of them.
        found = around | meanings(role if role and edge.claim["relation"] in periods.POSTS else quote)
        is_signed = "/s/" in quote.lower() or ("/s/" in hit.chunk.text.lower() and "Att" not in quote)
        found |= meanings("signed") if is_signed else frozenset()
        unmet = [word for term, word in demand.conditions.items() if term not in found]
        unmet += ["signed"] * (demand.intents[0].topic.startswith("sign") and not is_signed)
        unmet += [f"{amount:,.10g}" for amount in figures_missing(demand.rest, quote)]
        unmet += [
            one.text for one in demand.others if one not in ends and presence(case, one, around | terms(quote)) < NAMED
        ]
        fit = edge.claim["confidence"] + _closeness(case, demand, edge, quote)
        if edge.claim["relation"] == "SUBSIDIARY_OF" and not demand.ultimate:
            # A filer lists its grandchildren too, so another parent, if one is named, is the direct one.
            fit += case.snapshot.catalog.get([edge.end])[0].name != hit.chunk.subject
        matches.append(Match(edge, hit, Quote(hit.chunk, quote), tuple(unmet), fit, bool(ends)))
    return min(matches, key=lambda match: (len(match.unmet), -match.fit))


def _closeness(case: Casefile, demand: Demand, edge: Edge, quote: str) -> float:
    """Of "bought A for $8 million, and B for $18 million", a question's figure picks the name just before it."""
    wanted = amounts_in(demand.rest)
    figures = [start for start, end, _ in figures_in(quote) if amounts_in(quote[start:end])[0] in wanted]
    if not figures or "respectively" in quote:
        return 0.0
    ends = [spot.end for spot in case.snapshot.catalog.spot(quote) if any(one.id == edge.end for one in spot.entities)]
    gaps = [figure - end for figure in figures for end in ends if end <= figure]
    return 1 + 4 / (1 + min(gaps) / 30) if gaps else 1.0
