"""Which relations of the graph a sub-question asks about. benchmarks/fit_relations.py makes the ranker's weights."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from typing import Any

from hoptrail.agent.local.plan import SLOT, Anchor
from hoptrail.agent.local.vocabulary import FILLER
from hoptrail.core.facts import Relation
from hoptrail.extraction.text.lexicon import POST
from hoptrail.graph.timeline import role_keys
from hoptrail.retrieval.terms import terms

Route = tuple[str, bool]  # a relation, and whether the name in the question is its subject
LIKELY = 0.2  # it may be low, since a wrong topic leaves the question's words unaccounted for
ANY_OFFICE = "officeholder"  # stands for an office in the ranker's features
_OFFICE = rf"(?:{POST}|\bfinance chief|\bchair(?:s|ed|ing)\b)(?<!director)(?<!member)"
OFFICE = rf"(?:{_OFFICE}|(?:managing|finance|lead(?: independent)?) director\b)(?:(?:,| and|, and| &) {_OFFICE})*"
KIND_OF_POST = r"\b(?:acting(?! as)|interim|independent(?! reg| aud)|non-?executive|executive(?= chair| director))\b"
_BEFORE_NAME = {"is": "be", "was": "be", "are": "be", "were": "be", "did": "do", "does": "do", "has": "do", "by": "by"}


@dataclass(frozen=True)
class Intent:
    """A way that a question leads from one of its names along a relation."""

    slot: int
    topic: str
    routes: tuple[Route, ...]
    words: frozenset[str]  # the question's terms that it accounts for
    offices: frozenset[str] = frozenset()
    plural: bool = False


def offices_named(words: str) -> frozenset[str]:
    return role_keys(re.sub(r"(?i)chair(?:s|ed|ing)\b", "chair", words))


def features(text: str) -> Iterator[str]:
    """Of a question in which X is the name to lead from. Each word also counts by where it stands to that name."""
    words = re.findall(r"[a-z]+", text.lower())
    at = words.index("x")
    before, after = words[at - 1] if at else "", words[at + 1 : at + 2]
    frame = "s" if after == ["s"] else _BEFORE_NAME.get(before, before if before in ("of", "from") else "")
    for place, (word, following) in enumerate(zip(words, [*words[1:], "?"], strict=True)):
        side = "<" if place < at else ">"
        is_parted = "y" in words[min(place, at) : max(place, at)]
        yield from (f"{word} {following}", f"{word}{side}{frame}{'y' * is_parted}")
        yield from () if is_parted else (word, f"{word}{side}", *(f"~{stem}" for stem in terms(word)))


@cache
def _topics() -> dict[str, dict[str, Any]]:
    return dict(json.loads(resources.files(__package__).joinpath("relations.json").read_bytes()))


def find_intents(template: str, anchors: Sequence[Anchor], added: Sequence[Relation]) -> list[Intent]:
    """At most one for each name, the likeliest first. `added` is the user's part of the ontology."""
    kinds = tuple(one.entities[0].type if one.entities else "" for one in anchors)
    return list(_by_phrases(template, added)) or list(_ranked(template, kinds))


@lru_cache(maxsize=256)
def _ranked(template: str, kinds: tuple[str, ...]) -> tuple[Intent, ...]:
    office = re.search(OFFICE, template, re.IGNORECASE)
    text = template.replace(office[0], ANY_OFFICE) if office else template
    offices = offices_named(office[0] if office else "")
    parts, found = re.sub(rf"\b[XYxy]\b|{KIND_OF_POST}", "", text).split(SLOT), []
    for slot in range(len(parts) - 1):
        seen = set(features(" X ".join(" Y ".join(some) for some in (parts[: slot + 1], parts[slot + 1 :]))))
        odds = {
            name: math.exp(topic["bias"] + math.fsum(topic["weights"].get(one, 0) for one in seen))
            for name, topic in _topics().items()
        }
        is_typed = kinds[slot] in ("person", "organization", "agreement")
        name = max(odds, key=lambda one: odds[one] * (not is_typed or kinds[slot] in _topics()[one]["kinds"]))
        topic, chance = _topics()[name], odds[name] / sum(odds.values())
        words = terms(text) & frozenset(topic["words"].split())
        if name and chance >= LIKELY and (words - FILLER or len(parts) > 2):
            routes = tuple((route[:-1], route[-1] == ">") for route in topic["routes"].split())
            is_post = routes[0][0] in ("OFFICER_OF", "DIRECTOR_OF")
            held = (offices or frozenset(["ceo"] * (name in ("leader", "led")))) if is_post else frozenset()
            plural = not {*topic["plurals"].split()}.isdisjoint(re.findall(r"\w+", text)) or bool(
                name == "director" and re.search(r"board(?! (?:member|director))", text)
            )
            words |= terms(office[0]) if office and is_post else frozenset()
            found.append((-chance, slot, Intent(slot, name, routes, words, held, plural)))
    return tuple(intent for *_, intent in sorted(found, key=lambda one: one[:2]))


def _by_phrases(template: str, added: Sequence[Relation]) -> Iterator[Intent]:
    """A user's relation is asked in its own words. A name before them is its subject, unless they are passive."""
    for relation in added:
        for phrase in (*relation.phrases, *relation.inverse_phrases):
            cue = terms(phrase)
            words = [word for word in re.finditer(r"\w+", template) if terms(word[0]) & cue]
            if not words or not terms(next(one for one in phrase.split() if terms(one))) <= terms(template):
                continue
            is_passive = bool(re.search(r"\bby\b", template, re.IGNORECASE)) and "by" not in phrase.split()
            for slot, name in enumerate(re.finditer(SLOT, template)):
                is_first = name.start() < words[0].start() and not template.startswith(("'", "’"), name.end())
                outward = (is_first != is_passive) == (phrase in relation.phrases)
                routes = ((relation.name, outward), (relation.name, not outward))[: 1 + relation.symmetric]
                yield Intent(slot, relation.name, routes, cue)
            return
