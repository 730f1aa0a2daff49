"""A sub-question with its names filled in, and how a passage stands to those names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hoptrail.agent.local.nouns import Kind, focus_noun, kind_of_noun, kind_wanted, singular
from hoptrail.agent.local.plan import Anchor, Step
from hoptrail.agent.local.quantities import MONTH, QUARTER
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.vocabulary import content_words, meanings
from hoptrail.core.entities import Entity
from hoptrail.extraction.text.dates import DATE
from hoptrail.extraction.text.lexicon import POST
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

PLAIN_TERMS = 3


@dataclass(frozen=True)
class SubQuestion:
    template: str
    anchors: Sequence[Anchor]
    premises: Sequence[CandidateAnswer] = ()
    is_bridge: bool = False  # its answer is to be carried into another
    is_whole: bool = False  # it is the user's question, not taken apart

    @cached_property
    def text(self) -> str:
        names = [re.sub(r"(?<=\S) ?\([^()]*\)$", "", anchor.text) for anchor in self.anchors]
        return Step(self.template).worded(names)

    @cached_property
    def kind(self) -> Kind:
        return kind_wanted(self.template)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)

    @cached_property
    def topic(self) -> frozenset[str]:
        """Its terms, less the names."""
        return terms(self.template)

    @cached_property
    def conditions(self) -> dict[str, str]:
        """The words that its evidence has to bear out, names, dates and figures aside."""
        return content_words(re.sub(rf"{QUARTER}|{DATE}|\b(?:{MONTH})\b|[\d,.]+", " ", self.template))

    @cached_property
    def wants_several(self) -> bool:
        focus = focus_noun(self.template)
        is_plural = singular(focus) != focus and (kind_of_noun(focus) is not None or focus == "people")
        return is_plural or bool(
            re.match(r"(?i)list\b|name (all|the( \w+)? \w+s\b)|which of\b|(who|what) (are|were)\b", self.template)
        )

    @cached_property
    def wants_a_person(self) -> bool:
        asks = re.search(rf"(?i)\b(?:{POST}|signed|judge|lawyer)\b", self.template)
        return bool(asks) or kind_of_noun(focus_noun(self.template)) == "person"

    @cached_property
    def wants_a_name(self) -> bool:
        is_choice = re.match(r"(?i)(?:\w+ )?(?:which|who|whom)\b", self.template)
        return bool(is_choice) and self.kind in ("person", "organization", "place")

    @cached_property
    def entity_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entity.id for anchor in self.anchors for entity in anchor.entities))

    @property
    def is_plain(self) -> bool:
        """Whether it asks one thing, so that one passage should hold both its name and its answer."""
        return not self.is_whole or (
            len(self.anchors) == 1 and len([term for term in self.topic if not term.isdigit()]) <= PLAIN_TERMS
        )

    @property
    def parents(self) -> list[int]:
        return [premise.hop for premise in self.premises if premise.hop is not None]


def subjects(state: QuestionState, hit: Hit) -> list[Entity]:
    """The entities that a passage is about."""
    names = [f"{name.text} ({name.scope})" if name.scope else name.text for name in hit.extraction.about]
    return [entity for name in names for entity in state.snapshot.catalog.lookup(name)[:1]]


def is_about(state: QuestionState, hit: Hit, anchor: Anchor) -> bool:
    return any(entity in anchor.entities for entity in subjects(state, hit))


def document_terms(state: QuestionState, hit: Hit) -> frozenset[str]:
    manifest = state.snapshot.manifest(hit.chunk.document_id)
    signed = "signed" if manifest.kind == "agreement" else "quarter" if manifest.quarter else ""
    return meanings(" ".join([manifest.title, manifest.kind, *manifest.names, signed]))


def presence(state: QuestionState, anchor: Anchor, found: frozenset[str]) -> float:
    """How fully some terms hold a name, in any of its forms."""
    forms = [anchor.text, *(name for entity in anchor.entities[:2] for name in (entity.name, *entity.aliases))]
    return max(state.coverage(terms(re.sub(r"(?<=\S) ?\(.*", "", form)), found) for form in forms)
