"""The spans of a passage that might answer: the reader's, their fuller or narrower names, and the passage's subject."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.nouns import NAMED_KINDS, Kind
from hoptrail.agent.local.plan import SLOT
from hoptrail.agent.local.quantities import ANY_DATE
from hoptrail.agent.local.resolved_text import ResolvedText
from hoptrail.extraction.text.amounts import FIGURE_IN_TEXT
from hoptrail.extraction.text.sentences import sentence_spans
from hoptrail.graph.query.catalog import Catalog
from hoptrail.models.span_reader import Span
from hoptrail.retrieval.terms import terms

NO_MARGIN = -15.0
READER_OFFERS = 4
PARENT = re.compile(rf"Who (?:is|was) (?:the (father|mother) of {SLOT}|{SLOT}['’]s (father|mother))\?")
CHILD_OF = re.compile(
    r"\b(?:son|daughter|child|children|sons|daughters)(?: and \w+)? of |\bborn to |\bparents (?:were|are) "
)
SECOND_PARENT = re.compile(r"\b(?:and|by|with) (?:of )?(?:(?:his|her) (?:\w+ )?(?:wife|husband|consort|mistress),? )?")
FEMININE = re.compile(r"\b(Queen|Princess|Lady|Countess|Duchess|Empress|Infanta|Archduchess|actress|wife|mistress)\b")
_WORD = r"[^\W\da-z_][\w'’.-]*"
PROPER_NAME = re.compile(rf"{_WORD}(?: (?:(?:of|de|van|von|da|di|du|la|le|the|bin|bint|ibn|mac|af|al) )*{_WORD})*")


def squash(margin: float) -> float:
    return max(margin, NO_MARGIN) / 10


def offers(
    catalog: Catalog, template: str, kind: Kind, view: ResolvedText, subject: str | None, spans: list[Span]
) -> list[tuple[Span, Signals]]:
    found: dict[str, tuple[Span, Signals]] = {}

    def offer(span: Span, **signals: float) -> None:
        words = view.text[span.start : span.end]
        if any(character.isalnum() for character in words):
            found.setdefault(words, (span, {}))[1].update(signals)

    merged: dict[str, Span] = {}
    spans = [span for span in spans if span.start >= view.context_start]
    for span in spans:
        if span.start < view.body_start < span.end:  # it runs from the context into the text
            span = span._replace(start=view.body_start)
        span = trimmed(span, view.text, kind)
        known = merged.get(words := view.text[span.start : span.end])
        merged[words] = known._replace(share=known.share + span.share) if known else span
    read = list(merged.values())[:READER_OFFERS]
    for place, span in enumerate(read):
        offer(span, top=place == 0)
    for span in read[:1]:
        for variant, signal in _variants(catalog, kind, view.text, span):
            if variant[:2] != span[:2]:
                offer(variant, **{signal: 1.0})
                offer(span, **{f"has_{signal}": 1.0})
    if (parent := PARENT.fullmatch(template)) and (
        stated := _parent(catalog, view, (parent[1] or parent[2]) == "mother")
    ):
        for _, signals in found.values():
            signals["parent_stated"] = 1.0
        offer(Span(*stated, NO_MARGIN, 0.0), parent=1.0)
    if (
        subject
        and kind in (*NAMED_KINDS, "any")
        and subject not in found
        and (start := view.text.find(subject, view.context_start)) >= 0
    ):
        # The reader may have picked the subject by a surname.
        part = next((span for span in read if terms(view.text[span.start : span.end]) <= terms(subject)), None)
        whole = (part or Span(0, 0, NO_MARGIN, 0.0))._replace(start=start, end=start + len(subject))
        offer(whole, **{"fuller" if part else "unread": 1.0})
    best = squash(spans[0].margin if spans else NO_MARGIN)
    return [(span, signals | {"best_margin": best}) for span, signals in found.values()]


def trimmed(span: Span, text: str, kind: Kind) -> Span:
    words = text[span.start : span.end]
    if kind == "year" and (year := re.search(r"\b\d{4}\b", words)):
        return span._replace(start=span.start + year.start(), end=span.start + year.end())
    words = words[: sentence_spans(words)[0][1]] if ". " in words else words
    if words.count("(") > words.count(")"):
        words = words[: words.rindex("(")]
    words = words.rstrip(" ,;:\"”'(-|")
    if words.endswith(".") and not re.search(r"\b(?:[A-Z]|Inc|Corp|Co|Ltd|Jr|Sr)\.$", words):
        words = words.rstrip(".\"”'")
    if words.count('"') % 2 and re.search(r'\w" ', words):
        words = words[: words.index('" ')]
    if words.count(")") > words.count("("):
        words = words[: words.index(")")]
    words = re.sub(r"['’]s$", "", words)
    lead = len(words) - len(words.lstrip(" ,;:\"“'|"))
    return span._replace(start=span.start + lead, end=span.start + len(words))


def _variants(catalog: Catalog, kind: Kind, text: str, span: Span) -> Iterator[tuple[Span, str]]:
    """A reader's span often stops inside a name, or holds a description or a second name beside it."""
    if kind == "date":
        if date := re.compile(ANY_DATE).search(text, span.start, span.end):
            yield span._replace(start=date.start(), end=date.end()), "part"
    elif kind == "number":
        in_digits = re.compile(r" ?\([$€£\d][^()]{0,20}\)").match(text, span.end)  # "one million dollars ($1,000,000)"
        for figure in list(FIGURE_IN_TEXT.finditer(text, span.start, in_digits.end() if in_digits else span.end))[:2]:
            yield span._replace(start=figure.start(), end=figure.end()), "part"
    else:
        offset = max(span.start - 60, 0)
        names = [(spot.start + offset, spot.end + offset) for spot in catalog.spot(text[offset : span.end + 60])]
        touched = [(start, end) for start, end in names if start < span.end and span.start < end]
        for start, end in touched[:1] + touched[1:][-1:]:
            yield span._replace(start=start, end=end), "part" if span.start <= start and end <= span.end else "fuller"


def _parent(catalog: Catalog, view: ResolvedText, wants_mother: bool) -> tuple[int, int] | None:
    """In "son of A and B" the father comes first, unless a title says otherwise. The reader cannot tell them apart."""
    text = view.text
    own = re.search(rf"\b[Hh](?:is|er) {'mother' if wants_mother else 'father'}(?: was| is|,)? ", text)
    if own and (name := _name_after(catalog, text, own.end())):
        return name
    lead = CHILD_OF.search(text, view.body_start)
    first = lead and _name_after(catalog, text, lead.end())
    if not lead or not first:
        return None
    joint = SECOND_PARENT.search(text, first[1], first[1] + 110)
    second = _name_after(catalog, text, joint.end()) if joint and ". " not in text[first[1] : joint.start()] else None
    mother_first = bool(FEMININE.search(text, lead.end(), first[1])) or bool(joint and "husband" in joint[0])
    return first if wants_mother == mother_first else second


def _name_after(catalog: Catalog, text: str, start: int) -> tuple[int, int] | None:
    """The next name, past a description such as "the American painter"."""
    window = text[start : start + 120]
    lead = re.match(r"(?:the )?(?:[A-Z]\w+ )?(?:(?!and\b|of\b|by\b|was\b|is\b)[a-z-]{3,} ){1,4}(?=[A-Z])|the ", window)
    name = PROPER_NAME.match(window, lead.end() if lead else 0)
    if name is None:
        return None
    known = [
        spot for spot in catalog.spot(window)
        if name.start() <= spot.start < name.end() <= spot.end + 1 and catalog.chunk_counts(spot.entities[0].id)[1]
    ]  # fmt: skip
    first, last = (
        (known[0].start, known[0].end)
        if known
        else (name.start(), name.start() + len(re.sub(r"(?<=\w\w)\.( .*)?$", "", name[0])))
    )
    return start + first, start + last
