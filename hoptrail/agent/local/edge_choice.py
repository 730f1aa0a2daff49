"""Which of the graph's claims meet the conditions of a sub-question, and which words each leaves unaccounted for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.agent.local import periods
from hoptrail.agent.local.graph_query import GraphQuery, meant_by
from hoptrail.agent.local.plan import Anchor
from hoptrail.agent.local.quantities import amounts_in, figures_in, figures_missing
from hoptrail.agent.local.question_state import QuestionState
from hoptrail.agent.local.sub_question import document_terms, presence
from hoptrail.agent.local.vocabulary import meanings
from hoptrail.agent.lookups import Edge
from hoptrail.agent.protocol import ChunkQuote
from hoptrail.extraction.text.places import NATIONALITIES
from hoptrail.graph.timeline import holds_at, role_keys
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

NAMED = 0.7


@dataclass(frozen=True)
class EdgeMatch:
    edge: Edge
    hit: Hit
    quote: ChunkQuote
    unmet: tuple[str, ...]  # the question's words that neither the query nor the quote accounts for
    fit: float  # orders the matches
    joins_others: bool = False
    more_quotes: tuple[ChunkQuote, ...] = ()


def matching(
    state: QuestionState, graph_query: GraphQuery, edges: Sequence[Edge], *, dated: bool = True
) -> list[EdgeMatch]:
    """The best claim for each far end along the first intent, if the other intents reach that end too."""
    by_intent: list[list[Edge]] = []
    first_leg = 0
    for intent in graph_query.intents:
        own = [
            edge for edge in edges if 0 <= edge.leg - first_leg < len(intent.routes) and _has_stake(edge, graph_query)
        ]
        own = [edge for edge in own if intent.offices <= role_keys(edge.claim["role"] or "")]
        own = _in_time(state, graph_query, own) if dated else own
        # Later routes are stand-ins ("bought it" for "owns it"), used when the first has nothing.
        if intent.routes[-1][0] == "ACQUIRED":
            own = [edge for edge in own if edge.claim["relation"] != "ACQUIRED"] or own
        by_intent.append(own)
        first_leg += len(intent.routes)
    if graph_query.wanted == "name":  # "On which other board does X's CEO sit?" is not answered by X
        by_intent[0] = [edge for edge in by_intent[0] if not is_named(state, edge, state.anchors)] or by_intent[0]
    matches = []
    for edge in by_intent[0]:
        also = [next((other for other in own if other.end == edge.end), None) for own in by_intent[1:]]
        if (
            all(also)
            and not is_named(state, edge, graph_query.excluded)
            and (match := _weigh(state, graph_query, edge))
        ):
            quotes = [ChunkQuote(other.evidence[0][1].chunk, other.evidence[0][0]) for other in also if other]
            matches.append(replace(match, more_quotes=tuple(quote for quote in quotes if quote != match.quote)))
    best: dict[tuple[str, str], EdgeMatch] = {}
    for match in sorted(matches, key=lambda match: (len(match.unmet), -match.fit)):
        best.setdefault((match.edge.start, match.edge.end), match)
    return _largest(state, list(best.values())) if graph_query.largest else list(best.values())


def _largest(state: QuestionState, matches: list[EdgeMatch]) -> list[EdgeMatch]:
    """The one whose figure is the greatest, if all have figures; else those that their quotes call so."""
    sizes = [_share(state, match) for match in matches]
    if called := [match for match in matches if _is_called_largest(state, match)]:
        return called
    if matches and None not in sizes and sizes.count(greatest := max(filter(None, sizes), default=0)) == 1:
        return [matches[sizes.index(greatest)]]
    return [replace(match, unmet=(*match.unmet, "largest")) for match in matches]


def _is_called_largest(state: QuestionState, match: EdgeMatch) -> bool:
    word = re.search(r"(?<!second[ -])(?<!third[ -])(?<!next[ -])\b(?:largest|biggest) \w+\b(?<!s)", match.quote.text)
    distances = [(abs(start - word.start()), ids) for start, _, ids in _names_in(state, match)] if word else []
    return bool(distances) and match.edge.end in min(distances)[1]


def _names_in(state: QuestionState, match: EdgeMatch) -> list[tuple[int, int, list[str]]]:
    spots = state.snapshot.catalog.spot(match.quote.text)
    named = [(start, end, [one.id for one in found]) for start, end, found in spots if found[0].type != "place"]
    return [one for one in named if match.edge.start not in one[2]]


def _share(state: QuestionState, match: EdgeMatch) -> float | None:
    """The claim's own percentage, or the one that goes with its name in the quote."""
    if match.edge.claim["percent"] is not None or match.edge.claim["role"]:
        return None if match.edge.claim["percent"] is None else float(match.edge.claim["percent"])
    text, names = match.quote.text, _names_in(state, match)
    figures = [(start, amounts_in(text[start:end])[0]) for start, end, form in figures_in(text) if form == "percent"]
    place = next((place for place, one in enumerate(names) if match.edge.end in one[2]), None)
    if place is not None and "respectively" in text:
        return figures[place][1] if len(figures) == len(names) else None
    limit = names[place + 1][0] if place is not None and place + 1 < len(names) else len(text)
    return next((size for start, size in figures if place is not None and names[place][1] <= start < limit), None)


def _has_stake(edge: Edge, graph_query: GraphQuery) -> bool:
    percent = edge.claim["percent"]
    if graph_query.size:
        return percent is not None and graph_query.size[0] <= percent <= graph_query.size[1]
    wants_control = graph_query.ultimate or graph_query.intents[0].topic == "parent"
    return not (wants_control and edge.claim["relation"] == "OWNS" and (percent or 0) <= 50)


def _in_time(state: QuestionState, graph_query: GraphQuery, edges: list[Edge]) -> list[Edge]:
    if as_of := state.question.as_of:
        edges = [edge for edge in edges if holds_at(edge.claim | {"modality": "asserted"}, as_of)] or (
            periods.held_on([edge for edge in edges if edge.claim["relation"] not in periods.EVENTS], as_of)
        )
    if graph_query.landmark:
        anchor, before = graph_query.landmark
        landmark = [edge for edge in edges if is_named(state, edge, [anchor])]
        return periods.next_to(edges, landmark, before=before) if landmark else []
    if asked := graph_query.dates + graph_query.months[:1]:
        edges = [edge for edge in edges if periods.is_known_for(edge, max(asked), state.snapshot.catalog.latest_date)]
    if graph_query.months:
        return [edge for month in graph_query.months for edge in periods.held_on(edges, month)]
    if graph_query.dates:
        held = [periods.held_on(edges, date) for date in graph_query.dates]
        return [edge for edge in held[0] if all(edge.end in {other.end for other in one} for one in held)]
    if graph_query.former:
        return [edge for edge in edges if edge.claim["valid_to"]]
    if as_of or graph_query.wanted == "date":
        return edges
    if state.snapshot.searcher.scope is not None and not periods.current(edges):
        edges = [_as_stated(edge) for edge in edges]
    return periods.current(edges) or (edges if graph_query.past else [])


def _as_stated(edge: Edge) -> Edge:
    """Under `where`, a document out of scope does not end a claim."""
    ends = [fact.valid_to for quote, hit in edge.evidence for fact in hit.extraction.facts if fact.quote == quote]
    return edge if any(ends) else replace(edge, claim=edge.claim | {"valid_to": None})


def is_named(state: QuestionState, edge: Edge, anchors: Sequence[Anchor]) -> bool:
    """Whether a claim's far end is one of these names. A city may lack its state, and a company its form."""
    far = state.snapshot.catalog.get([edge.end])[0]
    return any(
        far.id in meant_by(state, anchor)
        or far in anchor.entities
        or terms(NATIONALITIES.get(anchor.text, anchor.text)) in map(terms, far.name.split(", "))
        for anchor in anchors
    )


def _weigh(state: QuestionState, graph_query: GraphQuery, edge: Edge) -> EdgeMatch | None:
    """The claim with the quote that leaves the fewest words unaccounted for."""
    ends = [anchor for anchor in graph_query.others if is_named(state, edge, [anchor])]
    # An attribute, or a yes or no, is asked of one pair.
    if (graph_query.wanted == "name" and ends) or (
        graph_query.wanted not in ("name", "count") and graph_query.others and not ends
    ):
        return None
    matches, role = [], edge.claim["role"]
    for quote, hit in edge.evidence:
        around = document_terms(state, hit) | terms(hit.chunk.section)
        # A sentence may give several people their posts, and a qualifier belongs to one of them.
        found = around | meanings(role if role and edge.claim["relation"] in periods.POSTS else quote)
        is_signed = "/s/" in quote.lower() or ("/s/" in hit.chunk.text.lower() and "Att" not in quote)
        found |= meanings("signed") if is_signed else frozenset()
        unmet = [word for term, word in graph_query.conditions.items() if term not in found]
        unmet += ["signed"] * (graph_query.intents[0].topic.startswith("sign") and not is_signed)
        unmet += [f"{amount:,.10g}" for amount in figures_missing(graph_query.rest, quote)]
        unmet += [
            one.text
            for one in graph_query.others
            if one not in ends and presence(state, one, around | terms(quote)) < NAMED
        ]
        fit = edge.claim["confidence"] + _closeness(state, graph_query, edge, quote)
        if edge.claim["relation"] == "SUBSIDIARY_OF" and not graph_query.ultimate:
            # A filer lists its grandchildren too, so another parent, if one is named, is the direct one.
            fit += state.snapshot.catalog.get([edge.end])[0].name != hit.chunk.subject
        matches.append(EdgeMatch(edge, hit, ChunkQuote(hit.chunk, quote), tuple(unmet), fit, bool(ends)))
    return min(matches, key=lambda match: (len(match.unmet), -match.fit))


def _closeness(state: QuestionState, graph_query: GraphQuery, edge: Edge, quote: str) -> float:
    """Of "bought A for $8 million, and B for $18 million", a question's figure picks the name just before it."""
    wanted = amounts_in(graph_query.rest)
    figures = [start for start, end, _ in figures_in(quote) if amounts_in(quote[start:end])[0] in wanted]
    if not figures or "respectively" in quote:
        return 0.0
    ends = [spot.end for spot in state.snapshot.catalog.spot(quote) if any(one.id == edge.end for one in spot.entities)]
    gaps = [figure - end for figure in figures for end in ends if end <= figure]
    return 1 + 4 / (1 + min(gaps) / 30) if gaps else 1.0
