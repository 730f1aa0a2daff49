"""Picks the claims that held at the time that a question is about."""

from __future__ import annotations

import datetime
from collections.abc import Sequence

from hoptrail.agent.local.quantities import dates_in, years
from hoptrail.agent.lookups import Edge
from hoptrail.graph.timeline import holds_at, is_before

EVENTS = ("ACQUIRED", "SPUN_OFF", "PARTY_TO", "AMENDS", "FORMERLY_KNOWN_AS")
POSTS = ("OFFICER_OF", "DIRECTOR_OF")
MANY_AT_A_TIME = ("CUSTOMER_OF", "SUPPLIER_OF", "COMPETES_WITH", "LENDER_TO")
REPORTING_LAG = 1.25  # years: an annual report speaks of the year before it


def in_period(edge: Edge, date: str) -> bool:
    """Whether a state held, or an event took place, within a date that the question gives."""
    claim = edge.claim
    if claim["relation"] in EVENTS:
        quoted = [one for quote, _ in edge.evidence for one in dates_in(quote)]
        stated = [claim["valid_from"]] if claim["valid_from"] else [*quoted, claim["first_seen"]]
        return any(one and not is_before(one, date) and not is_before(date, one) for one in stated)
    return holds_at(claim | {"modality": "asserted"}, date)


def is_known_for(edge: Edge, date: str, latest: str | None) -> bool:
    """A state is known for a year beyond all the documents only if one of them gives it that date."""
    dated = [one[:4] for one in (edge.claim["valid_from"], edge.claim["valid_to"]) if one]
    return date[:4] <= max([(latest or str(datetime.date.today()))[:4], *dated])


def held_on(edges: Sequence[Edge], date: str) -> list[Edge]:
    """Claims that held then; failing those, undated ones from a report on that time."""
    dated = {edge.end for edge in edges if edge.claim["valid_from"] and edge.claim["relation"] in EVENTS}
    held = [edge for edge in edges if in_period(edge, date) and (edge.claim["valid_from"] or edge.end not in dated)]
    reported = [
        edge
        for edge in edges
        if edge.claim["relation"] not in EVENTS
        and not edge.claim["valid_from"]
        and not is_before(edge.claim["valid_to"], date)
        and edge.claim["first_seen"]
        and 0 <= years(edge.claim["first_seen"]) - years(date) <= REPORTING_LAG
    ]
    if all(edge.claim["relation"] in MANY_AT_A_TIME for edge in edges):
        return held + [edge for edge in reported if edge.end not in {one.end for one in held}]
    is_replaced = reported and not any(_is_fresh(edge, date) for edge in held)
    return reported if is_replaced else _still_reported(held, date) or held


def current(edges: Sequence[Edge]) -> list[Edge]:
    """Claims that nothing has ended. A share of the business is for a year, and the latest year's stand."""
    yearly = [edge for edge in edges if edge.claim["relation"] in MANY_AT_A_TIME and "%" in edge.evidence[0][0]]
    year = max((edge.claim["valid_to"] or "" for edge in yearly), default="")
    open_ended = [
        edge for edge in edges if not edge.claim["valid_to"] or (edge in yearly and edge.claim["valid_to"] == year)
    ]
    latest = max((edge.claim["last_seen"] or "" for edge in open_ended), default="")
    return _still_reported(open_ended, latest) if latest else open_ended


def _still_reported(edges: Sequence[Edge], date: str) -> list[Edge]:
    """Few documents say that a person has left a post: they stop listing them."""
    return [edge for edge in edges if edge.claim["relation"] not in POSTS or _is_fresh(edge, date)]


def _is_fresh(edge: Edge, date: str) -> bool:
    seen, is_dated = edge.claim["last_seen"], edge.claim["valid_to"] and edge.claim["valid_from"]
    return not seen or bool(is_dated) or years(date) - years(seen) <= REPORTING_LAG


def next_to(edges: Sequence[Edge], landmark: Sequence[Edge], *, before: bool) -> list[Edge]:
    """The claims just before or just after the landmark's: a predecessor or a successor."""

    def start(edge: Edge) -> str:
        return str(edge.claim["valid_from"] or edge.claim["first_seen"] or "")

    mark = min(map(start, landmark))
    ends = {edge.end for edge in landmark}
    others = [edge for edge in edges if edge.end not in ends and start(edge) and (start(edge) < mark) == before]
    nearest = (max if before else min)(map(start, others), default="")
    return [edge for edge in others if start(edge) == nearest]
