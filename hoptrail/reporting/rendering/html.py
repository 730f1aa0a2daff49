"""Sets outlines in HTML. The template escapes all that it is given."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from hoptrail.reporting.rendering.answers import VERDICTS
from hoptrail.reporting.rendering.characters import printable
from hoptrail.reporting.rendering.context import in_context
from hoptrail.reporting.rendering.outline import Card, counted
from hoptrail.reporting.rendering.spreads import plot
from hoptrail.reporting.rendering.trail_layout import draw

MARKER = re.compile(r"(\[\d+\])")


@dataclass(frozen=True)
class Limits:
    """How much of each list is shown. None is all of it."""

    rows: int | None = None
    hops: int | None = None
    quotes: int | None = None
    context: int | None = None  # characters on each side of a quote


NOTEBOOK = Limits(rows=25, hops=48, quotes=3, context=160)


def fragment(card: Card) -> str:
    return printable(_environment().get_template("cards.html").render(cards=[card], limits=NOTEBOOK, is_report=False))


def report(cards: Sequence[Card], title: str) -> str:
    """A whole page, with nothing left out."""
    template = _environment().get_template("report.html")
    return printable(template.render(cards=cards, title=title, limits=Limits(), is_report=True))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hoptrail.reporting.rendering"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        VERDICTS=VERDICTS,
        as_json=partial(json.dumps, ensure_ascii=False, default=str),
        counted=counted,
        draw=draw,
        in_context=in_context,
        kind_of=lambda block: type(block).__name__,
        plot=plot,
        split_at_markers=MARKER.split,
    )
    return environment
